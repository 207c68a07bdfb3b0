// Starts a session's program, and finds out whether it really started.
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasProc, procFacts } from '../../machine/proc';
import { identify } from '../../machine/processes';
import { randomId } from '../../machine/random';
import { DEFAULT_SETTINGS, loadSettings } from '../../machine/settings';
import { toText } from '../../protocol/bytes';
import { Failure, ignoringErrors, messageOf } from '../../protocol/failure';
import type { Size } from '../../protocol/fields';
import type { Origin } from '../../protocol/inheritance';
import type { Launch } from '../../protocol/session';
import type { AgentFolder } from '../agent/folder';
import type { AgentSocket } from '../agent/socket';
import { descriptorShortage, SPARE_FOR_SESSION } from '../descriptors';
import { Shell } from '../shell/shell';
import { inheriting, isInheriting } from './inherit';
import { EXIT_NOT_FOUND, resolveProgram } from './program';
import { forkPty, type PtyHandle } from './pty';
import type { SessionInit } from './saved';
import type { Session } from './session';

/** An exec takes a millisecond. One that hangs on a disk for longer than this is assumed to succeed. */
const EXEC_WAIT_MS = 2000;

/** An exec's error, with a path and perhaps a notice before it. */
const EXEC_ERROR_MAX = 16 * 1024;

export interface SpawnRequest {
  name: string;
  launch: Launch;
  size: Size;
  inherited: Origin;
}

export interface SpawnContext {
  socket: string;
  agents: AgentFolder;
  onExit(id: string, status: number): void;
}

export async function spawn(
  { name, launch, size, inherited }: SpawnRequest,
  context: SpawnContext,
): Promise<{ init: SessionInit; agent?: AgentSocket; notice?: string }> {
  const shortage = descriptorShortage(SPARE_FOR_SESSION);
  if (shortage) throw shortage;
  const program = await resolveProgram(launch, inherited.env);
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
  const attributes = launch.attributes ?? inherited.attributes;
  const started = inheriting({ ...program, ...prepared }, attributes, launch.terminalModes);
  let handle: PtyHandle;
  try {
    handle = forkPty(started, size, (status) => context.onExit(id, status));
  } catch (error) {
    agent?.close();
    throw new Failure(
      'spawn_failed',
      `the system has no pty or process left for a session (${messageOf(error)})`,
      'end one, and try again',
    );
  }
  // Only root may go below the daemon's own value.
  if (attributes) ignoringErrors(() => setPriority(handle.pid, attributes.nice));
  const start = { createdAt: Date.now(), leader: identify(handle.pid), parent: identify() };
  const { file, args, login, cwd } = program;
  const facts = { id, name, command: [file, ...args], login, tags: launch.tags ?? {}, history, ...start };
  return { init: { facts, handle, size, cwd, shell: shell.save(), warning }, agent, notice: program.folderNotice };
}

/** Resolves once the child has become the program. Rejects where it could not, as with a missing interpreter. */
export async function confirmStart(session: Session): Promise<void> {
  const deadline = Date.now() + EXEC_WAIT_MS;
  while (!session.ended && Date.now() < deadline) {
    if (!hasProc() || (procFacts(session.pid)?.forkedOnly === false && !isInheriting(session.pid))) return;
    await sleep(1);
  }
  if (![1, 126, 127].includes(session.status ?? 0) || session.log.start > 0) return;
  // node-pty's child prints the one before it exits, and `env` the other.
  const printed = toText(session.log.read(0, EXEC_ERROR_MAX));
  const [, ofPty] = /^(?:execvp\(3\)|chdir\(2\)) failed\.: (.*)/m.exec(printed) ?? [];
  const [, file, ofEnv] = /^(?:\/usr\/bin\/)?env: (.*): (.*)/m.exec(printed) ?? [];
  const cause = ofPty ?? (file?.includes(session.facts.command[0] ?? '') && ofEnv);
  if (!cause) return;
  throw new Failure(
    'spawn_failed',
    `cannot run ${session.facts.command[0]} (${cause})`,
    'check its first line, and that it suits this machine',
    EXIT_NOT_FOUND,
  );
}
