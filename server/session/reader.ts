// Finds out what would take a key that was typed into a session now. Where it is in doubt, it says less.
import { hasProc, openFileOf, procFacts, procFile } from '../../machine/proc';
import type { Reader } from '../../protocol/echo';
import { ignoringErrors } from '../../protocol/failure';
import type { TerminalModel } from '../../terminal/model';
import type { Shell } from '../shell/shell';
import { isTerminalClient, jobTreeOf, mayShowTerminal } from './job';
import type { Pty } from './pty';

export interface ReaderSource {
  readonly pty: Pty;
  readonly shell: Shell;
  readonly model: TerminalModel;
  readonly activity: { foreground: string };
}

/** Whether a process sleeps in a `read` of this terminal, or in a `select` of its standard input alone. */
function waitsForTerminal(pid: number, tty: string): boolean {
  const channel = procFile(pid, 'wchan');
  const firstArgument = Number(procFile(pid, 'syscall').split(' ')[1]);
  const isTerminal = (fd: number) => [tty, '/dev/tty'].includes(openFileOf(pid, fd));
  if (/^(wait_woken|n_tty_read)/.test(channel)) return isTerminal(firstArgument);
  return /select|poll_schedule/.test(channel) && firstArgument === 1 && isTerminal(0);
}

function jobWaitsForTerminal({ handle: { pid, tty } }: Pty): boolean {
  const { group, processes } = jobTreeOf(pid);
  return [...processes.values()].some((each) => each.group === group && waitsForTerminal(each.pid, tty));
}

/** tmux stays on the alternate screen whatever runs in it, so an echo there may be that of the second terminal's kernel. */
function hidesInnerReader({ pty, model, activity }: ReaderSource): boolean {
  if (model.state.alternate === 0) return false;
  return hasProc() ? mayShowTerminal(jobTreeOf(pty.handle.pid)) : isTerminalClient(activity.foreground);
}

/** A shell that sleeps with nothing left to read has taken all type-ahead, and so is not about to run any. */
function hasTakenAllInput({ pty, shell }: ReaderSource): boolean {
  if (!hasProc()) return !shell.prompt.dirty;
  const facts = procFacts(pty.handle.pid);
  return !!facts?.asleep && facts.foreground === facts.pid && pty.isQuiet();
}

function findReader(session: ReaderSource, mayBePrompt: boolean): Reader {
  const { pty, shell, model } = session;
  if (pty.queued > 0 || hidesInnerReader(session)) return 'none';
  const editing = model.pasteMode || model.state.alternate !== 0;
  if (!editing && !(hasProc() && jobWaitsForTerminal(pty))) return 'none';
  // Looking may read a mark, which is why the shell is asked again.
  if (mayBePrompt && shell.atNewPrompt && hasTakenAllInput(session) && shell.atNewPrompt) return 'prompt';
  return editing ? 'editor' : 'plain';
}

/** With `mayBePrompt` it can read the session's output. */
export function readerOf(session: ReaderSource, { mayBePrompt = false } = {}): Reader {
  return ignoringErrors(() => findReader(session, mayBePrompt)) ?? 'none';
}
