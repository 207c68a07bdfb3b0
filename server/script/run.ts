// Runs one command in a session's shell: waits for an empty prompt, types it, and waits for its end.

import { readdirSync, rm } from 'node:fs';
import { join } from 'node:path';
import { writePrivate } from '../../machine/files';
import { randomId } from '../../machine/random';
import { Failure, failingWith, ignoringErrors } from '../../protocol/failure';
import type { Params, Result } from '../../protocol/requests';
import type { RUN } from '../../protocol/script';
import { plainTextSteps } from '../../terminal/tokens';
import type { Inspection } from '../session/activity';
import type { RunEnding, SavedRun, TypedLine } from '../session/saved-run';
import type { Session } from '../session/session';
import type { Dialect } from '../shell/startup';
import { runSteps } from '../time-slicer';
import { evalLine, fileLine } from './command-line';
import { markedLine, withStatusKept } from './marked-line';
import { endedFailure, nextChange, observe, type } from './observe';
import { RunOutput } from './run-output';

/** How long a shell may take to show a prompt. Start-up files that load version managers take several seconds. */
export const PROMPT_WAIT_MS = 30_000;

/** In a program that is no shell, how long output may go on before the session counts as busy. */
const QUIET_WAIT_MS = 3000;

/** An editor takes up to 500 ms to decide what an Escape meant, and readline loses its place if interrupted sooner. */
const ESCAPE_MS = 600;

/** A command's file outlives its request by this long, since a stopped shell may not have read it yet. */
const FILE_KEPT_MS = 60_000;

export type Outcome = Result<typeof RUN>;

export function busy({ name }: Session, why: string): Failure {
  return new Failure('busy', `session ${name} ${why}`, [
    'use ',
    ['muxa', 'wait', '--idle'],
    ', or ',
    ['muxa', 'keys'],
    ' to send C-c',
  ]);
}

/** Clears the line with Ctrl-C, which works in any editing mode, and ends a search or an unclosed quote too. */
async function awaitEmptyPrompt(session: Session, signal: AbortSignal): Promise<Inspection> {
  const { prompt } = session.shell;
  for (const began = performance.now(); !session.ended; await nextChange(session, signal)) {
    const seen = await session.activity.inspect();
    signal.throwIfAborted();
    if (seen.settled && seen.state === 'busy') throw busy(session, 'is running a command');
    const limitMs = seen.mechanism === 'settle' ? QUIET_WAIT_MS : PROMPT_WAIT_MS;
    if (performance.now() - began > limitMs) throw busy(session, 'shows no prompt');
    if (!seen.settled || session.model.backlog.asked) continue;
    if (!(seen.mechanism === 'marks' ? prompt.dirty : seen.dialect && prompt.state.partial)) return seen;
    if (performance.now() - prompt.typedAt > ESCAPE_MS) type(session, '\x03');
  }
  throw endedFailure(session);
}

const commandFilePrefix = (id: string) => `command-${id}-`;

/** Call it when the session has ended. The timer in `Run.close` is not enough, since an upgrade or a crash loses it. */
export function removeCommandFiles({ id, shell: { privateFolder = '' } }: Session): void {
  const names = ignoringErrors(() => readdirSync(privateFolder)) ?? [];
  for (const name of names) if (name.startsWith(commandFilePrefix(id))) rm(join(privateFolder, name), () => {});
}

/** Returns the line to type, and the file that it reads, if any. */
function lineFor(session: Session, command: string, dialect: Dialect): { line: string; file?: string } {
  const line = evalLine(command, dialect);
  if (line) return { line };
  return failingWith('spawn_failed', 'cannot store so long a command', 'run a shorter one', () => {
    if (!session.shell.privateFolder) throw new Error('the session has no private folder');
    const file = join(session.shell.privateFolder, `${commandFilePrefix(session.id)}${randomId(6)}`);
    writePrivate(file, `${command}\n`, { durable: false });
    return { line: fileLine(file, dialect), file };
  });
}

function typeMarked(session: Session, line: string, command: string): void {
  const { marks } = session.shell;
  // A space keeps the line out of fish's history, and out of atuin's. fish sees it only from outside the paste.
  if (marks?.space || marks?.dialect === 'fish') type(session, ' ');
  type(session, markedLine(line, command, marks), { paste: true, enter: true });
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
    if (progress) this.track(new RunOutput(progress, this.report));
    if (queried) this.queries--;
    this.report();
  }

  get over(): boolean {
    return this.progress?.state.ending !== undefined;
  }

  /** Types the command, unless that has been done, and waits for its end. It may be called again after an abort. */
  async finish(signal: AbortSignal): Promise<Outcome> {
    const progress = this.progress ?? (await this.enter(signal));
    while (!progress.state.ending) {
      await nextChange(this.session, signal);
      const seen = progress.state.ending ? undefined : await this.session.activity.inspect();
      signal.throwIfAborted();
      if (seen) progress.state.ending ??= this.endingWithoutMark(progress.state.typed, seen);
    }
    const { text, cutBytes } = progress.printed();
    const { exitCode, mechanism } = progress.state.ending;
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

  /** Tells the journal how far the run has got. The command is left out once it has been typed. */
  private readonly report = (): void => {
    const { request, file, progress } = this;
    if (request.token === undefined) return;
    const command = progress ? '' : request.command;
    this.session.events.emit('run', { ...request, command, file, progress: progress?.position() });
  };

  /** Whether the command has sent a query to the terminal. */
  private get queried(): boolean {
    return this.progress !== undefined && this.session.model.queries > this.queries;
  }

  private async enter(signal: AbortSignal): Promise<RunOutput> {
    const { session, request } = this;
    const { mechanism, dialect } = await awaitEmptyPrompt(session, signal);
    const marked = mechanism === 'marks';
    const command = marked ? withStatusKept(request.command, session.shell.marks) : request.command;
    const { line, file } = dialect ? lineFor(session, command, dialect) : { line: command };
    const prompt = marked ? '' : session.cursorRow();
    const typed = { line, marked, prompt, editing: session.model.pasteMode };
    const progress = new RunOutput({ typed, from: session.log.end, begun: false }, this.report);
    this.file = file;
    this.track(progress);
    this.report();
    if (marked) typeMarked(session, line, command);
    else type(session, line, { paste: true, enter: true });
    return progress;
  }

  private track(progress: RunOutput): void {
    this.progress = progress;
    this.queries = this.session.model.queries;
    this.stopObserving = observe(this.session, progress);
  }

  private endingWithoutMark(typed: TypedLine, { state, settled, mechanism }: Inspection): RunEnding | undefined {
    const { session } = this;
    if (state !== 'idle' || !settled) return undefined;
    if (!typed.marked || mechanism !== 'marks') {
      return { exitCode: null, mechanism: mechanism === 'marks' ? 'pgid' : mechanism, trailer: 'prompt' };
    }
    if (session.shell.prompt.untouched) return undefined;
    throw busy(session, 'was typed into before it had read the command');
  }
}
