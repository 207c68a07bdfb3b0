// A program on a real pty, driven as a person at a terminal would drive it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { signal } from '../../../machine/processes/processes';
import type { Site } from '../site';
import { Changes } from '../wait';
import { FakeDisplay } from './display';
import { TestPty } from './pty';
import { asPattern, OutputRecord } from './transcript';

export const PREFIX = '\x1c';

/** Every test shell's prompt, less the space after it. */
export const PROMPT = 'e2e%>';

export interface TermOptions {
  cols?: number;
  rows?: number;
  /** Keeps a `screen`. */
  screen?: boolean;
  /** Keeps a `screen`, and answers queries from it. Otherwise the terminal answers nothing. */
  answers?: boolean;
}

export class Term {
  /** Set once the program has exited and all of its output is in: 128 + n for a signal. */
  status: number | undefined;
  private readonly pty: TestPty;
  private readonly transcript = new OutputRecord();
  private readonly changes = new Changes();
  private readonly display: FakeDisplay | undefined;

  constructor(
    private readonly site: Site,
    argv: readonly string[],
    env: Record<string, string>,
    cwd: string,
    { cols = 80, rows = 24, screen, answers }: TermOptions = {},
  ) {
    if (screen || answers)
      this.display = new FakeDisplay({ cols, rows }, answers ? (text) => this.send(text) : undefined);
    const onData = (bytes: Buffer) => {
      this.transcript.add(bytes);
      this.display?.write(bytes);
      this.changes.notify();
    };
    const onExit = (status: number) => {
      this.status = status;
      this.changes.notify();
    };
    this.pty = new TestPty(argv, { env, cwd, cols, rows, onData, onExit });
    site.own(this.pid);
    site.defer(() => this.pty.close());
  }

  get pid(): number {
    return this.pty.pid;
  }

  /** Everything that the program has printed, read or not. */
  get output(): string {
    return this.transcript.text;
  }

  get screen(): FakeDisplay {
    if (!this.display) throw new Error('this terminal keeps no screen; start it with { screen: true }');
    return this.display;
  }

  send(keys: string | Uint8Array): void {
    this.pty.write(typeof keys === 'string' ? Buffer.from(keys) : keys);
  }

  /** Types a line and Enter. */
  type(line: string): void {
    this.send(`${line}\r`);
  }

  chord(key: string): void {
    this.send(PREFIX + key);
  }

  resize(cols: number, rows: number): void {
    this.display?.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  /** Reads raw output through the first match. Fails at once if the program exits without printing it. */
  async expect(pattern: string | RegExp, timeoutMs?: number): Promise<RegExpExecArray> {
    return (await this.find(pattern, timeoutMs)).match;
  }

  /** As `expect`, and returns all that was read. */
  async readThrough(pattern: string | RegExp, timeoutMs?: number): Promise<string> {
    return (await this.find(pattern, timeoutMs)).read;
  }

  /** Reads whatever has arrived, without waiting. */
  read(): string {
    return this.transcript.takeAll();
  }

  /** Runs a command in the POSIX shell at the other end. Its stdout and stderr go by a file, so they are exact. */
  async sh(command: string, timeoutMs?: number): Promise<{ status: number; output: string }> {
    const file = this.site.freshPath('sh');
    const tag = basename(file);
    this.type(`{ ${command}; } >${file} 2>&1; echo "${tag}:$?:"`);
    const [, status] = await this.expect(new RegExp(`${tag}:(\\d+):`), timeoutMs);
    return { status: Number(status), output: readFileSync(file, 'utf8').trim() };
  }

  /** The output of a command that must succeed. */
  async ok(command: string, timeoutMs?: number): Promise<string> {
    const { status, output } = await this.sh(command, timeoutMs);
    if (status !== 0) throw new Error(`\`${command}\` exited ${status}: ${output}`);
    return output;
  }

  /** A variable of the shell's environment, or undefined where it is unset. */
  async variable(name: string): Promise<string | undefined> {
    const { status, output } = await this.sh(`printenv ${name}`);
    return status === 0 ? output : undefined;
  }

  exited(timeoutMs?: number): Promise<number> {
    return this.changes.wait(
      () => this.status,
      () => `the program to exit; ${this.lastMessage()}`,
      timeoutMs,
    );
  }

  async detach(): Promise<void> {
    this.chord('d');
    const status = await this.exited();
    if (status !== 0) throw new Error(`a detach exited ${status}; ${this.lastMessage()}`);
  }

  kill(name: NodeJS.Signals = 'SIGKILL'): void {
    if (this.status === undefined) signal(this.pid, name);
  }

  /** Closes the terminal's window. The signal is sent too, because children of the test inherit the master. */
  hangUp(): void {
    this.pty.close();
    this.kill('SIGHUP');
  }

  /** Stops reading output, as a stalled terminal does. */
  pause(): void {
    this.pty.stream.pause();
  }

  resume(): void {
    this.pty.stream.resume();
  }

  /** The terminal's settings, as `stty -a` prints them. They can still be read after the program has exited. */
  settings(): string {
    return execFileSync('stty', ['-a', '-F', this.pty.device], { encoding: 'utf8' });
  }

  private find(pattern: string | RegExp, timeoutMs?: number) {
    const wanted = asPattern(pattern);
    const attempt = () => {
      const found = this.transcript.take(wanted);
      if (found || this.status === undefined) return found;
      throw new Error(`the program exited ${this.status} without printing ${wanted}; ${this.lastMessage()}`);
    };
    this.transcript.rewind();
    return this.changes.wait(attempt, () => `${wanted}; ${this.lastMessage()}`, timeoutMs);
  }

  private lastMessage(): string {
    return `its output ends ${JSON.stringify(this.output.slice(-600))}`;
  }
}
