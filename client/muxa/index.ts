// The library: all that muxa can do, for a Node program.
import { randomId } from '../../machine/random';
import { hasCode, usageFailure } from '../../protocol/failure';
import { type DraftParams, FORGET, KILL } from '../../protocol/requests';
import { CAPTURE, CAPTURE_ENDED, PRESS, RESUME_RUN, RUN, SEND, WAIT_EXIT, WAIT_IDLE } from '../../protocol/script';
import { hasTags } from '../../protocol/session';
import { parseTarget } from '../../protocol/target';
import type {
  Capture,
  Connect,
  ConnectOptions,
  Exit,
  Idle,
  Killed,
  Listing,
  Match,
  Mux,
  Patience,
  Row,
  RunResult,
} from './api';
import { create } from './create';
import { type DaemonAddress, DaemonClient } from './daemon';
import { listWithEnded, noneEnded, restore } from './ended';
import { scriptFailure } from './errors';
import { listLive, scan } from './scan';
import { withTimeout } from './timeout';

/** A command or a text, in characters. Far above a prompt for a coding agent, and well inside one message. */
export const TEXT_MAX = 4 * 1024 * 1024;

type WaitOptions = Patience & { for?: string | RegExp; idle?: boolean; exit?: boolean };

function handle(session: string): string {
  if (typeof session !== 'string' || !session || session.length > 256) {
    throw usageFailure('no session was named', 'give its name or its id');
  }
  return session.normalize('NFC');
}

function checkText(text: string): string {
  if (typeof text === 'string' && text.length <= TEXT_MAX) return text;
  throw usageFailure(`that is not a text of at most ${TEXT_MAX} characters`, 'put it in a file');
}

/** What a caller's own signal aborted with is passed on as it is. */
async function guarded<Value>(action: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  try {
    return await action();
  } catch (error) {
    throw signal?.aborted ? signal.reason : scriptFailure(error);
  }
}

function wait(daemon: DaemonClient, session: string, options: WaitOptions): Promise<Match | Idle | Exit> {
  const { for: pattern, idle, exit } = options;
  if ([pattern !== undefined, idle, exit].filter(Boolean).length !== 1) {
    throw usageFailure('a wait is for one thing', 'choose one of --for, --idle and --exit');
  }
  const overdue = `${session} has not ${idle ? 'gone idle' : exit ? 'ended' : 'shown the pattern'}`;
  return withTimeout(options, [overdue, 'see `muxa capture`'], async (signal) => {
    if (pattern !== undefined) return (await import('./wait-for')).waitFor(daemon, session, pattern, signal);
    const params = { session };
    const following = { signal, onEvent: ({ id }: { id: string }) => Object.assign(params, { session: id }) };
    if (idle) return daemon.ask(WAIT_IDLE, () => params, following);
    return { mechanism: 'exit', ...(await daemon.ask(WAIT_EXIT, () => params, following)) };
  });
}

/** After an upgrade it asks for the same run again. A daemon that does not know it cannot say whether it was typed. */
async function runOnce(daemon: DaemonClient, params: DraftParams<typeof RUN>, signal: AbortSignal) {
  const token = randomId(16);
  try {
    return await daemon.call(RUN, { ...params, token }, { signal });
  } catch (cut) {
    if (!hasCode(cut, 'upgrading')) throw cut;
    return daemon
      .ask(RESUME_RUN, () => ({ token }), { signal })
      .catch((error) => {
        throw hasCode(error, 'no_such_run', 'unsupported') ? cut : error;
      });
  }
}

async function run(
  daemon: DaemonClient,
  ...[session, command, options = {}]: Parameters<Mux['run']>
): Promise<RunResult> {
  if (checkText(command).includes('\0')) throw usageFailure('no shell can take a NUL in a command', 'remove it');
  const params = { session: handle(session), command, ansi: options.ansi };
  const overdue = 'the command has not finished, and if it was typed it runs on';
  const advice = 'see `muxa capture`, or send C-c with `muxa keys`';
  const { cutBytes, ...result } = await withTimeout(options, [overdue, advice], (signal) =>
    runOnce(daemon, params, signal),
  );
  return { ...result, truncated: cutBytes > 0, cutBytes };
}

