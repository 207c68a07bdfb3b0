// Runs one command in a session's shell: waits for an empty prompt, types it, and waits for its end.
import { rm } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { writePrivate } from '../../machine/files';
import { randomId } from '../../machine/random';
import { Failure, failingWith } from '../../protocol/failure';
import type { Params, Result } from '../../protocol/requests';
import { MARK_IN, MARK_OUT, type RUN } from '../../protocol/script';
import { plainTextSteps } from '../../terminal/tokens';
import type { Session } from '../session/session';
import type { Dialect } from '../shell/startup';
import { runSteps } from '../time-slicer';
import { evalLine, fileLine } from './command-line';
import { cursorRow, endedFailure, inspectShell, nextChange, observe, type ShellState, type } from './observe';
import { RunOutput, SavedRunOutput } from './run-output';

/** How long a shell may take to show a prompt. Start-up files that load version managers take several seconds. */
export const PROMPT_WAIT_MS = 30_000;

/** Without marks, how long output may go on before the session counts as busy. */
const QUIET_WAIT_MS = 3000;

/** An editor takes up to 500 ms to decide what an Escape meant, and readline loses its place if interrupted sooner. */
const ESCAPE_MS = 600;

/** A command's file outlives its request by this long, since a stopped shell may not have read it yet. */
const FILE_KEPT_MS = 60_000;

export type Outcome = Result<typeof RUN>;

export const SavedRun = v.object({
  token: v.optional(v.string()),
  command: v.string(),
  ansi: v.boolean(),
  /** The rest is there once the command has been typed. */
  progress: v.optional(SavedRunOutput),
  file: v.optional(v.string()),
  queried: v.optional(v.boolean()),
});
export type SavedRun = v.InferOutput<typeof SavedRun>;

export function busy({ name }: Session, why: string): Failure {
  return new Failure('busy', `session ${name} ${why}`, 'use `muxa wait --idle`, or `muxa keys` to send C-c');
}

/** Ctrl-C empties the line whatever the editor's mode, and ends a search or an unclosed quote too. */
async function awaitEmptyPrompt(session: Session, signal: AbortSignal): Promise<ShellState> {
  const { prompt } = session.shell;
  for (const began = performance.now(); !session.ended; await nextChange(session, signal)) {
    const seen = await inspectShell(session);
    signal.throwIfAborted();
    if (seen.state === 'busy') throw busy(session, 'is running a command');
    const limitMs = seen.mechanism === 'settle' ? QUIET_WAIT_MS : PROMPT_WAIT_MS;
    if (performance.now() - began > limitMs) throw busy(session, 'shows no prompt');
    if (seen.state !== 'idle' || session.model.backlog.asked) continue;
    if (!(seen.mechanism === 'marks' ? prompt.dirty : seen.dialect && prompt.state.partial)) return seen;
    if (performance.now() - prompt.typedAt > ESCAPE_MS) type(session, '\x03');
  }
  throw endedFailure(session);
}

/** Returns the line to type, and the file that it reads, if any. */
function lineFor(session: Session, command: string, dialect: Dialect): { line: string; file?: string } {
  const line = evalLine(command, dialect);
  if (line) return { line };
  return failingWith('spawn_failed', 'cannot store so long a command', 'run a shorter one', () => {
    if (!session.shell.privateFolder) throw new Error('the session has no private folder');
    const file = join(session.shell.privateFolder, `command-${randomId(6)}`);
    writePrivate(file, `${command}\n`, { durable: false });
    return { line: fileLine(file, dialect), file };
  });
}

function typeMarked(session: Session, line: string): void {
  // A space keeps the line out of fish's history, but only from outside the paste. bash and zsh have a hook for that.
  if (session.shell.marks?.dialect === 'fish') type(session, ' ');
  type(session, `${MARK_IN}; ${line}; ${MARK_OUT}`, { paste: true, enter: true });
  session.shell.prompt.onRun();
}

export class Run {
  readonly request: Omit<Params<typeof RUN>, 'session'>;
  private progress: RunOutput | undefined;
  private file: string | undefined;
  private stopObserving = () => {};
  /** The session's count of queries when the command was typed. */
  private queries = 0;

  constructor(
    readonly session: Session,
    { progress, file, queried, ...request }: SavedRun,
  ) {
    this.request = request;
    this.file = file;
    if (progress) this.track(RunOutput.restore(progress));
    if (queried) this.queries--;
  }

  get over(): boolean {
    return this.progress?.ending !== undefined;
  }

  /** Types the command, unless that has been done, and waits for its end. It may be called again after an abort. */
  async finish(signal: AbortSignal): Promise<Outcome> {
    const progress = this.progress ?? (await this.enter(signal));
    while (!progress.ending) {
      await nextChange(this.session, signal);
      const state = progress.ending ? undefined : await inspectShell(this.session);
      signal.throwIfAborted();
      if (state) progress.ending ??= this.endingWithoutMark(progress, state);
    }
    const { text, cutBytes } = progress.printed();
    const { exitCode, mechanism } = progress.ending;
    return { output: await runSteps(plainTextSteps(text, this.request), signal), exitCode, mechanism, cutBytes };
  }

  save(): SavedRun {
    return { ...this.request, progress: this.progress?.save(), file: this.file, queried: this.queried };
  }

  close({ abandoned }: { abandoned: boolean }): void {
    const { file } = this;
    this.stopObserving();
    if (this.queried) this.session.shell.prompt.onQuery();
    if (file) setTimeout(() => rm(file, { force: true }, () => {}), abandoned ? FILE_KEPT_MS : 0).unref();
  }

  /** The command has asked the terminal something. */
  private get queried(): boolean {
    return this.progress !== undefined && this.session.model.queries > this.queries;
  }

  private async enter(signal: AbortSignal): Promise<RunOutput> {
    const { session, request } = this;
    const { mechanism, dialect } = await awaitEmptyPrompt(session, signal);
    const { line, file } = dialect ? lineFor(session, request.command, dialect) : { line: request.command };
    const marked = mechanism === 'marks';
    const prompt = marked ? '' : cursorRow(session);
    const progress = new RunOutput({ line, marked, prompt, editing: session.model.pasteMode });
    this.file = file;
    this.track(progress);
    if (marked) typeMarked(session, line);
    else type(session, line, { paste: true, enter: true });
    return progress;
  }

  private track(progress: RunOutput): void {
    this.progress = progress;
    this.queries = this.session.model.queries;
    this.stopObserving = observe(this.session, progress);
  }

  private endingWithoutMark({ typed }: RunOutput, { state, mechanism }: ShellState): RunOutput['ending'] {
    const { session } = this;
    if (state !== 'idle') return undefined;
    if (!typed.marked || mechanism !== 'marks') {
      return { exitCode: null, mechanism: mechanism === 'marks' ? 'pgid' : mechanism, trailer: 'prompt' };
    }
    if (session.shell.prompt.untouched) return undefined;
    throw busy(session, 'was typed into before it had read the command');
  }
}
