// A terminal that costs almost nothing: it reads a program's output only to find a marker in it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Machine, PROMPT } from '../e2e/rig';
import { TestPty } from '../e2e/rig/terminal/pty';
import type { Size } from '../protocol/fields';

export const SIZE = { cols: 120, rows: 40 };

const PATIENCE_MS = 120_000;

export interface ProbeOptions {
  env?: Record<string, string>;
  size?: Size;
}

export class Probe {
  private readonly pty: TestPty;
  private wanted: { marker: Buffer; found(): void } | undefined;
  private tail: Buffer = Buffer.alloc(0);
  private heardAt = 0;
  /** Gets all output, for a scenario that looks for more than a marker. */
  onOutput: ((bytes: Buffer) => void) | undefined;
  private serial = 1000;

  constructor(machine: Machine, argv: string[], { env, size = SIZE }: ProbeOptions = {}) {
    const { site } = machine;
    const onData = (bytes: Buffer) => this.read(bytes);
    this.pty = new TestPty(argv, { env: { ...machine.env, ...env }, cwd: site.dir, ...size, onData, onExit: () => {} });
    site.own(this.pid);
    site.defer(() => this.pty.close());
  }

  /** Resolves at a prompt, once the terminal has gone quiet. */
  static async shell(machine: Machine, argv: string[], options?: ProbeOptions): Promise<Probe> {
    const probe = new Probe(machine, argv, options);
    await probe.see(PROMPT);
    await probe.settle();
    return probe;
  }

  get pid(): number {
    return this.pty.pid;
  }

  send(keys: string): void {
    this.pty.write(Buffer.from(keys));
  }

  resize(size: Size): void {
    this.pty.resize(size.cols, size.rows);
  }

  /** Resolves when the marker is next printed. */
  see(marker: string): Promise<void> {
    this.tail = Buffer.alloc(0);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`never saw ${JSON.stringify(marker)}`)), PATIENCE_MS);
      this.wanted = { marker: Buffer.from(marker), found: () => resolve(clearTimeout(timer)) };
    });
  }

  ask(keys: string, marker: string): Promise<void> {
    const seen = this.see(marker);
    this.send(keys);
    return seen;
  }

  /** Runs a command in the shell. The shell computes the end marker, so that the command's echo does not contain it. */
  run(command: string): Promise<void> {
    const serial = this.serial++;
    return this.ask(`${command}; echo done-$((${serial}+1))\r`, `done-${serial + 1}`);
  }

  /** One keystroke, to its echo. */
  echo(): Promise<void> {
    return this.ask('@', '@');
  }

  async settle(quietMs = 300): Promise<void> {
    do await sleep(quietMs);
    while (performance.now() - this.heardAt < quietMs);
  }

  private read(bytes: Buffer): void {
    this.heardAt = performance.now();
    this.onOutput?.(bytes);
    const { wanted } = this;
    if (!wanted) return;
    const { marker } = wanted;
    const seam = Buffer.concat([this.tail, bytes.subarray(0, marker.length)]);
    this.tail = (bytes.length > marker.length ? bytes : seam).subarray(-marker.length);
    if (!seam.includes(marker) && !bytes.includes(marker)) return;
    this.wanted = undefined;
    wanted.found();
  }
}
