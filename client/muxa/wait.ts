// A script's waits: for a pattern, a prompt, an exit or attention, in one session or in several.
import { usageFailure } from '../../protocol/failure';
import { WAIT_ATTENTION, WAIT_EXIT, WAIT_IDLE } from '../../protocol/script';
import { hasTags } from '../../protocol/session';
import type { Exit, Idle, Match, Patience, Row, Selection, Waited } from './api';
import type { DaemonClient } from './daemon';
import { checkSelection, handle, withTags } from './selection';
import { withTimeout } from './timeout';

export type WaitOptions = Patience & { for?: string | RegExp; idle?: boolean; exit?: boolean; attention?: boolean };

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
  if (options.idle) return daemon.ask(WAIT_IDLE, () => params, following);
  return { mechanism: 'exit', ...(await daemon.ask(WAIT_EXIT, () => params, following)) };
}

/** A name that no live session has is still waited on, since an exit that has just happened counts. */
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

async function waitForAttention(daemon: DaemonClient, selection: Selection, signal: AbortSignal): Promise<Row> {
  const params = checkSelection(selection);
  const onEvent = ({ ids }: { ids: string[] }) => Object.assign(params, { sessions: ids });
  return daemon.row(await daemon.ask(WAIT_ATTENTION, () => params, { signal, onEvent }));
}

export function wait(daemon: DaemonClient, selection: Selection, options: WaitOptions): Promise<Outcome | Row> {
  const { for: pattern, idle, exit, attention } = options;
  if ([pattern !== undefined, idle, exit, attention].filter(Boolean).length !== 1) {
    throw usageFailure('a wait is for one thing', 'choose one of --for, --idle, --exit and --attention');
  }
  const single = typeof selection === 'object' ? undefined : handle(selection);
  const overdue = attention
    ? 'no session has raised attention'
    : `${single ?? 'a session'} has not ${idle ? 'gone idle' : exit ? 'ended' : 'shown the pattern'}`;
  return withTimeout<Outcome | Row>(options, [overdue, 'see `muxa capture`'], (signal) => {
    if (attention) return waitForAttention(daemon, selection, signal);
    return single ? waitInOne(daemon, single, options, signal) : waitInAll(daemon, selection, options, signal);
  });
}
