// Looks at a session's job when the session has gone quiet, for two things that the system sends no event for:
//
// - a job that has stopped to ask something, which raises the attention `asking`;
// - the prompt of a shell without marks, which ends the status of the program before it.
//
// The first look comes shortly after the last output or input. While the job is busy, further looks come at doubling
// intervals, and then stop. So a session that stays quiet has no timer.

import * as v from 'valibot';
import { hasProc } from '../../../machine/processes/proc';
import type { TerminalModel } from '../../../terminal/model';
import { jobStateOf } from '../../foreground/asking';
import type { IdleState } from '../../foreground/idle';
import type { Foreground } from '../../foreground/snapshot';
import type { Shell } from '../../shell/shell';
import { runInTurn } from '../../time-slicer';
import type { SessionStatus } from './session-status';

/** The silence before the first look, and that after which there are no more. A question nearly always prints something. */
export const LOOKS = { firstMs: 750, lastMs: 30_000 };

/** A program that reads the terminal sooner than this, as `cat` does, was started in order to be typed at. */
export const RAN_MS = 1500;

/** A terminal echoes a typed byte as at most this many, as it does for a backspace. */
const ECHO_BYTES_MAX = 3;

/**
 * How far the job has got since the last input.
 *
 *     started    nothing is known yet
 *     ran        it has been busy for RAN_MS
 *     waiting    it waits for input, and that is no question
 *     asked      it waits for input, and attention has been raised
 *     answered   something has been typed since it asked, so its next read is another question
 */
export const JobPhase = v.picklist(['started', 'ran', 'waiting', 'asked', 'answered']);
type JobPhase = v.InferOutput<typeof JobPhase>;

export interface WatchedSession {
  readonly activity: { inspect(): Promise<IdleState & { foreground: Foreground | undefined }> };
  readonly attention: { asking(quietMs: number): void; withdraw(kind: 'asking'): void };
  readonly status: SessionStatus;
  readonly shell: Shell;
  readonly model: TerminalModel;
  readonly ended: boolean;
  readonly frozen: boolean;
  readonly inputAt: number;
  readonly outputAt: number;
  cursorRow(): string;
}

export class JobWatch {
  private startedAt = performance.now();
  /** The output offset up to which the echo of the last input may reach. */
  private echoEnd = 0;
  private timer: NodeJS.Timeout | undefined;
  /** The timer is for a first look, so new output need not move it. */
  private soon = false;
  private disposed = false;

  constructor(
    private readonly session: WatchedSession,
    public phase: JobPhase = 'started',
  ) {}

  /** Call it after output. */
  lookSoon(): void {
    if (!this.soon) this.lookAfter(LOOKS.firstMs, { soon: true });
  }

  onInput(length: number): void {
    this.echoEnd = this.session.model.offset + length * ECHO_BYTES_MAX;
    this.phase = this.phase === 'asked' || this.phase === 'answered' ? 'answered' : 'started';
    this.startedAt = performance.now();
    this.lookSoon();
  }

  onPrompt(): void {
    this.phase = 'started';
    this.session.attention.withdraw('asking');
    this.session.status.apply({ type: 'prompt' });
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  /** Resolves with whether another look could find something else, even if the session stays quiet. */
  async look(): Promise<boolean> {
    const { session } = this;
    const { shell, model, status, attention } = session;
    // Marks announce the next command, and `ps` cannot show a read of the terminal.
    if ((shell.marks && shell.prompt.state.phase === 'prompt') || !(hasProc() || status.awaitsPrompt)) return false;
    const { lastActiveAt } = this;
    const { foreground, ...idle } = await session.activity.inspect();
    if (session.ended || session.frozen || this.disposed || this.lastActiveAt !== lastActiveAt) return true;
    const modes = { bracketedPaste: model.pasteMode, alternateScreen: model.state.alternate !== 0 };
    const state = jobStateOf({ foreground, shell: idle, ...modes, cursorRow: () => session.cursorRow() });
    if (state === 'prompt') this.onPrompt();
    else if (state === 'reading') this.onReading(idle.mechanism !== 'settle');
    else {
      attention.withdraw('asking');
      if (state === 'editing') this.phase = 'waiting';
      else if (performance.now() - this.startedAt >= RAN_MS) this.phase = 'ran';
    }
    return state === 'busy' && !status.isReporting;
  }

  private get lastActiveAt(): number {
    return Math.max(this.session.inputAt, this.session.outputAt);
  }

  /** `inShell`: the job is a command that was typed at a shell. */
  private onReading(inShell: boolean): void {
    const { session, phase } = this;
    if (phase === 'asked' || phase === 'waiting') return;
    const ran = phase === 'ran' || session.outputAt - this.startedAt >= RAN_MS;
    const halfTyped = session.shell.prompt.state.partial && session.model.offset <= this.echoEnd;
    const asksAtOnce = () => !halfTyped && (phase === 'answered' || (inShell && session.cursorRow() !== ''));
    const asks = !session.status.isReporting && (ran || asksAtOnce());
    // The rest of a half-typed answer is still an answer.
    if (asks || phase !== 'answered') this.phase = asks ? 'asked' : 'waiting';
    if (asks) session.attention.asking(performance.now() - this.lastActiveAt);
  }

  private lookAfter(ms: number, { soon }: { soon: boolean }): void {
    clearTimeout(this.timer);
    this.soon = soon;
    if (!this.disposed) this.timer = setTimeout(() => void this.onTimer(), ms).unref();
  }

  private async onTimer(): Promise<void> {
    const quietMs = performance.now() - this.lastActiveAt;
    if (this.session.frozen) return this.lookAfter(LOOKS.firstMs, { soon: true });
    if (quietMs < LOOKS.firstMs) return this.lookAfter(LOOKS.firstMs - quietMs, { soon: true });
    this.soon = false;
    const mayChange = await runInTurn(() => this.look()).catch(() => false);
    if (mayChange && !this.soon && quietMs < LOOKS.lastMs) this.lookAfter(quietMs, { soon: false });
  }
}
