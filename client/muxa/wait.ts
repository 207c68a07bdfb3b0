// A script's waits: for a pattern, a prompt, an exit, attention or a status, in one session or in several.
import { hasCode, usageFailure } from '../../protocol/failure';
import { WAIT_ATTENTION, WAIT_EXIT, WAIT_IDLE, WAIT_STATUS } from '../../protocol/script';
import { firstEnded, hasTags } from '../../protocol/session';
import { STATES } from '../../protocol/status';
import type { Exit, Idle, Match, Patience, Row, Selection, State, Waited } from './api';
import type { DaemonClient } from './daemon';
import { listWithEnded } from './ended';
import { endedRowOf } from './row';
import { checkSelection, handle, withTags } from './selection';
import { withTimeout } from './timeout';

export type WaitOptions = Patience & {
  for?: string | RegExp;
  idle?: boolean;
  exit?: boolean;
  attention?: boolean;
  status?: State;
};

type Outcome = Match | Idle | Exit;

async function waitInOne(
  daemon: DaemonClient,
  session: string,
  options: WaitOptions,
  signal: AbortSignal,
): Promise<Outcome> {
  if (options.for !== undefined) return (await import('./wait-for')).waitFor(daemon, session, options.for, signal);
  const params = { session };
  const following = { signal, onEvent: ({ id }: { id: string }) => Object.assign(params, { session: id }) };
  if (options.idle) return daemon.ask(WAIT_IDLE, params, following);
  return { mechanism: 'exit', ...(await daemon.ask(WAIT_EXIT, params, following)) };
}

/** A name that no live session has still goes to the daemon, which may know how that session has just exited. */
async function waitInAll(
  daemon: DaemonClient,
  selection: Selection,
  options: WaitOptions,
  signal: AbortSignal,
): Promise<Waited<Outcome>> {
  const { sessions: named, tags } = checkSelection(selection);
  const rows = await daemon.rows({ signal });
  const tagged = tags ? (named.length > 0 ? rows.filter((row) => hasTags(row, tags)) : withTags(rows, tags)) : [];
  const isNamed = (session: string) => (row: Row) => row.id === session || row.name === session;
  const chosen = [...named, ...tagged.filter((row) => !named.some((each) => isNamed(each)(row))).map(({ id }) => id)];
  const outcomes = await Promise.all(chosen.map((session) => waitInOne(daemon, session, options, signal)));
  const sessions = outcomes.map((outcome, at) => ({ session: chosen[at] as string, ...outcome }));
  const failed = outcomes.find((outcome) => 'exitCode' in outcome && outcome.exitCode !== 0);
  return { ...(failed ?? (outcomes[0] as Outcome)), sessions };
}

/** Waits for a state, or without one for attention. */
async function waitForFirst(
  daemon: DaemonClient,
  selection: Selection,
  state: State | undefined,
  signal: AbortSignal,
): Promise<Row> {
  const params = { ...checkSelection(selection), state: state as State };
  const onEvent = ({ ids }: { ids: string[] }) => Object.assign(params, { sessions: ids });
  try {
    const found = await daemon.ask(state ? WAIT_STATUS : WAIT_ATTENTION, params, { signal, onEvent });
    return 'reason' in found ? endedRowOf(found, daemon.place) : daemon.row(found);
  } catch (error) {
    // A daemon exits with its last session, which may be the one to wait for.
    const ended = hasCode(error, 'no_daemon') ? (await listWithEnded(daemon, signal)).ended : [];
    const found = firstEnded(ended, params, state);
    if (found) return found;
    throw error;
  }
}

export function wait(daemon: DaemonClient, selection: Selection, options: WaitOptions): Promise<Outcome | Row> {
  const { for: pattern, idle, exit, attention, status } = options;
  if ([pattern !== undefined, idle, exit, attention, status !== undefined].filter(Boolean).length !== 1) {
    throw usageFailure('a wait is for one thing', 'choose one of --for, --idle, --exit, --attention and --status');
  }
  if (status !== undefined && !STATES.includes(status))
    throw usageFailure(`"${String(status).slice(0, 40)}" is not a state`, `choose one of ${STATES.join(', ')}`);
  const single = typeof selection === 'object' ? undefined : handle(selection);
  const overdue = attention
    ? 'no session has raised attention'
    : status
      ? `no session has reported the state ${status}`
      : `${single ?? 'a session'} has not ${idle ? 'gone idle' : exit ? 'ended' : 'shown the pattern'}`;
  return withTimeout<Outcome | Row>(options, [overdue, 'see `muxa capture`'], (signal) => {
    if (attention || status) return waitForFirst(daemon, selection, status, signal);
    return single ? waitInOne(daemon, single, options, signal) : waitInAll(daemon, selection, options, signal);
  });
}
