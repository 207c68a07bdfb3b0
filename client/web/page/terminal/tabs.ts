// Has the page copy a tab as a tab. xterm only moves the cursor for one, so the page marks the cells that a tab passes, as
// the daemon does; see terminal/paint/tabs.ts.
import type { Terminal } from '@xterm/xterm';
import { SPACE } from '../../../../terminal/codes';
import { CELL, putTab } from '../../../../terminal/emulator/row';
import { isTabPart, TAB_PART, TAB_SGR_BASE } from '../../../../terminal/paint/tabs';
import { type CoreBuffer, type CoreLine, coreOf } from './internals';

/** Matches a tab in a string that has the digit of each cell's part. */
const TAB = new RegExp(`${TAB_PART.first}${TAB_PART.middle}*${TAB_PART.last}|${TAB_PART.whole}`, 'g');

/** A tab that is only partly inside the columns stays as spaces. */
function textWithTabs(line: CoreLine, from: number, to: number): string {
  let parts = '';
  for (let x = from; x < to; x++) {
    const fg = line._data[x * CELL + 1] as number;
    parts += isTabPart(fg) && line.getCodePoint(x) === SPACE ? fg : 0;
  }
  let [text, done] = ['', from];
  for (const { 0: tab, index } of parts.matchAll(TAB)) {
    text += `${line.translateToString(false, done, from + index)}\t`;
    done = from + index + tab.length;
  }
  return text + line.translateToString(true, done, to);
}

/** The text of a row, as it is copied. */
export function copiedRow(xterm: Terminal, y: number): string {
  return coreOf(xterm)._bufferService.buffer.translateBufferLineToString(y, true);
}

export function keepTabs(xterm: Terminal): void {
  const { _bufferService: service, _inputHandler: input } = coreOf(xterm);
  const [tab, applySgr] = [input.tab.bind(input), input.charAttributes.bind(input)];
  input.tab = () => {
    const { x, y, ybase, lines } = service.buffer;
    const [handled, line] = [tab(), lines.get(ybase + y)];
    if (line) putTab(line._data, x, service.buffer.x);
    return handled;
  };
  input.charAttributes = (params) => {
    const handled = applySgr(params);
    const code = params.params.subarray(0, params.length).find((each) => isTabPart(each - TAB_SGR_BASE));
    if (code) input._curAttrData.fg = code - TAB_SGR_BASE;
    return handled;
  };

  // A reset replaces the buffers. Only the selection asks for trimmed text; other callers count on a character for each cell.
  const buffers: CoreBuffer = Object.getPrototypeOf(service.buffer);
  const translate = buffers.translateBufferLineToString;
  buffers.translateBufferLineToString = function (y, trims, from = 0, to) {
    const line = trims && this.lines.get(y);
    return line ? textWithTabs(line, from, to ?? line.length) : translate.call(this, y, trims, from, to);
  };
}
