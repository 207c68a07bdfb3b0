// Starts and ends the programs of panes, and other children, for the commands.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathWithStandIn } from '../../../machine/links/stand-in';
import { HISTORY_MAX } from '../../../machine/settings';
import type { Size } from '../../../protocol/fields';
import { SIZE_MAX } from '../../../protocol/limits';
import type { Launch } from '../../../protocol/session';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import type { WorkspaceSet } from '../../../protocol/workspace/workspace-set';
import type { Turn } from '../../session/change-queue';
import { canEnter } from '../../session/launch/program';
import type { Session } from '../../session/session';
import type { Call } from '../call';
import { cellsOrShare } from '../model/options';
import type { Pane, PaneNote } from '../model/view';
import type { Variable } from '../state';

/** What a program is started for. A new session has no pane to stand beside, and so says more. */
export interface Setting {
  beside: Pane | undefined;
  session?: { number: number; environment: Variable[] };
}

/** tmux's empty pane has no program. A session needs one, so it gets one that drops what is typed. */
export const EMPTY_PANE = ['/bin/sh', '-c', 'stty raw -echo opost; exec cat >/dev/null'];

export function wholeNumber(text: string, what: string, least: number, most: number): number {
  const problem = !/^\s*[-+]?\d+$/.test(text)
    ? 'invalid'
    : Number(text) < least
      ? 'too small'
      : Number(text) > most && 'too large';
  if (problem) throw tmuxFailure(`${what} ${problem}`);
  return Number(text);
}

/** A number of cells, or a percentage of `whole`. */
export function lengthIn(text: string, what: string, whole: number): number {
  if (!text.endsWith('%')) return wholeNumber(text, what, 0, 2 ** 31 - 1);
  return cellsOrShare(`${wholeNumber(text.slice(0, -1), what, 0, 100)}%`, whole) ?? 0;
}

export const withinLimit = ({ cols, rows }: Size): Size => ({
  cols: Math.min(cols, SIZE_MAX),
  rows: Math.min(rows, SIZE_MAX),
});

export function assignments(words: string[]): Variable[] {
  return words.flatMap((word) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    return name ? { name, value } : [];
  });
}

/** The folder of the caller. A hook has that of its session, or the home folder once that session has gone. */
export function callerFolder({ caller, server }: Call, pane: Pane | undefined): string {
  return caller.cwd ?? pane?.session.note.cwd ?? server.options.variable('HOME') ?? '/';
}

export async function folderFor(call: Call, pane: Pane | undefined, flag = 'c'): Promise<string | undefined> {
  const wanted = call.flags.get(flag);
  return wanted === undefined ? undefined : resolve(callerFolder(call, pane), await call.expand(wanted, { pane }));
}

function environmentFor({ server, caller }: Call, { beside, session }: Setting, paneNumber: number | undefined) {
  const { options, daemon } = server;
  const env = options.programEnvironment(
    session?.environment ?? (beside ? options.environment(beside.session.id) : []),
  );
  const number = session?.number ?? beside?.session.note.number ?? -1;
  // As in tmux, a program is sought where its caller would find it.
  const PATH = pathWithStandIn(caller.env?.PATH ?? env.PATH, daemon.standIn());
  return {
    env,
    own: {
      PATH,
      TMUX: `${daemon.socket},${process.pid},${number}`,
      ...(paneNumber !== undefined && { TMUX_PANE: `%${paneNumber}` }),
    },
  };
}

/** One word is a line for the shell, and several are a program with its arguments. With none, `default-command` holds. */
export function launchFor(
  call: Call,
  setting: Setting,
  words: string[],
  cwd: string,
  paneNumber: number | undefined,
): Launch {
  const { server, flags, caller } = call;
  const option = (name: string) => server.options.get(name, setting.beside);
  const { env, own } = environmentFor(call, setting, paneNumber);
  const SHELL = option('default-shell');
  const TERM = option('default-terminal');
  const [line = option('default-command')] = words;
  const given = Object.fromEntries(
    assignments(setting.session ? [] : flags.all('e')).map(({ name, value = '' }) => [name, value]),
  );
  return {
    command: words.length > 1 ? words : line ? [SHELL, '-c', line] : undefined,
    ...(canEnter(cwd) ? { cwd } : { lostCwd: cwd }),
    env: { ...env, SHELL, TERM },
    extraEnv: { ...own, ...given },
    attributes: caller.attributes,
  };
}

