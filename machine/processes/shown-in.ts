// Decides whether a session really shows a process's output. MUX_SESSION only claims so: a terminal window, an editor
// or a tmux server that was once started in a session passes the variable on to all that it runs.

import { basename } from 'node:path';
import { openFileOf } from './proc';
import { commandLineOf, factsOf } from './processes';

/** Each shows its terminals in a window, even while it is a session's foreground job. Any other program may relay. */
const WINDOWED = [
  ...'xterm uxterm rxvt urxvt st foot kitty alacritty ghostty wezterm-gui konsole terminator tilix'.split(' '),
  ...'xfce4-terminal lxterminal qterminal mate-terminal x-terminal-emulator code codium zed gvim neovide'.split(' '),
];

/** Each has a client that shows the terminals of a server, which is not that client's child. */
const MULTIPLEXERS = 'tmux screen zellij dtach abduco shpool'.split(' ');

/** `tmux: server` and `SCREEN` are how those two name their servers. */
function nameOf(pid: number): string {
  return basename(commandLineOf(pid).split(/[ :]/)[0] ?? '').toLowerCase();
}

/** Whether the process's output may reach its terminal, directly or through a pipe. */
function mayPrint(pid: number): boolean {
  return /^(\/dev\/(pts\/|tty)|pipe:|socket:|$)/.test(openFileOf(pid, 1));
}

/** `leader` is the pid of the session's program. True where that cannot be looked at. */
export function isShownIn(leader: number, pid = process.pid): boolean {
  const session = factsOf(leader);
  if (!session?.terminal) return true;
  const names: string[] = [];
  for (let facts = factsOf(pid); facts; facts = facts.parent ? factsOf(facts.parent) : undefined) {
    if (facts.terminal === session.terminal && facts.pid === pid) return true;
    const name = nameOf(facts.pid);
    if (WINDOWED.includes(name)) return false;
    // This ancestor has made the terminal that the process is on. `script` and `sudo` copy that to their own.
    if (facts.terminal === session.terminal) return facts.group === session.foreground && mayPrint(facts.pid);
    names.push(name);
  }
  const job = nameOf(session.foreground);
  return MULTIPLEXERS.includes(job) && names.includes(job);
}
