// The commands that a program runs inside a session: `mux switch`, `mux do` and `mux popup`.
import { EXIT_UNREACHABLE, Failure } from '../../protocol/failure';
import { CREATE, DO, type Params, SWITCH } from '../../protocol/requests';
import { WAIT_EXIT } from '../../protocol/script';
import { PARENT_VARIABLE } from '../../protocol/session';
import { formatTarget, LOCAL, type Target } from '../../protocol/target';
import type { Axis } from '../../protocol/workspace/split-tree';
import { currentFolder, launchFor, localPath } from '../core/environment';
import type { Row } from '../muxa/api';
import { type DaemonClient, withDaemon } from '../muxa/daemon';
import { whoami } from '../muxa/identity';

/** A popup and a key's command act for the session that they were started from, while that runs. */
async function inSession<Value>(action: (daemon: DaemonClient, session: Row) => Promise<Value>, advice?: string) {
  const own = await whoami(advice);
  const parent = process.env[PARENT_VARIABLE];
  return withDaemon({ target: LOCAL, sock: own.socket }, async (daemon) =>
    action(daemon, parent ? await daemon.find(parent).catch(() => own) : own),
  );
}

/**
 * `cwd` is the folder for a session that has to be created. Without a `target`, it defaults to this process's folder.
 * A target is as the client names it.
 */
export async function switchTo(session: string, { target, cwd }: { target?: Target; cwd?: string }): Promise<void> {
  const where = target
    ? { target: formatTarget(target), cwd }
    : { cwd: cwd === undefined ? currentFolder() : localPath(cwd) };
  const advice = `run this inside a session, or attach with \`mux -s ${session}\``;
  await inSession((daemon, { id }) => daemon.call(SWITCH, { from: id, session, ...where }), advice);
}

export async function requestAction(action: Params<typeof DO>['action']): Promise<void> {
  await inSession((daemon, { id }) => daemon.call(DO, { from: id, action }));
}

export async function split(axis: Axis, command: string[] | undefined): Promise<void> {
  await inSession((daemon, { id, cols, rows }) => {
    const size = axis === 'columns' ? { cols: Math.ceil(cols / 2), rows } : { cols, rows: Math.ceil(rows / 2) };
    const placement = { kind: 'split', session: id, axis } as const;
    return daemon.call(CREATE, { launch: launchFor(LOCAL, command), size, placement });
  });
}

/** Resolves to the command's exit status. */
export function popup(command: string[] | undefined): Promise<number> {
  return inSession(async (daemon, { id, name, clients, cols, rows }) => {
    if (clients === 0) throw new Failure('refused', `no client is showing session ${name}`, 'attach to it first');
    const params = { launch: launchFor(LOCAL, command), size: { cols, rows } };
    const started = await daemon.call(CREATE, { ...params, placement: { kind: 'popup', session: id } });
    return (await daemon.ask(WAIT_EXIT, { session: started.id })).exitCode ?? EXIT_UNREACHABLE;
  });
}