export interface NewPane extends Setting {
  /** Its name in mux. */
  name: string;
  size: Size;
  cwd: string;
  words: string[];
  /** The note of the pane that it replaces. */
  note?: PaneNote;
  /** Puts the session in its window. Other panes may have ended since the command began, so it must look again. */
  place(set: WorkspaceSet, id: string): void;
}

/** Resolves with the pane as it first was. Its program may have ended since. */
export async function startPane(call: Call, turn: Turn, wanted: NewPane): Promise<Pane> {
  const { server, caller } = call;
  const { name, size, cwd, words, beside } = wanted;
  const note = wanted.note ?? { number: server.takeNumber('pane'), options: {} };
  const launch = launchFor(call, wanted, words, cwd, note.number);
  const limit = server.options.explicit('history-limit', beside);
  const history = limit === undefined ? undefined : Math.min(Number(limit), HISTORY_MAX);
  const line = server.options.get('default-command', beside);
  let pane: Pane | undefined;
  const place = (process: Session) => {
    const { id, facts } = process;
    caller.started.push(process);
    if (call.frame.hasNext) server.services.endings.deferExit(process);
    server.notes.sessions[id] = note;
    Object.assign(server.stateOf({ id: `%${note.number}` }), {
      command: words.length > 0 || !line ? words : [line],
      cwd,
      unsetHistoryLimit: limit === undefined,
    });
    server.services.workspaces.edit([], (set) => wanted.place(set, id));
    server.services.workspaces.add(facts);
    call.settle();
    pane = server.view.pane(id);
  };
  const transient = launch.command !== undefined || undefined;
  await turn.create({
    name,
    launch,
    size: withinLimit(size),
    inherited: caller.origin,
    history,
    withStandIn: true,
    transient,
    place,
  });
  return pane as Pane;
}

/** Hangs up on these sessions, and resolves once their programs have ended. Nothing is kept of them. */
export async function hangUp({ server, caller }: Call, sessions: Session[]): Promise<void> {
  const own = server.settled.pane(caller.inside)?.process ?? sessions.find(({ id }) => id === caller.env?.MUX_SESSION);
  const order = { client: undefined, fromInside: own !== undefined, hangUp: true };
  const kills = await server.services.changes.inTurn((turn) =>
    sessions.filter(({ ended }) => !ended).map((each) => turn.kill(each, order).done),
  );
  await Promise.all(kills);
}

/** Runs a line with `sh`, in a process group of its own. */
export function startShell(
  call: Call,
  line: string,
  pane: Pane | undefined,
  stdio: ('pipe' | 'ignore')[],
): ChildProcess {
  const { services, daemon } = call.server;
  const { env, own } = environmentFor(call, { beside: pane }, pane?.note.number);
  const agent = pane?.process.info().agentSocket;
  const cwd = [callerFolder(call, pane), env.HOME ?? '/'].find(canEnter) ?? '/';
  // A child would inherit the pty masters, and so keep closed terminals open. It gets /dev/null in place of each.
  const nothing = openSync('/dev/null', 'r');
  const descriptors: (number | 'pipe' | 'ignore')[] = [...stdio];
  for (const { pty } of services.sessions.all()) descriptors[pty.handle.fd] = nothing;
  try {
    return spawn('/bin/sh', ['-c', line], {
      cwd,
      env: { ...env, ...own, PWD: cwd, MUX_SOCK: daemon.socket, ...(agent && { SSH_AUTH_SOCK: agent }) },
      stdio: Array.from(descriptors, (each) => each ?? 'ignore'),
      detached: true,
    });
  } finally {
    closeSync(nothing);
  }
}