async function capture(daemon: DaemonClient, ...[session, options = {}]: Parameters<Mux['capture']>): Promise<Capture> {
  const { history, lines: wanted, ansi } = options;
  if (wanted !== undefined && !(Number.isSafeInteger(wanted) && wanted >= 1)) {
    throw usageFailure('that is not a number of lines', 'give a whole number from 1');
  }
  const params = { session: handle(session), history: history || wanted !== undefined, lines: wanted, ansi };
  const { lines, cursor } = await (options.ended
    ? daemon.ask(CAPTURE_ENDED, () => params, { start: 'saved' }).catch(noneEnded(session))
    : daemon.ask(CAPTURE, () => params));
  const end = lines.findLastIndex(Boolean) + 1;
  const start = Math.max(end - (wanted ?? end), 0);
  return { text: lines.slice(start, end).join('\n'), cursor: { x: cursor.x, y: cursor.y - start } };
}

async function list(daemon: DaemonClient, ...[options = {}]: Parameters<Mux['ls']>): Promise<Listing> {
  const { all = false, ended = false, tags = {} } = options;
  const ofOne = ended ? listWithEnded : listLive;
  const listing = await (all ? scan(daemon, ofOne) : ofOne(daemon));
  const tagged = <Each extends Row>(rows: Each[] = []) => rows.filter((row) => hasTags(row, tags));
  const { sessions, unreachable, damaged = [] } = listing;
  return { sessions: tagged(sessions), unreachable, ...(ended && { ended: tagged(listing.ended), damaged }) };
}

async function kill(daemon: DaemonClient, ...[name, { tags, ended } = {}]: Parameters<Mux['kill']>): Promise<Killed> {
  const params = { session: handle(name), tags };
  const { id } = await (ended
    ? daemon.callStarting(FORGET, params, 'saved').catch(noneEnded(name))
    : daemon.call(KILL, params));
  return { killed: [id] };
}

/** The settings may name a far host's program and socket. They have no say in which local daemon is meant. */
async function withHostDefaults(chosen: DaemonAddress): Promise<DaemonAddress> {
  if (chosen.target.kind !== 'ssh') return chosen;
  const { resolveDestination } = await import('../core/destination');
  const { loadSettings } = await import('../../machine/settings');
  const { target, muxd, sock } = resolveDestination(
    { ...chosen, sock: chosen.sock || undefined },
    await loadSettings(),
  );
  return { target, muxd, sock };
}

async function open({ host, sock, muxd }: ConnectOptions): Promise<Mux> {
  const where = await withHostDefaults({ target: parseTarget(host), sock, muxd });
  const daemon = new DaemonClient(where);
  const rosterAt = (path: string) => ({ path, where: { ...where, sock }, defaultSock: where.sock });
  return {
    create: (options = {}) => guarded(() => create(daemon, options)),
    ls: (options) => guarded(() => list(daemon, options)),
    restore: (session) => guarded(async () => restore(daemon, session === undefined ? undefined : handle(session))),
    run: (session, command, options) => guarded(() => run(daemon, session, command, options), options?.signal),
    send: (session, text, { enter } = {}) =>
      guarded(async () => void (await daemon.call(SEND, { session: handle(session), text: checkText(text), enter }))),
    keys: (session, ...keys) =>
      guarded(async () => void (await daemon.call(PRESS, { session: handle(session), keys }))),
    capture: (session, options) => guarded(() => capture(daemon, session, options)),
    wait: ((session: string, options: WaitOptions) =>
      guarded(async () => wait(daemon, handle(session), options), options?.signal)) as Mux['wait'],
    async *tail(session, options) {
      try {
        yield* (await import('./tail')).tail(daemon, handle(session), options);
      } catch (error) {
        throw options?.signal?.aborted ? options.signal.reason : scriptFailure(error);
      }
    },
    kill: (session, options) => guarded(() => kill(daemon, session, options)),
    whoami: () => guarded(async () => (await import('./identity')).whoami()),
    tell: (session, text, { from } = {}) =>
      guarded(async () => (await import('./identity')).tell(daemon, handle(session), checkText(text), from)),
    up: (path, options) => guarded(async () => (await import('./roster')).up(rosterAt(path), options)),
    down: (path) => guarded(async () => (await import('./roster')).down(rosterAt(path))),
    close: () => daemon.close(),
  };
}

export const connect: Connect = (options = {}) => guarded(() => open(options));
