// What a terminal would show for a program's output, by way of xterm.js.
import { Terminal } from '@xterm/headless';
import type { Size } from '../../../protocol/fields';
import { Changes } from '../wait';
import { asPattern } from './transcript';

const SCROLLBACK = 50_000;

/** The replies to OSC 10 and 11, which the headless build leaves to a renderer. */
export const DISPLAY_COLOURS = { 10: 'rgb:eeee/dddd/cccc', 11: 'rgb:1111/2222/3333' };

export class FakeDisplay {
  /** For cells, modes and handlers. Call `settled` first. */
  readonly xterm: Terminal;
  title = '';
  private readonly changes = new Changes();

  /** With `answer`, queries get the replies of a real terminal. */
  constructor(size: Size, answer?: (reply: string) => void) {
    this.xterm = new Terminal({ ...size, scrollback: SCROLLBACK, allowProposedApi: true, logLevel: 'off' });
    this.xterm.onTitleChange((title) => {
      this.title = title;
    });
    if (!answer) return;
    this.xterm.onData(answer);
    for (const [code, colour] of Object.entries(DISPLAY_COLOURS)) {
      this.xterm.parser.registerOscHandler(Number(code), (data) => {
        if (data === '?') answer(`\x1b]${code};${colour}\x1b\\`);
        return data === '?';
      });
    }
  }

  write(bytes: Uint8Array): void {
    this.xterm.write(bytes, () => this.changes.notify());
  }

  /** Waits its turn, since xterm's own resize overtakes queued writes. */
  resize(cols: number, rows: number): void {
    this.xterm.write('', () => this.xterm.resize(cols, rows));
  }

  /** Resolves once everything written so far has been drawn. */
  settled(): Promise<void> {
    return new Promise((resolve) => this.xterm.write('', resolve));
  }

  /** The rows in view, without trailing blanks. */
  lines(): string[] {
    return this.rows('active', this.xterm.buffer.active.baseY, this.xterm.rows);
  }

  text(): string {
    return this.lines().join('\n').trimEnd();
  }

  /** The rows that have scrolled off the top. */
  scrollback(): string[] {
    return this.rows('normal', 0, this.xterm.buffer.normal.baseY);
  }

  get cursor(): { x: number; y: number } {
    return { x: this.xterm.buffer.active.cursorX, y: this.xterm.buffer.active.cursorY };
  }

  /** Waits until the screen shows the pattern. */
  waitFor(pattern: string | RegExp, timeoutMs?: number): Promise<RegExpExecArray> {
    const wanted = asPattern(pattern);
    return this.changes.wait(() => wanted.exec(this.text()) ?? undefined, this.describe(wanted), timeoutMs);
  }

  async waitUntil(condition: () => boolean, timeoutMs?: number): Promise<void> {
    await this.changes.wait(() => condition() || undefined, this.describe(condition), timeoutMs);
  }

  private describe(wanted: unknown): () => string {
    return () => `${wanted} on this screen:\n${this.text()}`;
  }

  private rows(buffer: 'active' | 'normal', first: number, count: number): string[] {
    const row = (index: number) => this.xterm.buffer[buffer].getLine(first + index)?.translateToString() ?? '';
    return Array.from({ length: count }, (_, index) => row(index).trimEnd());
  }
}
