// Works out what the terminal's normal screen held before mux blanked it. This file needs the emulator, so
// only a client that leaves from a painted view loads it.
import { toText } from '../../../protocol/bytes';
import { SIZE_MAX } from '../../../protocol/limits';
import { ByteQueue } from '../../../terminal/byte-queue';
import { NEWLINE } from '../../../terminal/emulator/history';
import { drawRow, isBlank, pushText } from '../../../terminal/emulator/row';
import { NO_EVENTS, TerminalModel } from '../../../terminal/model';
import type { Tape } from '../../../terminal/paint/tape';

/** Draws the screen's rows from the cursor on, down to the last that has text, and ends at the start of a fresh line. */
export function drawLastScreen(tape: Tape): string {
  let model: TerminalModel | undefined;
  for (const { size, bytes } of tape.stretches()) {
    model ??= new TerminalModel({ size, history: SIZE_MAX }, NO_EVENTS);
    model.resize(size);
    model.write(bytes);
  }
  if (!model) return '';
  const all = model.currentGrid().rows('normal');
  const rows = all.slice(0, all.findLastIndex((row) => !isBlank(row)) + 1);
  const drawn = new ByteQueue();
  for (const [y, row] of rows.entries()) {
    if (drawRow(drawn, row, model.size.cols, rows[y + 1]) === 'closed') pushText(drawn, NEWLINE);
  }
  return toText(drawn.view());
}
