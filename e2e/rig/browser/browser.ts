// muxweb and its page, in a real Chromium, driven as a person would drive them.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import type { Machine, StartOptions } from '../machine';
import { need } from '../need';
import { PROMPT } from '../terminal/term';
import { PATIENCE_MS, until } from '../wait';

/** Chromium is heavy, so start one and share it. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: need('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}

export class WebHub {
  stdout = '';
  stderr = '';
  url = '';
  port = 0;
  token = '';

  private constructor(readonly process: ChildProcessWithoutNullStreams) {
    for (const stream of ['stdout', 'stderr'] as const) {
      process[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
      });
    }
  }

  static async start(machine: Machine, args: readonly string[] = [], options?: StartOptions): Promise<WebHub> {
    const hub = new WebHub(machine.start(['muxweb', ...args], options));
    await until(
      () => hub.stdout.includes('\n'),
      () => `muxweb's URL; it said: ${hub.stderr}`,
    );
    const { href, port, hash } = new URL(hub.stdout);
    return Object.assign(hub, { url: href, port: Number(port), token: hash.slice(1) });
  }

  /** The URL as it is opened through a relay or a forwarded port. */
  urlAt(port: number): string {
    return `http://localhost:${port}/#${this.token}`;
  }
}

export class WebPage {
  /** Uncaught errors, and breaches of the content security policy. */
  readonly problems: string[] = [];

  private constructor(readonly page: Page) {
    page.on('pageerror', (error) => this.problems.push(error.message));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && this.problems.push(line.text()));
  }

  /** A blank tab in a profile of its own, which closes with the machine's world. */
  static async blank(browser: Browser, machine: Machine, options: BrowserContextOptions = {}): Promise<WebPage> {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const context = await browser.newContext({ viewport: { width: 1100, height: 640 }, permissions, ...options });
    machine.site.defer(() => context.close());
    context.setDefaultTimeout(PATIENCE_MS);
    return new WebPage(await context.newPage());
  }

  /** A session's entry in the list. */
  entry(name: string): Locator {
    return this.page.getByRole('navigation').getByRole('button', { name, exact: true });
  }

  tile(name: string): Locator {
    return this.page.getByRole('region', { name: 'Wall' }).getByRole('button', { name, exact: true });
  }

  button(name: string): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  /** Waits until the banner says this. */
  async banner(text: string | RegExp): Promise<void> {
    await this.page.locator('#banner').getByText(text).waitFor();
  }

  heading(name: string): Locator {
    return this.page.getByRole('heading', { name, exact: true, level: 1 });
  }

  /** Where the terminal's row with this text is, once there is one. */
  rowBox(text: string) {
    // A repaint replaces a row's elements, and one that has been replaced has no box.
    return until(() => this.page.locator('.xterm-rows > div', { hasText: text }).first().boundingBox());
  }

  /** Whether all of that row's height can be seen, and nothing lies over its start. */
  async isInSight(text: string): Promise<boolean> {
    const { x, y, height } = await this.rowBox(text);
    const showsTerminal = (top: number) => `document.elementFromPoint(${x + 5}, ${top})?.closest('#terminal')`;
    return this.page.evaluate(`Boolean(${showsTerminal(y + 1)} && ${showsTerminal(y + height - 1)})`);
  }

  /** Drags along that row, between two distances from its left edge. */
  async drag(text: string, from: number, to: number): Promise<void> {
    const { x, y, height } = await this.rowBox(text);
    await this.page.mouse.move(x + from, y + height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(x + to, y + height / 2, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Presses the keys for a copy, and returns what that put on the clipboard. */
  async copy(): Promise<string> {
    await this.page.evaluate('navigator.clipboard.writeText("")');
    await this.page.keyboard.press('Control+Shift+C');
    return until(() => this.clipboard(), 'the copy');
  }

  /** Opens a session to work in, and waits for its prompt. */
  async work(name: string): Promise<void> {
    await this.tile(name).click();
    await this.expect(PROMPT);
  }

  /** Types a line and Enter. */
  async type(line: string): Promise<void> {
    await this.page.keyboard.insertText(line);
    await this.page.keyboard.press('Enter');
  }

  async chord(key: string): Promise<void> {
    await this.page.keyboard.press('Control+\\');
    await this.page.keyboard.press(key);
  }

  /** The terminal's rows in view. Without a GPU, the page draws them as DOM text. */
  async screen(): Promise<string> {
    const rows = await this.page.locator('.xterm-rows > div').allTextContents();
    return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd()).join('\n');
  }

  /** Waits until the terminal shows this. */
  async expect(wanted: string | RegExp): Promise<void> {
    let shown = '';
    const matches = async () => {
      shown = await this.screen();
      return typeof wanted === 'string' ? shown.includes(wanted) : wanted.test(shown);
    };
    await until(matches, () => `${wanted} in the page's terminal, which shows:\n${shown}`);
  }

  /** The scrollback and the screen, by way of the clipboard. */
  async everything(): Promise<string> {
    await this.chord('a');
    return this.copy();
  }

  clipboard(): Promise<string> {
    return this.page.evaluate('navigator.clipboard.readText()');
  }
}
