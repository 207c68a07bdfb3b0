// Where a session is and what it is running. This applies the rules of server/foreground/ to one session, and keeps the
// latest answers for listings.

import { hasProc } from '../../machine/processes/proc';
import { PROGRAMS_MAX } from '../../protocol/directory';
import type { Reader } from '../../protocol/echo';
import { ignoringErrors } from '../../protocol/failure';
import type { View } from '../../protocol/messages';
import { fitsResume } from '../../protocol/script';
import type { SessionInfo } from '../../protocol/session';
import type { TerminalModel } from '../../terminal/model';
import { listedProgram, type Pipeline, pipelineOf } from '../foreground/command';
import { FolderFinder, pathOfUrl } from '../foreground/folder';
import { type IdleState, idleStateOf, listedState } from '../foreground/idle';
import { keyReaderOf } from '../foreground/key-reader';
import { programName } from '../foreground/programs';
import { type Foreground, foregroundByProc, foregroundOf, isWaitingForInput, shellOf } from '../foreground/snapshot';
import { programsOf, shellsOf } from '../foreground/users';
import type { Shell } from '../shell/shell';
import type { Dialect } from '../shell/startup';
import type { Pty } from './pty';

/** A job's command line is for people to recognise. */
const RUNNING_MAX = 1024;

/** A shell that is found idle this long after its last input and output stays so until there is more. */
const SETTLED_MS = 500;

/**
 * A job can change without printing anything. So a silent session is due for another look when this share of its
 * silence has passed since the last, which comes to about 35 looks in the first hour and 3 in the second.
 */
const SILENCE_SHARE = 0.2;

/** Long enough for a command to have started. Without /proc each look costs a `ps`. */
const FOLLOW_MS = { proc: 150, ps: 1000 };

export interface ActivitySource {
  readonly clients: { attachments: Iterable<{ view: View }> };
  readonly facts: { command: string[] };
  readonly resumeCommand: { review(): void };
  readonly pty: Pty;
  readonly shell: Shell;
  readonly model: TerminalModel;
  readonly ended: boolean;
  readonly inputAt: number;
  readonly outputAt: number;
  readonly events: { emit(name: 'activity'): unknown };
  cursorRow(): string;
}

export interface Inspection extends IdleState {
  foreground: Foreground | undefined;
  /** The language of the shell that has the terminal. */
  dialect: Dialect | undefined;
}

