// The processes of a session's foreground job, and whether they show a second terminal inside the session's.
import { basename } from 'node:path';
import { childrenOf, procFacts, procFile } from '../../machine/proc';

/** The processes of a session that are looked at. A job that reads its terminal has a handful. */
const PROCESSES_MAX = 32;
const NAME_MAX = 64;

/** Programs that show a terminal which a server, a container or another machine holds. */
const TERMINAL_CLIENTS = new Set([
  'ssh',
  'mosh-client',
  'et',
  'telnet',
  'tmux',
  'screen',
  'zellij',
  'mux',
  'docker',
  'podman',
  'kubectl',
  'lxc',
  'incus',
]);

/** Programs that give their one command a new terminal, and set no modes themselves. */
const WRAPPERS = new Set(['sudo', 'su', 'script']);

type Facts = NonNullable<ReturnType<typeof procFacts>>;

export interface JobTree {
  /** The job's process group. */
  group: number;
  /** Its members and their descendants, by pid. */
  processes: Map<number, Facts>;
  /** False where the session has too many processes to look at. */
  complete: boolean;
}

/** A login shell's name begins with a dash, and npm puts a whole command line in place of its own. */
export function programName(first: string): string {
  return basename(first.startsWith('/') ? first : (first.split(' ')[0] ?? ''))
    .replace(/^-/, '')
    .slice(0, NAME_MAX);
}

/** A Node program, such as mux, goes by the name of its script. */
function nameOf(pid: number): string {
  const [first = '', second = ''] = procFile(pid, 'cmdline').split('\0');
  const name = programName(first);
  return name === 'node' ? basename(second, '.js') : name;
}

/** It needs /proc. */
export function jobTreeOf(sessionPid: number): JobTree {
  const group = procFacts(sessionPid)?.foreground ?? 0;
  const processes = new Map<number, Facts>();
  const found = new Set(group > 0 ? [group, sessionPid] : []);
  for (const pid of found) {
    const facts = procFacts(pid);
    if (facts && (facts.group === group || processes.has(facts.parent))) processes.set(pid, facts);
    for (const child of childrenOf(pid)) if (found.size < PROCESSES_MAX) found.add(child);
  }
  return { group, processes, complete: found.size < PROCESSES_MAX };
}

export function isTerminalClient(name: string): boolean {
  return TERMINAL_CLIENTS.has(name);
}

/** Whether keys may go on to a second terminal, as they do in tmux, over ssh, or in an editor's terminal window. */
export function mayShowTerminal({ processes, complete }: JobTree): boolean {
  const isGivenTerminal = ({ terminal, parent }: Facts) => {
    const above = processes.get(parent);
    return above && terminal !== 0 && terminal !== above.terminal && !WRAPPERS.has(nameOf(parent));
  };
  return (
    !complete || [...processes.values()].some((each) => isTerminalClient(nameOf(each.pid)) || isGivenTerminal(each))
  );
}
