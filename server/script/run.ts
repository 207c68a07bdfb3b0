// Runs one command in a session's shell: waits for an empty prompt, types it, and sees it to its end.
import { rm } from 'node:fs';
import { join } from 'node:path';
import { writePrivate } from '../../machine/files';
import { randomWord } from '../../machine/random';
import { Failure, messageOf } from '../../protocol/failure';
import { plainText } from '../../protocol/plain-text';
import type { Params, Result } from '../../protocol/requests';
import { MARK_IN, MARK_OUT, type RUN } from '../../protocol/script';
import type { Session } from '../session/session';
import type { Dialect } from '../shell/dialect';
import type { Mark } from '../shell/marks';
import { evalLine, fileLine } from './command-line';
import { cursorRow, endedFailure, follow, type Look, look, nextChange } from './observe';
import { Transcript, withoutEcho, withoutFiller, withoutPrompt, withoutTrace } from './transcript';
import { type } from './typing';

/** How long a shell may take to show a prompt. Start-up files that load version managers take several seconds. */
const PROMPT_WAIT_MS = 30_000;

/** Without marks, how long output may go on before the session counts as busy. */
const QUIET_WAIT_MS = 3000;

/** An editor takes up to 500 ms to decide what an Escape meant, and readline loses its place if interrupted sooner. */
const ESCAPE_MS = 600;

/** A command's file outlives its request by this long, since a stopped shell may not have read it yet. */
const FILE_KEPT_MS = 60_000;

type Outcome = Result<typeof RUN>;
type Ending = Pick<Outcome, 'exitCode' | 'mechanism'>;

const claimed = new WeakSet<Session>();

function busy({ name }: Session, why: string): Failure {
  return new Failure('busy', `session ${name} ${why}; use \`muxa wait --idle\`, or \`muxa keys\` to send C-c`);
}

/** Ctrl-C empties the line whatever the editor's mode, and ends a search or an unclosed quote too. */
async function emptyPrompt(session: Session, signal: AbortSignal): Promise<Look> {
  const { prompt } = session.shell;
  for (const began = performance.now(); !session.ended; await nextChange(session, signal)) {
    const seen = look(session);
    if (seen.state === 'busy') throw busy(session, 'is running a command');
    const patience = seen.mechanism === 'settle' ? QUIET_WAIT_MS : PROMPT_WAIT_MS;
    if (performance.now() - began > patience) throw busy(session, 'shows no prompt');
    if (seen.state !== 'idle' || session.model.asked) continue;
    if (!(seen.mechanism === 'marks' ? prompt.dirty : seen.dialect && prompt.state.partial)) return seen;
    if (performance.now() - prompt.typedAt > ESCAPE_MS) type(session, '\x03');
  }
  throw endedFailure(session);
}

/** Returns the line to type, and the file that it reads, if any. */
function lineFor(session: Session, command: string, dialect: Dialect): { line: string; file?: string } {
  const line = evalLine(command, dialect);
  if (line) return { line };
  try {
    if (!session.shell.privateFolder) throw new Error('the session has no private folder');
    const file = join(session.shell.privateFolder, `command-${randomWord(6)}`);
    writePrivate(file, `${command}\n`, { durable: false });
    return { line: fileLine(file, dialect), file };
  } catch (error) {
    throw new Failure('spawn_failed', `cannot store so long a command (${messageOf(error)}); run a shorter one`);
  }
}

/** A command from when it is typed until it is over. */
class Progress {
  transcript = new Transcript();
  /** A mark has shown where the output begins, so the transcript has no echo in it. */
  begun = false;
  ending: (Ending & { trim?(printed: string): string }) | undefined;

  output(bytes: Uint8Array): void {
    if (!this.ending) this.transcript.push(bytes);
  }

  mark({ kind, status }: Mark): void {
    if (this.ending) return;
    if (kind === 'start' || kind === 'in') {
      this.transcript = new Transcript();
      this.begun = true;
    } else if (this.begun) {
      // Ctrl-C skips the rest of the line, and then the prompt's mark is the first to come.
      this.ending = { exitCode: status, mechanism: 'marks', trim: kind === 'prompt' ? withoutFiller : withoutTrace };
    }
  }

  exit(status: number | null): void {
    this.ending ??= { exitCode: status, mechanism: 'exit' };
  }
}

function typeMarked(session: Session, line: string): void {
  // A space keeps the line out of fish's history, but only from outside the paste. bash and zsh have a hook for that.
  if (session.shell.marks?.dialect === 'fish') type(session, ' ');
  type(session, `${MARK_IN}; ${line}; ${MARK_OUT}`, { paste: true, enter: true });
  session.shell.prompt.onRun();
}

async function enter(session: Session, line: string, marked: boolean, signal: AbortSignal) {
  const prompt = marked ? '' : cursorRow(session);
  const { pasteMode: editing, queries } = session.model;
  const progress = new Progress();
  const stop = follow(session, progress);
  try {
    if (marked) typeMarked(session, line);
    else type(session, line, { paste: true, enter: true });
    for (await nextChange(session, signal); !progress.ending; await nextChange(session, signal)) {
      const { state, mechanism } = look(session);
      if (state !== 'idle') continue;
      if (marked && mechanism === 'marks') {
        if (session.shell.prompt.untouched) continue;
        throw busy(session, 'was typed into before it had read the command');
      }
      const trim = (printed: string) => withoutPrompt(printed, prompt);
      progress.ending = { exitCode: null, mechanism: mechanism === 'marks' ? 'pgid' : mechanism, trim };
      break;
    }
  } finally {
    stop();
    if (session.model.queries > queries) session.shell.prompt.onQuery();
  }
  const { transcript, begun, ending } = progress;
  const { trim = (printed: string) => printed, ...end } = ending;
  const whole = transcript.text();
  const printed = begun || transcript.cutBytes > 0 ? whole : withoutEcho(whole, line, editing);
  return { ...end, printed: trim(printed), cutBytes: transcript.cutBytes };
}

export async function run(session: Session, params: Params<typeof RUN>, signal: AbortSignal): Promise<Outcome> {
  if (claimed.has(session)) throw busy(session, 'is in another run');
  claimed.add(session);
  let file: string | undefined;
  try {
    const { mechanism, dialect } = await emptyPrompt(session, signal);
    const typed = dialect ? lineFor(session, params.command, dialect) : { line: params.command };
    file = typed.file;
    const { printed, ...outcome } = await enter(session, typed.line, mechanism === 'marks', signal);
    return { output: plainText(printed, params), ...outcome };
  } finally {
    claimed.delete(session);
    if (file) removeLater(file, signal.aborted ? FILE_KEPT_MS : 0);
  }
}

function removeLater(file: string, ms: number): void {
  setTimeout(() => rm(file, { force: true }, () => {}), ms).unref();
}
