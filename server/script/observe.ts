// What scripts use of a live session: its idle state, its lines, its output and marks in order, and typing into it.
import { toBytes } from '../../protocol/bytes';
import { Failure } from '../../protocol/failure';
import { Condition, timeLimit } from '../../protocol/wait';
import type { Session } from '../session/session';
import type { Mark } from '../shell/marks';
import type { Dialect } from '../shell/startup';
import { foregroundOf } from './foreground';
import { type IdleState, idleStateOf } from './idle';

/** Neither a change of foreground process nor silence sends an event, so they are polled this often. */
const POLL_MS = 40;

export interface ShellState extends IdleState {
  /** The language of the shell that has the terminal. */
  dialect: Dialect | undefined;
}

export async function inspectShell(session: Session): Promise<ShellState> {
  const { shell, model } = session;
  const { marks, prompt } = shell;
  // Times are taken from before the system is asked, so that whatever happens meanwhile counts as recent.
  const now = performance.now();
  const foreground = await foregroundOf(session.pty.handle, marks);
  const marked = marks && !foreground?.replaced;
  const idle = idleStateOf({
    phase: marked ? prompt.state.phase : undefined,
    foreground,
    untouched: prompt.state.phase === 'starting' && prompt.untouched,
    printed: model.offset > prompt.offset,
    editing: model.pasteMode,
    cursorRow: () => cursorRow(session),
    sinceInput: now - prompt.typedAt,
    sinceOutput: now - session.outputAt,
    sinceMark: now - prompt.markedAt,
  });
  if (idle.state === 'idle' && idle.mechanism !== 'marks' && !session.pty.isQuiet()) idle.state = 'unsure';
  return { ...idle, dialect: idle.mechanism === 'marks' ? marks?.dialect : foreground?.shell };
}

/** Reading builds the emulator, so this also restarts the idle timer that frees it. */
export function cursorRow(session: Session): string {
  const screen = session.model.readLines({ ansi: false }).next().value;
  session.markUsed();
  return screen?.lines[screen.cursor.y]?.trimEnd() ?? '';
}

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
  return new Failure('no_such_session', `session ${name} has ended`, 'see `muxa ls`');
}

export interface SessionObserver {
  /** The observer may keep the bytes. */
  output(bytes: Uint8Array, offset: number): void;
  mark(mark: Mark): void;
  exit(status: number | null): void;
}

/**
 * Reports output and marks in their true order, though a chunk's marks arrive first. Returns the function that stops.
 */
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

/** In one write, so that nothing else can come between the text and its Enter. */
export function type(session: Session, text: string, { paste = false, enter = false } = {}): void {
  const body = paste && session.model.pasteMode ? `\x1b[200~${text}\x1b[201~` : text;
  session.clients.closePaste();
  session.write(toBytes(enter ? `${body}\r` : body), 'script');
}
