// Puts into the page's scrollback what the daemon puts into history, and xterm discards: a screen that is cleared, as
// by Ctrl-L, and the rows that SU scrolls out. terminal/emulator/grid.ts has the daemon's side.
import type { Terminal } from '@xterm/xterm';
import { clearsScreen } from '../../../../terminal/emulator/clearing';
import { coreOf } from './internals';
import { linesOf } from './lines';

export function keepClearedRows(xterm: Terminal): void {
  const { _bufferService: service, _inputHandler: input } = coreOf(xterm);
  const scrollOut = (rows: number) => {
    for (let done = 0; done < rows; done++) service.scroll(input._eraseAttrData());
  };

  // xterm's `scrollOnEraseInDisplay` would leave whatever is outside the scroll region on the screen.
  xterm.parser.registerCsiHandler({ final: 'J' }, ([kind = 0]) => {
    const { type, baseY, cursorX, cursorY } = xterm.buffer.active;
    const used = () => linesOf(xterm, baseY).filter(({ text }) => text.trim());
    if (type !== 'normal' || !clearsScreen(Number(kind), { x: cursorX, y: cursorY }, () => used().length)) return false;
    const { scrollTop, scrollBottom } = service.buffer;
    Object.assign(service.buffer, { scrollTop: 0, scrollBottom: xterm.rows - 1 });
    scrollOut((used().at(-1)?.bottom ?? baseY) - baseY);
    Object.assign(service.buffer, { scrollTop, scrollBottom });
    return false;
  });

  xterm.parser.registerCsiHandler({ final: 'S' }, ([count]) => {
    const { scrollTop, scrollBottom } = service.buffer;
    scrollOut(Math.min(Number(count) || 1, scrollBottom - scrollTop + 1));
    return true;
  });
}
