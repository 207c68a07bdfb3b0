// Turns what an attachment receives into one stream of bytes, so that the page's terminal only has to be written to.
import { concat, toBytes } from '../../../protocol/bytes';
import { type Screen, screenUpdate } from '../../../protocol/screen';
import { CSI, privateMode } from '../../../terminal/codes';
import { inputModeChanges, ModeTracker, NO_INPUT_MODES } from '../../../terminal/modes';

export type Drawing =
  { kind: 'output'; bytes: Uint8Array } | { kind: 'snapshot'; bytes: Uint8Array } | { kind: 'screen'; screen: Screen };

const CURSOR_VISIBLE = 25;
const WRAP = 7;

/** Leaves the scrollback as it is. */
const BLANK = toBytes(`${CSI}H${CSI}J`);
const ERASE_SCROLLBACK = toBytes(`${CSI}3J`);

function changes(before: Screen | undefined, screen: Screen): string {
  const { changed, cursor, modes } = screenUpdate(0, before, screen);
  return [
    // With wrapping off, a line that was made for a wider page cannot scroll the screen.
    privateMode(WRAP, false),
    ...changed.map(([row, line]) => `${CSI}${row + 1}H${CSI}2K${line}`),
    `${CSI}${cursor.y + 1};${cursor.x + 1}H${CSI}${cursor.shape} q`,
    privateMode(CURSOR_VISIBLE, cursor.visible),
    inputModeChanges(before?.modes ?? NO_INPUT_MODES, modes),
  ].join('');
}

export class Painter {
  private readonly modes = new ModeTracker();
  /** What the page shows, while it is painted and not streamed. */
  private painted: Screen | undefined;
  private historyIsStale = false;

  draw(drawing: Drawing): Uint8Array {
    const startsOver = drawing.kind === 'snapshot' || (drawing.kind === 'screen' && !this.painted);
    const preparation = startsOver ? [this.modes.undo(), BLANK] : [];
    if (drawing.kind === 'snapshot' && this.historyIsStale) {
      preparation.push(ERASE_SCROLLBACK);
      this.historyIsStale = false;
    }
    const bytes = drawing.kind === 'screen' ? toBytes(changes(this.painted, drawing.screen)) : drawing.bytes;
    this.painted = drawing.kind === 'screen' ? drawing.screen : undefined;
    this.modes.feed(bytes);
    return concat([...preparation, bytes]);
  }

  /** The next snapshot holds the whole history, and takes the place of the page's scrollback. */
  replaceHistory(): void {
    this.historyIsStale = true;
  }

  /** The page's terminal has moved its lines about, so the next screen is painted whole. */
  resized(): void {
    this.painted = undefined;
  }
}
