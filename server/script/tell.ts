// Delivers a message of `muxa tell`: types it, or shows it above the prompt. foreground/message.ts decides which.

import { Failure } from '../../protocol/failure';
import type { Result } from '../../protocol/requests';
import type { TELL } from '../../protocol/script';
import { stripControls } from '../../protocol/text';
import { CSI, LF, RESET_PEN } from '../../terminal/codes';
import { asQuotedWord, type Delivery, deliveryOf } from '../foreground/message';
import type { Session } from '../session/session';
import { endedFailure, nextChange, type } from './observe';

/** How long a shell's job has to begin reading. After that the message is shown instead. */
const READER_WAIT_MS = 1500;

/** A prompt is drawn in fewer bytes than this. */
const PROMPT_BYTES_MAX = 4096;

/** The dialog of a blocked program would take the message's Enter as a yes. */
function refuseIfBlocked({ name, status }: Session): void {
  if (!status.blocked) return;
  const summary = `the program in session ${name} is blocked, and would take the message as its answer`;
  throw new Failure('busy', summary, ['answer it with ', ['muxa', 'send'], ', or wait until it is idle']);
}

async function chooseDelivery(session: Session, line: string): Promise<Delivery> {
  const { activity, model, shell, status } = session;
  // The program may have just left a shell without marks at its prompt.
  if (status.blocked) await session.jobWatch.look();
  refuseIfBlocked(session);
  const { foreground, ...idle } = await activity.inspect();
  const modes = { bracketedPaste: model.pasteMode, alternateScreen: model.state.alternate !== 0 };
  return deliveryOf(line, {
    foreground,
    shell: idle,
    ...modes,
    halfTyped: shell.prompt.state.partial,
    reportsStatus: status.isReporting,
  });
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
  let delivery = await chooseDelivery(session, line);
  while (delivery === 'undecided' && !session.ended && performance.now() < deadline) {
    await nextChange(session, signal);
    delivery = await chooseDelivery(session, line);
  }
  const typed = delivery === 'bare' || delivery === 'quoted';
  if (!typed) await session.access.whenReady();
  signal.throwIfAborted();
  if (session.ended) throw endedFailure(session);
  // This reads any report that the program has printed and the daemon has yet to see.
  if (typed) session.pty.isQuiet();
  refuseIfBlocked(session);
  if (typed) {
    type(session, delivery === 'bare' ? line : asQuotedWord(line), { paste: true, enter: true });
    return { delivery: 'typed' };
  }
  // A full-screen program would not know that its screen had moved.
  const fullScreen = session.model.state.alternate !== 0;
  if (!fullScreen) showLine(session, line);
  session.notify(line, { withNotice: fullScreen });
  return { delivery: 'shown' };
}
