// Waits for a pattern: on the screen, which shows what a full-screen program drew, and in output that scrolls past it.
import { Failure, hasTrait } from '../../protocol/failure';
import type { Result } from '../../protocol/requests';
import { CAPTURE, MARK_IN, MARK_OUT } from '../../protocol/script';
import { Condition, pause } from '../../protocol/wait';
import type { Match } from './api';
import type { DaemonClient } from './daemon';
import { matcher } from './matcher';
import { tail } from './tail';

/** Earlier output that is matched together with the new, for a pattern that spans lines. */
export const OVERLAP = 16 * 1024;

/** Output that waits while a slow pattern is being matched. Past this, the oldest is dropped without being matched. */
const UNMATCHED_MAX = 16 * 1024 * 1024;

/** The screen is fetched at most this often, since each time costs the daemon some drawing. */
const CAPTURE_INTERVAL_MS = 40;

/** The marks that `run` types around a command are not output, so no pattern should match them. */
const RUN_WORDS = new RegExp(`${MARK_IN}[^;\\n]*; eval |; ${MARK_OUT}( && :)?`, 'g');

/** Wrapped rows are one line again, and a prompt keeps the spaces before its cursor. */
function screenText({ lines, wrapped, cursor }: Result<typeof CAPTURE>): string {
  const continuing = new Set(wrapped);
  const rows = lines.map((line, row) => (row === cursor.y ? line.padEnd(cursor.x) : line));
  return rows.map((line, row) => (row === 0 || continuing.has(row) ? line : `\n${line}`)).join('');
}

/** The last `length` characters at most, from the start of a line where there is one. */
function lastLines(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = text.slice(-length);
  return end.slice(end.indexOf('\n') + 1);
}

/** A session's output since the wait began. */
class OutputBuffer {
  text = '';
  changed = true;
  over = false;
  private readonly progress = new Condition();

  async read(events: ReturnType<typeof tail>): Promise<void> {
    try {
      for await (const event of events) {
        if (event.type === 'output') this.text += event.text;
        if (event.type === 'skipped') {
          // No match may span the gap, so the output before it is matched first, and then dropped.
          await this.progress.until(() => !this.changed);
          this.text = '';
        }
        if (this.text.length > 2 * UNMATCHED_MAX) this.text = lastLines(this.text, UNMATCHED_MAX);
        this.changed = true;
        this.progress.notify();
      }
    } finally {
      this.over = true;
      this.progress.notify();
    }
  }

  take(): string {
    const { text } = this;
    this.text = lastLines(text, OVERLAP);
    this.changed = false;
    this.progress.notify();
    return text;
  }

  async change(): Promise<void> {
    await pause(CAPTURE_INTERVAL_MS);
    await this.progress.until(() => this.changed || this.over);
  }
}

export async function waitFor(
  daemon: DaemonClient,
  session: string,
  pattern: string | RegExp,
  signal: AbortSignal,
): Promise<Match> {
  const findIn = matcher(pattern);
  const find = (text: string) => findIn(text.replace(RUN_WORDS, ''), signal);
  const events = tail(daemon, session, { signal, readsAll: false });
  const { value: first } = await events.next();
  const id = first?.type === 'attached' ? first.id : session;
  const stream = new OutputBuffer();
  const reading = stream.read(events);
  reading.catch(() => {});
  const onScreen = async () => {
    try {
      return await find(screenText(await daemon.ask(CAPTURE, { session: id }, { signal })));
    } catch (error) {
      // The session has just ended, and its last output is still to be matched.
      if (!hasTrait(error, 'sessionGone') && !hasTrait(error, 'noDaemon')) throw error;
    }
  };
  for (; ; await stream.change()) {
    const { over } = stream;
    const text = stream.take();
    const [match, ...groups] = (text && (await find(text))) || (!over && (await onScreen())) || [];
    if (match !== undefined) return { mechanism: 'pattern', match, groups: groups.map((group) => group ?? null) };
    if (over) break;
  }
  await reading;
  throw new Failure('no_such_session', `session ${session} ended before the pattern matched`, 'see `muxa wait --exit`');
}
