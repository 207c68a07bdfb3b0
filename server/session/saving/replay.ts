// Rebuilds a terminal model from a session's saved output, and from the journal's recent output if there is any.

import { DEFLATE } from '../../../machine/packer';
import { NO_BYTES } from '../../../protocol/bytes';
import type { Size } from '../../../protocol/fields';
import { NO_EVENTS, type Replay, TerminalModel } from '../../../terminal/model';
import { runSteps } from '../../time-slicer';
import type { SavedLog } from '../output/output-log';
import type { SavedOutput } from './output-file';

const GAP_NOTICE = '\x1b[m\r\n\x1b[7m[mux: output is missing here, because the daemon died during a flood]\x1b[m\r\n';

interface Shape {
  size: Size;
  /** Rows of history. */
  history: number;
}

/** `notice` is false if the checkpoint is from the session before a restore, since a gap is then no loss. */
export function replayOf(saved: SavedOutput | undefined, recent: SavedLog, resizedAt: number, notice = true): Replay {
  const gapNotice = saved && notice && recent.bytes.length > 0 ? GAP_NOTICE : '';
  return { saved: saved?.output ?? NO_BYTES, recent, gapNotice, resizedAt };
}

/** The model is blank if nothing was saved. Without `recent`, it ends where the saved output does. */
export function replayedModel(
  { size, history }: Shape,
  saved?: SavedOutput,
  recent?: SavedLog,
  resizedAt = Infinity,
): TerminalModel {
  const { checkpoint } = saved ?? {};
  const model = new TerminalModel(
    { size: checkpoint?.size ?? size, history, packer: DEFLATE, saved: checkpoint },
    NO_EVENTS,
  );
  if (recent) model.replay(replayOf(saved, recent, resizedAt), size);
  else if (saved) model.write(saved.output);
  return model;
}

/** As `replayedModel`, once its emulator has caught up. */
export async function openModel(shape: Shape, saved?: SavedOutput): Promise<TerminalModel> {
  const model = replayedModel(shape, saved);
  await runSteps({ next: () => ({ done: !model.work(), value: undefined }) });
  return model;
}
