// A process on a pty, over node-pty's native half: its JavaScript wrapper loses the end of a short program's output.
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import * as nodePty from 'node-pty';
import { codeOf } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';

interface Native {
  fork(...settings: unknown[]): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, width: number, height: number): void;
}
const { native } = nodePty as unknown as { native: Native };

export interface PtyOptions extends Size {
  env: Record<string, string>;
  cwd: string;
  onData(bytes: Buffer): void;
  /** After the last data. The status is 128 + n for a signal. */
  onExit(status: number): void;
}

export class TestPty {
  readonly pid: number;
  readonly device: string;
  readonly stream: ReadStream;
  private readonly master: number;
  /** Held open, so that the pty keeps its output and its settings after the program has gone. */
  private readonly slave: number;
  private readonly unsent: Uint8Array[] = [];
  private closed = false;

  constructor([file, ...args]: readonly string[], { env, cwd, cols, rows, onData, onExit }: PtyOptions) {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const exited = (code: number, signal: number) => {
      if (!this.closed) this.drain(onData);
      onExit(signal ? 128 + signal : code);
    };
    const child = native.fork(file, args, variables, cwd, cols, rows, -1, -1, true, '', exited);
    this.pid = child.pid;
    this.device = child.pty;
    this.master = child.fd;
    this.slave = openSync(child.pty, constants.O_RDWR | constants.O_NOCTTY);
    this.stream = new ReadStream(child.fd);
    this.stream.on('data', onData).on('error', () => this.close());
  }

  write(bytes: Uint8Array): void {
    if (this.unsent.push(bytes) === 1) this.flush();
  }

  resize(cols: number, rows: number): void {
    if (!this.closed) native.resize(this.master, cols, rows, 0, 0);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.stream.destroy();
    closeSync(this.slave);
  }

  private flush(): void {
    for (let bytes = this.unsent[0]; bytes && !this.closed; bytes = this.unsent[0]) {
      try {
        const written = writeSync(this.master, bytes);
        if (written < bytes.length) this.unsent[0] = bytes.subarray(written);
        else this.unsent.shift();
      } catch (error) {
        if (codeOf(error) === 'EAGAIN') setTimeout(() => this.flush(), 1);
        return;
      }
    }
  }

  private drain(onData: (bytes: Buffer) => void): void {
    while (this.stream.read() !== null);
    for (;;) {
      const buffer = Buffer.allocUnsafe(65536);
      let count: number;
      try {
        count = readSync(this.master, buffer);
      } catch {
        return;
      }
      if (count === 0) return;
      onData(buffer.subarray(0, count));
    }
  }
}
