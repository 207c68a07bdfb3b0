// Makes a resized terminal and the session's model agree on which rows are on the screen, and which are above it.
//
// At a resize, a terminal moves rows between its screen and its scrollback, and each terminal does that in its own way.
// Rows that the model has elsewhere would be repeated or erased by the next snapshot. Both keep the cursor on its text,
// so the cursor's row measures the difference:
//
//     daemon                                     client
//     `cursor`: the model's row        ------>   if the terminal's cursor is lower, scrolls the terminal up
//     if it is higher, scrolls the     <------   `cursor_report`: the terminal's row
//     model up
//
// Both sides only ever scroll up, because no sequence takes rows back out of a terminal's scrollback. While a program
// has the alternate screen, the exchange waits. The client is only told the row, in case it leaves that screen first.

import { toText } from '../../../protocol/bytes';
import { type Size, sameSize } from '../../../protocol/fields';
import type { Message } from '../../../protocol/messages';
import type { TerminalModel } from '../../../terminal/model';
import type { OutputLog } from './output-log';

/** More output than this is not searched. It has taken both cursors to the bottom row, or has redrawn the screen. */
const OUTPUT_BETWEEN_MAX = 16 * 1024;

/** The sequences that name a row. They put both cursors on that row, wherever the text is. */
const NAMES_A_ROW = /\x1b\[[\d;]*[Hfdr]/;

export class Alignment {
  /** The model's cursor and the end of its history, as they were when the client was asked. */
  private asked: { row: number; historyEnd: number; offset: number } | undefined;
  private toldOfNormalScreen = false;

  constructor(
    readonly size: Size,
    private readonly session: { readonly model: TerminalModel; readonly log: OutputLog },
  ) {}

  get awaitsReport(): boolean {
    return this.asked !== undefined;
  }

  /** Whether `ask` has anything to send now. */
  get due(): boolean {
    const { model } = this.session;
    return !this.asked && (model.state.alternate ? !this.toldOfNormalScreen : model.canScrollUp);
  }

  ask(): Omit<Message<'cursor'>, 'offset'> {
    const { model, log } = this.session;
    const grid = model.currentGrid();
    const alternate = grid.screen === 'alternate';
    const row = ((alternate && grid.saved.normal) || grid.buffer('normal')).y;
    if (alternate) this.toldOfNormalScreen = true;
    else this.asked = { row, historyEnd: model.history().end, offset: log.end };
    return { ...this.size, row, alternate };
  }

  /** How many rows of the model's screen the terminal has in its scrollback, given the row that it has reported. */
  surplus(row: number): number {
    const { asked } = this;
    const { model, log } = this.session;
    if (!asked || row >= asked.row || !sameSize(this.size, model.size)) return 0;
    if (asked.offset < log.start || log.end - asked.offset > OUTPUT_BETWEEN_MAX || model.backlog.slow) return 0;
    const between = asked.offset < log.end ? toText(log.read(asked.offset, OUTPUT_BETWEEN_MAX)) : '';
    if (NAMES_A_ROW.test(between) || !model.canScrollUp) return 0;
    return Math.max(asked.row - row - (model.history().end - asked.historyEnd), 0);
  }
}
