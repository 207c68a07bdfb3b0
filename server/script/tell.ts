// Delivers a message: types it at a program, but only shows it where a shell would run it.
import { hasProc, procFacts, procFile } from '../../machine/proc';
import { listProcesses } from '../../machine/processes';
import type { Result } from '../../protocol/requests';
import type { TELL } from '../../protocol/script';
import { stripControls } from '../../protocol/text';
import { CSI, LF, RESET_PEN } from '../../terminal/codes';
import type { Session } from '../session/session';
import { foregroundOf } from './foreground';
import { endedFailure, inspectShell, nextChange, type } from './observe';

/** How long a shell's job has to begin reading. What it leaves unread, the shell runs when the job ends. */
export const READER_WAIT_MS = 1500;

/** The kernel wait channels of a process that is not waiting for its terminal. One that is running has "0". */
const NOT_READING = /^0$|nanosleep|do_wait|sigsuspend|pipe_(read|write|wait)/;

/** A prompt is drawn in fewer bytes than this. */
const PROMPT_BYTES_MAX = 4096;

/** True where the system cannot say. */
async function jobMayRead({ pid, model }: Session): Promise<boolean> {
  if (!hasProc() || model.pasteMode || model.state.alternate) return true;
  const job = procFacts(pid)?.foreground;
  return (await listProcesses()).some(({ pid: member, group }) => {
    const channel = group === job ? procFile(member, 'wchan') : undefined;
    // A kernel that hides wait channels gives "0" for a sleeping process too.
    return channel !== undefined && (!NOT_READING.test(channel) || (channel === '0' && procFacts(member)?.asleep));
  });
}

/** Who would take a line that was typed now. Undefined while that is not yet plain. */
async function readerOf(session: Session): Promise<'shell' | 'program' | undefined> {
  const { marks, prompt } = session.shell;
  const foreground = await foregroundOf(session.pty.handle, marks);
  const marked = marks && !foreground?.replaced;
  if (!foreground) return marked && prompt.state.phase === 'prompt' ? 'shell' : 'program';
  const { own, shell, asleep } = foreground;
  if (!shell && !own) return (await jobMayRead(session)) ? 'program' : undefined;
  if (!shell && !marked) return 'program';
  const { state } = await inspectShell(session);
  // A shell that is busy and yet asleep is in its own `read`.
  return state === 'idle' ? 'shell' : state === 'busy' && asleep ? 'program' : undefined;
}

/** The row on which the shell's prompt begins, going by the lines that it has printed since its mark. */
function promptTop({ shell, log }: Session, cursorRow: number): number {
  const { offset, state } = shell.prompt;
  const known = state.phase === 'prompt' && offset >= log.start && log.end - offset <= PROMPT_BYTES_MAX;
  const printed = known ? log.read(offset, log.end - offset) : [];
  return Math.max(cursorRow - printed.filter((byte) => byte === LF).length, 0);
}

/** Puts a line above the prompt, and draws that again below it, so that the shell's editor keeps its place. */
function showLine(session: Session, line: string): void {
  const screen = session.model.readLines({ ansi: true }).next().value;
  if (!screen) return;
  const { lines, wrapped, cursor } = screen;
  let top = promptTop(session, cursor.y);
  while (top > 0 && wrapped.includes(top)) top--;
  const bottom = Math.max(lines.findLastIndex(Boolean), cursor.y);
  const rows = lines
    .slice(top, bottom + 1)
    .map((row, at) => (at === 0 || wrapped.includes(top + at) ? '' : '\r\n') + row);
  const up = (count: number) => (count > 0 ? `${CSI}${count}A` : '');
  const erased = `${RESET_PEN}${up(cursor.y - top)}\r${CSI}J`;
  session.print(
    `${erased}${line}\r\n${rows.join(RESET_PEN)}${RESET_PEN}${up(bottom - cursor.y)}${CSI}${cursor.x + 1}G`,
  );
}

export async function tell(session: Session, text: string, signal: AbortSignal): Promise<Result<typeof TELL>> {
  const line = stripControls(text);
  const deadline = performance.now() + READER_WAIT_MS;
  let reader = await readerOf(session);
  for (; !reader && !session.ended && performance.now() < deadline; reader = await readerOf(session)) {
    await nextChange(session, signal);
  }
  if (reader !== 'program') await session.access.whenReady();
  signal.throwIfAborted();
  if (session.ended) throw endedFailure(session);
  if (reader === 'program') {
    type(session, line, { paste: true, enter: true });
    return { delivery: 'typed' };
  }
  showLine(session, line);
  session.notify(line);
  return { delivery: 'shown' };
}
