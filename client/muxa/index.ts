// The library: all that muxa can do, for a Node program.
import { randomId } from '../../machine/random';
import { hasCode, usageFailure } from '../../protocol/failure';
import { type DraftParams, RENAME } from '../../protocol/requests';
import { CAPTURE, CAPTURE_ENDED, PRESS, RESUME_RUN, RUN, SEND } from '../../protocol/script';
import { hasTags } from '../../protocol/session';
import { parseTarget } from '../../protocol/target';
import { checkSessionName } from '../../protocol/text';
import { requireSshTarget, withSshFlags } from '../core/ssh-flags';
import type { Capture, Connect, ConnectOptions, Listing, Mux, Row, RunResult, Selection, Sent } from './api';
import { create } from './create';
import { type DaemonAddress, DaemonClient } from './daemon';
import { listWithEnded, noneEnded, restore } from './ended';
import { scriptFailure } from './errors';
import { kill } from './kill';
import { listLive, scan } from './scan';
import { handle, idsToChange } from './selection';
import { withTimeout } from './timeout';
import { type WaitOptions, wait } from './wait';

/** A command or a text, in characters. Far above a prompt for a coding agent, and well inside one message. */
export const TEXT_MAX = 4 * 1024 * 1024;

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

async function send(
  daemon: DaemonClient,
  selection: Selection,
  text: string,
  { enter }: { enter?: boolean } = {},
): Promise<Sent | undefined> {
  const params = { text: checkText(text), enter };
  if (typeof selection !== 'object') return void (await daemon.call(SEND, { session: handle(selection), ...params }));
  const sent = await idsToChange(selection, daemon);
  await Promise.all(sent.map((session) => daemon.call(SEND, { session, ...params })));
  return { sent };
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

async function open({ host, sock, muxd, ssh = [] }: ConnectOptions): Promise<Mux> {
  const target = withSshFlags(parseTarget(host), ssh);
  requireSshTarget([target], ssh);
  const where = await withHostDefaults({ target, sock, muxd });
  const daemon = new DaemonClient(where);
  const rosterAt = (path: string) => ({ path, where: { ...where, sock }, defaultSock: where.sock });
  return {
    create: (options = {}) => guarded(() => create(daemon, options)),
    ls: (options) => guarded(() => list(daemon, options)),
    restore: (session) => guarded(async () => restore(daemon, session === undefined ? undefined : handle(session))),
    run: (session, command, options) => guarded(() => run(daemon, session, command, options), options?.signal),
    send: ((selection: Selection, text: string, options?: { enter?: boolean }) =>
      guarded(() => send(daemon, selection, text, options))) as Mux['send'],
    keys: (session, ...keys) =>
      guarded(async () => void (await daemon.call(PRESS, { session: handle(session), keys }))),
    capture: (session, options) => guarded(() => capture(daemon, session, options)),
    wait: ((selection: Selection, options: WaitOptions) =>
      guarded(async () => wait(daemon, selection, options), options?.signal)) as Mux['wait'],
    async *tail(session, options) {
      try {
        yield* (await import('./tail')).tail(daemon, handle(session), options);
      } catch (error) {
        throw options?.signal?.aborted ? options.signal.reason : scriptFailure(error);
      }
    },
    kill: (session, options) => guarded(() => kill(daemon, session, options)),
    rename: (session, name) =>
      guarded(async () =>
        daemon.row(await daemon.call(RENAME, { session: handle(session), name: checkSessionName(name) })),
      ),
    notify: (text) => guarded(async () => (await import('./identity')).notify(checkText(text))),
    whoami: () => guarded(async () => (await import('./identity')).whoami()),
    tell: (session, text, { from } = {}) =>
      guarded(async () => (await import('./identity')).tell(daemon, handle(session), checkText(text), from)),
    up: (path, options) => guarded(async () => (await import('./roster')).up(rosterAt(path), options)),
    down: (path) => guarded(async () => (await import('./roster')).down(rosterAt(path))),
    close: () => daemon.close(),
  };
}

export const connect: Connect = (options = {}) => guarded(() => open(options));
