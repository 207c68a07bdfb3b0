// Reads a session's screen and history as text for a request, a chunk at a time, so that other sessions are served between.
import { Failure } from '../../../protocol/failure';
import { MESSAGE_MAX } from '../../../protocol/limits';
import type { DraftResult, HISTORY, Params } from '../../../protocol/requests';
import type { CAPTURE } from '../../../protocol/script';
import type { History } from '../../../terminal/emulator/history';
import type { LinesOptions } from '../../../terminal/emulator/lines';
import { runSteps } from '../../time-slicer';
import type { Session } from '../session';

/** A page for copy mode, in bytes of history. Its reply holds up the link until it has been sent. */
const PAGE_MAX = 1024 * 1024;

const TOO_LARGE = new Failure(
  'too_large',
  `the history is more than the ${MESSAGE_MAX >> 20} MB that one reply holds`,
  ['ask for its end with ', ['muxa', 'capture', '--lines', 'N']],
);

type Choose = (history: History) => Pick<LinesOptions, 'from' | 'to'>;

/** A session, or the model of one that has ended. */
type Readable = Pick<Session, 'model'> & Partial<Pick<Session, 'access' | 'markUsed'>>;

async function read(
  session: Readable,
  choose: Choose,
  options: Omit<LinesOptions, 'from' | 'to'>,
  signal: AbortSignal,
) {
  await session.access?.whenReady();
  session.markUsed?.();
  const { model } = session;
  const history = model.history();
  const range = choose(history);
  const older = range.from === undefined ? 0 : Math.max(range.from - history.first, 0);
  const steps = model.readLines({ ...options, ...range, charactersMax: MESSAGE_MAX });
  const lines = await runSteps(steps, signal);
  if (!lines) throw TOO_LARGE;
  return { ...lines, from: range.from, older };
}

/** History belongs to the normal screen. */
function showsHistory({ model }: Readable): boolean {
  return model.state.screen === 'normal';
}

export async function capture(
  session: Readable,
  { history, lines: wanted, ansi }: Params<typeof CAPTURE>,
  signal: AbortSignal,
) {
  // In a session that has been widened, several rows of history make one line. So fetch more until there are enough.
  for (let rows = wanted ?? Infinity; ; rows *= 2) {
    const choose: Choose = (all) =>
      history && showsHistory(session) ? { from: all.lineStart(Math.max(all.end - rows, all.first)) } : {};
    const { from: _, older, ...lines } = await read(session, choose, { ansi }, signal);
    if (older === 0 || lines.lines.length >= (wanted ?? 0) + session.model.size.rows) return lines;
  }
}

export async function historyPage(
  session: Session,
  { before, maxBytes, cols }: Params<typeof HISTORY>,
  signal: AbortSignal,
): Promise<DraftResult<typeof HISTORY>> {
  const { size } = session.model;
  const choose: Choose = (history) => {
    if (before === undefined && !showsHistory(session)) return {};
    const to = Math.min(before ?? Infinity, history.end);
    const from = history.rowWithin(to, maxBytes === undefined ? Infinity : Math.min(maxBytes, PAGE_MAX));
    return { from: history.lineStart(Math.min(from, to - 1)), to: before === undefined ? undefined : to };
  };
  const { from = 0, older, ...lines } = await read(session, choose, { ansi: true, verbatim: true, cols }, signal);
  return { size, ...lines, older: older > 0 ? { before: from, rows: older } : undefined };
}
