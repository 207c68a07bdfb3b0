// Starts a session's program, and finds out whether it really started.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasProc, procFacts } from '../../machine/proc';
import { identify } from '../../machine/processes';
import { randomId } from '../../machine/random';
import { DEFAULT_SETTINGS, loadSettings } from '../../machine/settings';
import { toText } from '../../protocol/bytes';
import { Failure, messageOf } from '../../protocol/failure';
import type { Size } from '../../protocol/fields';
import type { Launch } from '../../protocol/session';
import type { AgentFolder } from '../agent/folder';
import type { AgentSocket } from '../agent/socket';
import { descriptorShortage, SPARE_FOR_SESSION } from '../descriptors';
import { Shell } from '../shell/shell';
import { type Environment, EXIT_NOT_FOUND, resolveProgram } from './program';
import { forkPty, type PtyHandle } from './pty';
import type { SessionInit } from './saved';
import type { Session } from './session';

/** An exec takes a millisecond. One that hangs on a disk for longer than this is assumed to succeed. */
const EXEC_WAIT_MS = 2000;

export interface SpawnRequest {
  name: string;
  launch: Launch;
  size: Size;
  /** The environment for a launch that brings none. */
  inherited: Environment;
}

export interface SpawnContext {
  socket: string;
  agents: AgentFolder;
  onExit(id: string, status: number): void;
}

export async function spawn(
  { name, launch, size, inherited }: SpawnRequest,
  context: SpawnContext,
): Promise<{ init: SessionInit; agent?: AgentSocket }> {
  const shortage = descriptorShortage(SPARE_FOR_SESSION);
  if (shortage) throw shortage;
  const program = await resolveProgram(launch, inherited);
  // A client reports a mistake in the settings. Here it must not keep a session from starting.
  const { history } = await loadSettings().catch(() => DEFAULT_SETTINGS);
  const id = randomId(8);
  const { agent, warning } = await context.agents.open(id).then(
    (agent) => ({ agent, warning: undefined }),
    (error) => ({ agent: undefined, warning: `this session has no ssh agent socket: ${messageOf(error)}` }),
  );

  // The agent socket is the session's own, or none. An inherited one would go stale, or be someone else's.
  const { SSH_AUTH_SOCK: _, ...rest } = program.env;
  const env = { ...rest, MUX_SOCK: context.socket, MUX_SESSION: id, ...(agent && { SSH_AUTH_SOCK: agent.path }) };
  const shell = new Shell();
  const prepared = shell.prepare(
    { file: program.path, args: program.args, env, login: program.login },
    context.agents.path,
  );
  let handle: PtyHandle;
  try {
    handle = forkPty({ ...program, ...prepared }, size, (status) => context.onExit(id, status));
  } catch (error) {
    agent?.close();
    throw new Failure(
      'spawn_failed',
      `the system has no pty or process left for a session (${messageOf(error)})`,
      'end one, and try again',
    );
  }
  const started = { createdAt: Date.now(), leader: identify(handle.pid), parent: identify() };
  const { file, args, login, cwd } = program;
  const facts = { id, name, command: [file, ...args], login, tags: launch.tags ?? {}, history, ...started };
  return { init: { facts, handle, size, cwd, shell: shell.save(), warning }, agent };
}

/** Resolves once the child has become the program. Rejects where it could not, as with a missing interpreter. */
export async function confirmStart(session: Session): Promise<void> {
  const deadline = Date.now() + EXEC_WAIT_MS;
  while (!session.ended && Date.now() < deadline) {
    if (!hasProc() || procFacts(session.pid)?.forkedOnly === false) return;
    await sleep(1);
  }
  if (session.status !== 1 || session.log.start > 0) return;
  // node-pty's child prints this before it exits.
  const [, cause] = /^(?:execvp\(3\)|chdir\(2\)) failed\.: (.*)/.exec(toText(session.log.read(0, 200))) ?? [];
  if (!cause) return;
  throw new Failure(
    'spawn_failed',
    `cannot run ${session.facts.command[0]} (${cause})`,
    'check its first line, and that it suits this machine',
    EXIT_NOT_FOUND,
  );
}
