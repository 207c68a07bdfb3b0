// Starts a session's program, and finds out whether it really started.

import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { withGitConfig } from '../../../machine/git';
import { browserPath, linkBrowser } from '../../../machine/links/browser';
import { linkStandIn, pathWithStandIn } from '../../../machine/links/stand-in';
import { hasProc, procFacts } from '../../../machine/processes/proc';
import { identify } from '../../../machine/processes/processes';
import { randomId } from '../../../machine/random';
import { toText } from '../../../protocol/bytes';
import { Failure, ignoringErrors, messageOf } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import type { Origin } from '../../../protocol/inheritance';
import type { Launch } from '../../../protocol/session';
import type { AgentFolder } from '../../agent/folder';
import type { AgentSocket } from '../../agent/socket';
import { descriptorShortage, SPARE_FOR_SESSION } from '../../descriptors';
import { Shell } from '../../shell/shell';
import { forkPty, type PtyHandle } from '../pty';
import type { SessionInit } from '../saved';
import type { Session } from '../session';
import { isInheriting, ttyCommand, wrapToInherit } from './inherit';
import { EXIT_NOT_FOUND, resolveProgram } from './program';

/** An exec takes a millisecond. One that hangs on a disk for longer than this is assumed to succeed. */
const EXEC_WAIT_MS = 2000;

/** Enough output to hold the error message of a failed exec, with its path and any notice before it. */
const EXEC_ERROR_MAX = 16 * 1024;

export interface SpawnRequest {
  name: string;
  launch: Launch;
  size: Size;
  inherited: Origin;
  /** Lines of history. */
  history: number;
  /** The stand-in for tmux is first on the session's PATH, and its shell must keep it there. */
  withStandIn?: boolean;
}

export interface SpawnContext {
  socket: string;
  agents: AgentFolder;
  /** Commands with which `sh` moves itself into the session's systemd scope. */
  scopeCommands(id: string): string[];
  onExit(id: string, status: number): void;
}

/** Whether the session's user sits at another machine, and has not chosen a BROWSER for the session. */
function isFar({ env, extraEnv }: Launch, resolved: Record<string, string>): boolean {
  return extraEnv?.BROWSER === undefined && (!env || (!!resolved.SSH_CONNECTION && !resolved.BROWSER));
}

export async function spawn(
  { name, launch, size, inherited, history, withStandIn }: SpawnRequest,
  context: SpawnContext,
): Promise<{ init: SessionInit; agent?: AgentSocket; notice?: string }> {
  const shortage = descriptorShortage(SPARE_FOR_SESSION);
  if (shortage) throw shortage;
  const program = await resolveProgram(launch, inherited);
  const id = randomId(8);
  const { agent, warning } = await context.agents.open(id).then(
    (agent) => ({ agent, warning: undefined }),
    (error) => ({ agent: undefined, warning: `this session has no ssh agent socket: ${messageOf(error)}` }),
  );

  // The agent socket is the session's own, or none. An inherited one would go stale, or be someone else's.
  const { SSH_AUTH_SOCK: _, ...rest } = program.env;
  const git = { GIT_CONFIG_PARAMETERS: withGitConfig(rest.GIT_CONFIG_PARAMETERS, context.agents.path) };
  const env = {
    ...rest,
    ...git,
    MUX_SOCK: context.socket,
    MUX_SESSION: id,
    ...(agent && { SSH_AUTH_SOCK: agent.path }),
  };
  if (isFar(launch, rest) && linkBrowser(context.agents.path))
    Object.assign(env, { BROWSER: browserPath(context.agents.path) });
  const standIn = withStandIn ? linkStandIn(context.agents.path) : undefined;
  if (standIn || rest.PATH) Object.assign(env, { PATH: pathWithStandIn(rest.PATH, standIn) });
  const shell = new Shell();
  const prepared = shell.prepare(
    { file: program.path, args: program.args, env, standIn, login: program.login },
    context.agents.path,
  );
  const attributes = launch.attributes ?? inherited.attributes;
  const first = [...context.scopeCommands(id), ...program.ttyVariables.map(ttyCommand)];
  const started = wrapToInherit({ ...program, ...prepared }, attributes, launch.terminalModes, first);
  let handle: PtyHandle;
  try {
    handle = forkPty(started, size, (status) => context.onExit(id, status));
  } catch (error) {
    agent?.close();
    const summary = `the system has no pty or process left for a session (${messageOf(error)})`;
    throw new Failure('spawn_failed', summary, 'end one, and try again');
  }
  // Only root may set a nice value below the daemon's own.
  if (attributes) ignoringErrors(() => setPriority(handle.pid, attributes.nice));
  const start = { createdAt: Date.now(), leader: identify(handle.pid), parent: identify() };
  const { file, args, login, cwd } = program;
  const facts = { id, name, command: [file, ...args], login, tags: launch.tags ?? {}, history, ...start };
  return { init: { facts, handle, size, cwd, shell: shell.save(), warning }, agent, notice: program.folderNotice };
}

/** Resolves once the child has become the program. Rejects where it could not, as with a missing interpreter. */
export async function confirmStart(session: Session, hasExited: () => boolean): Promise<void> {
  const deadline = Date.now() + EXEC_WAIT_MS;
  while (!session.ended && !hasExited() && Date.now() < deadline) {
    if (!hasProc() || (procFacts(session.pid)?.forkedOnly === false && !isInheriting(session.pid))) return;
    await sleep(1);
  }
  if (![1, 126, 127].includes(session.ending?.status ?? 0) || session.log.start > 0) return;
  // The first message is printed by node-pty's child before it exits, and the second by `env`.
  const printed = toText(session.log.read(0, EXEC_ERROR_MAX));
  const [, ofPty] = /^(?:execvp\(3\)|chdir\(2\)) failed\.: (.*)/m.exec(printed) ?? [];
  const [, file, ofEnv] = /^(?:\/usr\/bin\/)?env: (.*): (.*)/m.exec(printed) ?? [];
  const cause = ofPty ?? (file?.includes(session.facts.command[0] ?? '') && ofEnv);
  if (!cause) return;
  const summary = `cannot run ${session.facts.command[0]} (${cause})`;
  throw new Failure('spawn_failed', summary, 'check its first line, and that it suits this machine', EXIT_NOT_FOUND);
}
