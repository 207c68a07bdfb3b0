// What scripts use of a live session: changes of its idle state, its output and marks in order, and typing into it.
import { toBytes } from '../../protocol/bytes';
import { Failure } from '../../protocol/failure';
import { Condition, timeLimit } from '../../protocol/wait';
import type { Session } from '../session/session';
import type { Mark } from '../shell/marks';

/** Neither a change of foreground process nor silence sends an event, so they are polled this often. */
const POLL_MS = 40;

/** Ctrl-U. */
const KILL_LINE = '\x15';

/** Resolves when the idle state may have changed. Throws once the request is aborted. */
export async function nextChange({ shell, events, model }: Session, signal: AbortSignal): Promise<void> {
  const changed = new Condition();
  const wake = changed.notify;
  const cancel = timeLimit(POLL_MS, signal, wake);
  shell.events.on('mark', wake);
  events.on('exit', wake);
  if (shell.prompt.state.phase === 'prompt' && model.offset <= shell.prompt.offset) events.on('output', wake);
  await changed.next();
  cancel();
  shell.events.off('mark', wake);
  events.off('output', wake).off('exit', wake);
  signal.throwIfAborted();
}

export function endedFailure({ name }: Session): Failure {
  return new Failure('no_such_session', `session ${name} has ended`, ['see ', ['muxa', 'ls']]);
}

export interface SessionObserver {
  /** The observer may keep the bytes. */
  output(bytes: Uint8Array, offset: number): void;
  mark(mark: Mark): void;
  exit(status: number | null): void;
}

/** Reports output and marks in printed order, though a chunk's marks arrive first. Returns a function that stops it. */
export function observe({ shell, events, model }: Session, observer: SessionObserver): () => void {
  let delivered = model.offset;
  const held: Mark[] = [];
  const release = () => {
    while (held[0] && held[0].offset <= delivered) observer.mark(held.shift() as Mark);
  };
  const onMark = (mark: Mark) => {
    held.push(mark);
    release();
  };
  const onOutput = (bytes: Uint8Array, offset: number) => {
    const end = offset + bytes.length;
    for (delivered = offset, release(); delivered < end; release()) {
      const stop = Math.min(held[0]?.offset ?? end, end);
      observer.output(new Uint8Array(bytes.subarray(delivered - offset, stop - offset)), delivered);
      delivered = stop;
    }
  };
  const onExit = (status: number | null) => observer.exit(status);
  shell.events.on('mark', onMark);
  events.on('output', onOutput).on('exit', onExit);
  return () => {
    shell.events.off('mark', onMark);
    events.off('output', onOutput).off('exit', onExit);
  };
}

/**
 * Types the text in one write, so that no other input can come between it and its Enter. Text replaces a command that
 * a restore has left at the prompt, which it would otherwise be appended to. Enter and editing keys act on that command.
 */
export function type(session: Session, text: string, { paste = false, enter = false } = {}): void {
  const body = paste && session.model.pasteMode ? `\x1b[200~${text}\x1b[201~` : text;
  const replaces = session.resumeCommand.state.restored?.typed && /^\P{Cc}/u.test(text);
  session.clients.closePaste();
  session.write(toBytes(`${replaces ? KILL_LINE : ''}${body}${enter ? '\r' : ''}`), 'script');
}