/** Each public field is as of the last `refresh`. */
export class Activity {
  /** The name of the program that has the terminal. */
  foreground: string;
  /** The names of all the programs that may get its keystrokes. */
  programs: string[] = [];
  /** The real path of `cwd`, and the process that is in it. */
  folder: { pid: number; real: string } | undefined;
  /** The command line of the job that has the terminal, if that is not the session's own program. */
  running: string | undefined;
  /** The same in full, as words. Undefined where it is too long to be typed again. */
  pipeline: Pipeline | undefined;
  state: SessionInfo['state'] = 'unknown';
  refreshedAt = -Infinity;
  private readonly folders = new FolderFinder();
  private snapshot: Foreground | undefined;
  /** What listings show of it, as of the last `activity` event. */
  private announced = '';
  private followTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: ActivitySource,
    /** The folder of the innermost interactive shell, as that shell spells it, or else of the session's program. */
    public cwd: string,
    program: string,
  ) {
    this.foreground = programName(program);
  }

  get realCwd(): string {
    return this.folder?.real ?? this.cwd;
  }

  /** Whether `refresh` could change nothing. */
  get settled(): boolean {
    const { inputAt, outputAt } = this.session;
    return this.state === 'idle' && this.refreshedAt > Math.max(inputAt, outputAt) + SETTLED_MS;
  }

  /** Whether it is time to `refresh` it for a list that is kept current. */
  get due(): boolean {
    const { inputAt, outputAt } = this.session;
    const now = performance.now();
    return now - this.refreshedAt > Math.max(SETTLED_MS / 2, (now - Math.max(inputAt, outputAt)) * SILENCE_SHARE);
  }

  /**
   * Refreshes it shortly, if a view needs the program's name. Without /proc, echo reports need that too. Call it when a
   * view has changed, and after output, since a program that starts or ends nearly always prints some.
   */
  readonly followProgram = (): void => {
    for (const { view } of this.followTimer ? [] : this.session.clients.attachments) {
      if (!view.program && (!view.echoes || hasProc())) continue;
      this.followTimer ??= setTimeout(
        () => {
          this.followTimer = undefined;
          this.refresh().catch(() => {});
        },
        FOLLOW_MS[hasProc() ? 'proc' : 'ps'],
      ).unref();
    }
  };

  /** Asks the system what has the terminal, and whether that is idle. */
  async inspect(): Promise<Inspection> {
    const { session } = this;
    const { shell, model, pty } = session;
    const { marks, prompt } = shell;
    // Times are taken from before the system is asked, so that whatever happens meanwhile counts as recent.
    const now = performance.now();
    const foreground = await foregroundOf({ ...pty.handle, marks });
    const idle = idleStateOf({
      phase: marks && !foreground?.replaced ? prompt.state.phase : undefined,
      foreground,
      untouched: prompt.state.phase === 'starting' && prompt.untouched,
      printed: model.offset > prompt.offset,
      mayBeUnmarkedPrompt: model.pasteMode && shell.hookIsFragile,
      cursorRow: () => session.cursorRow(),
      sinceInput: now - prompt.typedAt,
      sinceOutput: now - session.outputAt,
      sinceMark: now - prompt.markedAt,
    });
    if (idle.state === 'idle' && idle.mechanism !== 'marks') idle.settled &&= pty.isQuiet();
    const dialect = idle.mechanism === 'marks' ? marks?.dialect : foreground && shellOf(foreground);
    return { ...idle, foreground, dialect };
  }

  /** Updates the fields. What the system cannot say any more, as once the program has gone, stays as it was. */
  async refresh(): Promise<void> {
    const { session } = this;
    if (session.ended || this.settled) return;
    const began = performance.now();
    const { foreground, ...idle } = await this.inspect();
    const job = foreground?.members.find(({ words }) => words[0]);
    if (!foreground || !job) return;
    const { pid } = session.pty.handle;
    const spellings = [session.shell.marks?.pwd, pathOfUrl(session.model.state.labels.get(7))];
    const folder = await this.folders.find([...shellsOf(foreground), pid], job.pid, spellings, this.cwd);
    if (session.ended || began < this.refreshedAt) return;
    this.refreshedAt = began;
    this.snapshot = foreground;
    this.cwd = folder?.path ?? this.cwd;
    this.folder = folder ?? this.folder;
    this.programs = programsOf(foreground).slice(0, PROGRAMS_MAX);
    this.foreground = listedProgram(foreground, job, session.facts.command);
    const pipeline = listedState(idle) === 'idle' ? undefined : pipelineOf(foreground);
    this.pipeline = pipeline && fitsResume(pipeline.flat()) ? pipeline : undefined;
    session.resumeCommand.review();
    this.running = job.pid === pid ? undefined : job.words.join(' ').slice(0, RUNNING_MAX);
    this.state = listedState(idle);
    const listed = [
      this.cwd,
      this.foreground,
      this.programs,
      this.state,
      session.shell.commands.state.lastExitCode,
    ].join();
    if (listed !== this.announced) session.events.emit('activity');
    this.announced = listed;
  }

  /**
   * What would read a keystroke that was typed now. Returns `none` when the reader cannot be identified. With
   * `mayBePrompt`, it may read the session's pending output.
   */
  keyReader({ mayBePrompt = false } = {}): Reader {
    const { pty, shell, model } = this.session;
    const editing = model.pasteMode || model.state.alternate !== 0;
    if (pty.queued > 0) return 'none';
    if (!hasProc()) return editing ? this.keyReaderWithoutProc(mayBePrompt) : 'none';
    const foreground = ignoringErrors(() => foregroundByProc({ ...pty.handle, marks: undefined }));
    const reader = foreground ? keyReaderOf(foreground, { editing }) : 'none';
    // A shell that sleeps with nothing left to read has taken all type-ahead, and so is not about to run any.
    const hasTakenAllInput = () => foreground?.own && isWaitingForInput(foreground) && pty.isQuiet();
    // `isQuiet` reads pending output, which can end the prompt, so check `atNewPrompt` again.
    const atPrompt = reader !== 'none' && mayBePrompt && shell.atNewPrompt && hasTakenAllInput() && shell.atNewPrompt;
    return atPrompt ? 'prompt' : reader;
  }

  /** `ps` is too slow to ask at each keystroke. Its last answer holds until Enter, which may start another program. */
  private keyReaderWithoutProc(mayBePrompt: boolean): Reader {
    const { shell } = this.session;
    const { prompt } = shell;
    if (mayBePrompt && shell.atNewPrompt && !prompt.dirty) return 'prompt';
    if (shell.marks && prompt.state.phase === 'prompt' && prompt.state.lines === 0) return 'editor';
    const current = this.refreshedAt > prompt.enteredAt + SETTLED_MS && this.snapshot;
    return current ? keyReaderOf(current, { editing: true }) : 'none';
  }
}
