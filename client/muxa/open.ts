// The calls of the library, which are also the commands of muxa.
import { randomId } from '../../machine/random';
import { hasCode, usageFailure } from '../../protocol/failure';
import { checkSessionName } from '../../protocol/names';
import { type DraftParams, RENAME } from '../../protocol/requests';
import { ACK, CAPTURE, CAPTURE_ENDED, PRESS, RESUME_RUN, RUN, SEND } from '../../protocol/script';
import { hasTags } from '../../protocol/session';
import { parseTarget } from '../../protocol/target';
import { requireSshTarget, withSshFlags } from '../core/route/ssh-flags';
import type { Capture, ConnectOptions, Listing, Mux, Row, Selection } from './api';
import { type DaemonAddress, DaemonClient, type ScriptKind } from './daemon';
import { scriptFailure } from './errors';
import { handle, idsToChange } from './selection';
import { withTimeout } from './timeout';
import type { WaitOptions } from './wait';

/** A command or a text, in characters. Far above a prompt for a coding agent, and well inside one message. */
export const TEXT_MAX = 4 * 1024 * 1024;

function checkText(text: string): string {
  if (typeof text === 'string' && text.length <= TEXT_MAX) return text;
  throw usageFailure(`that is not a text of at most ${TEXT_MAX} characters`, 'put it in a file');
}

/** Maps failures to script error codes. The reason of the caller's own abort signal is passed on unchanged. */
async function guarded<Value>(action: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  try {
    return await action();
  } catch (error) {
    throw signal?.aborted ? signal.reason : scriptFailure(error);
  }
}

async function send(daemon: DaemonClient, selection: Selection, text: string, enter?: boolean) {
  const params = { text: checkText(text), enter };
  if (typeof selection !== 'object') return void (await daemon.call(SEND, { session: handle(selection), ...params }));
  const sent = await idsToChange(selection, daemon);
  await Promise.all(sent.map((session) => daemon.call(SEND, { session, ...params })));
  return { sent };
}

/**
 * After an upgrade or a crash, resumes the run by its token. If the new daemon does not know the token, the command may
 * or may not have been typed, so this fails instead of typing it again.
 */
async function runOnce(daemon: DaemonClient, params: DraftParams<typeof RUN>, signal: AbortSignal) {
  const token = randomId(16);
  try {
    return await daemon.call(RUN, { ...params, token }, { signal });
  } catch (cut) {
    if (!hasCode(cut, 'upgrading', 'lost')) throw cut;
    return daemon.ask(RESUME_RUN, { token }, { signal }).catch((error) => {
      throw hasCode(error, 'no_such_run') ? cut : error;
    });
  }
}

async function run(daemon: DaemonClient, ...[session, command, options = {}]: Parameters<Mux['run']>) {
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
  const ifNoneEnded = options.ended && (await import('./ended')).noneEnded(session);
  const { lines, cursor } = await (ifNoneEnded
    ? daemon.ask(CAPTURE_ENDED, params, { start: 'saved' }).catch(ifNoneEnded)
    : daemon.ask(CAPTURE, params));
  const end = lines.findLastIndex(Boolean) + 1;
  const start = Math.max(end - (wanted ?? end), 0);
  return { text: lines.slice(start, end).join('\n'), cursor: { x: cursor.x, y: cursor.y - start } };
}

async function list(daemon: DaemonClient, ...[options = {}]: Parameters<Mux['ls']>): Promise<Listing> {
  const { all = false, ended = false, tags = {} } = options;
  const { listOne, scan } = await import('./scan');
  const listing = await (all ? scan : listOne)(daemon, ended);
  const tagged = <Each extends Row>(rows: Each[] = []) => rows.filter((row) => hasTags(row, tags));
  const { sessions, unreachable, damaged = [] } = listing;
  return { sessions: tagged(sessions), unreachable, ...(ended && { ended: tagged(listing.ended), damaged }) };
}

/** Applies the settings' `muxd` and `sock` for a remote host. The settings never choose the local daemon. */
async function withHostDefaults({ target, sock, muxd }: DaemonAddress): Promise<DaemonAddress> {
  if (target.kind !== 'ssh') return { target, sock, muxd };
  const { hostDefaults, loadSettings } = await import('../../machine/settings');
  const defaults = hostDefaults(await loadSettings(), target);
  return { target, sock: sock || defaults.sock, muxd: muxd ?? defaults.muxd };
}

async function open({ host, sock, muxd, ssh = [] }: ConnectOptions, kind: ScriptKind): Promise<Mux> {
  if (process.platform === 'win32') throw usageFailure('mux does not run on Windows itself', 'run this program in WSL');
  const target = withSshFlags(parseTarget(host), ssh);
  requireSshTarget([target], ssh);
  const where = await withHostDefaults({ target, sock, muxd });
  const daemon = new DaemonClient(where, kind);
  const rosterAt = (path: string) => ({ path, where: { ...where, sock }, defaultSock: where.sock });
  return {
    create: (options = {}) => guarded(async () => (await import('./create')).create(daemon, options)),
    ls: (options) => guarded(() => list(daemon, options)),
    restore: (wanted?: string | { workspace: string }) =>
      guarded(async () =>
        (await import('./ended')).restore(
          daemon,
          typeof wanted === 'object'
            ? { workspace: handle(wanted?.workspace) }
            : { session: wanted === undefined ? undefined : handle(wanted) },
        ),
      ),
    run: (session, command, options) => guarded(() => run(daemon, session, command, options), options?.signal),
    send: ((selection: Selection, text: string, options?: { enter?: boolean }) =>
      guarded(() => send(daemon, selection, text, options?.enter))) as Mux['send'],
    keys: (session, ...keys) =>
      guarded(async () => void (await daemon.call(PRESS, { session: handle(session), keys }))),
    capture: (session, options) => guarded(() => capture(daemon, session, options)),
    wait: ((selection: Selection, options: WaitOptions) =>
      guarded(async () => (await import('./wait')).wait(daemon, selection, options), options?.signal)) as Mux['wait'],
    ack: (session) =>
      guarded(async () => void (await daemon.ask(ACK, { session: handle(session) }, { start: 'saved' }))),
    async *tail(session, options) {
      try {
        yield* (await import('./tail')).tail(daemon, handle(session), { ...options, readsAll: true });
      } catch (error) {
        throw options?.signal?.aborted ? options.signal.reason : scriptFailure(error);
      }
    },
    kill: (session, options) => guarded(async () => (await import('./kill')).kill(daemon, session, options)),
    rename: (session, name) =>
      guarded(async () =>
        daemon.row(await daemon.call(RENAME, { session: handle(session), name: checkSessionName(name) })),
      ),
    notify: (text) => guarded(async () => (await import('./identity')).notify(checkText(text))),
    resumeWith: (command) => guarded(async () => (await import('./identity')).resumeWith(command)),
    whoami: () => guarded(async () => (await import('./identity')).whoami()),
    tell: (session, text, { from } = {}) =>
      guarded(async () => (await import('./identity')).tell(daemon, handle(session), checkText(text), from)),
    up: (path, options) => guarded(async () => (await import('./roster/roster')).up(rosterAt(path), options)),
    down: (path) => guarded(async () => (await import('./roster/roster')).down(rosterAt(path))),
    close: () => daemon.close(),
  };
}

export function openMux(options: ConnectOptions, kind: ScriptKind): Promise<Mux> {
  return guarded(() => open(options, kind));
}
