// The stderr of ssh and the login: kept for a failure's cause, and shown when a dial is slow.
import { stripControls } from '../../protocol/text';
import { plainText } from '../../terminal/tokens';

/** Lines kept. ssh's longest complaint, about a changed host key, has about fifteen. */
const LINES_MAX = 100;

/** Characters kept of one line. That is enough for a sign-in URL. */
const LINE_MAX = 4096;

export class SshStderr {
  private readonly complete: string[] = [];
  private partial = '';
  private unshown = 0;

  add(text: string): void {
    const lines = (this.partial + text).split('\n').map((line) => line.slice(-LINE_MAX));
    this.partial = lines.pop() ?? '';
    for (const line of lines) this.keep(line);
  }

  /** The last lines, with an unfinished one too. They have no control characters. */
  get lines(): string[] {
    return [...this.complete, clean(this.partial)].filter(Boolean);
  }

  /** The finished lines that no earlier call returned. */
  takeUnshown(): string[] {
    const lines = this.complete.slice(Math.max(0, this.complete.length - this.unshown));
    this.unshown = 0;
    return lines;
  }

  private keep(line: string): void {
    const text = clean(line);
    if (!text) return;
    this.unshown++;
    if (this.complete.push(text) > LINES_MAX) this.complete.shift();
  }
}

/** Escape sequences are removed whole, so that their parameters are not left behind as text. */
function clean(line: string): string {
  return stripControls(plainText(line)).trim();
}
