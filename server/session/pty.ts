// A program on a pty. The one file that uses node-pty, and only its native part: the JavaScript wrapper loses the
// tail of a short-lived program's output, and spins when a write would block.

import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ReadStream } from 'node:tty';
import { concat } from '../../protocol/bytes';
import { codeOf, ignoringErrors } from '../../protocol/failure';
import type { Size } from '../../protocol/fields';
import { FloodBuffer, READ_MAX } from './output/flood-buffer';

interface NativePty {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helperPath: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

const loader = require.resolve('node-pty/lib/utils.js');
const { dir, module: native }: { dir: string; module: NativePty } = require(loader).loadNativeModule('pty');

/** A write that would block is tried again after a delay that doubles up to this. */
const RETRY_MAX_MS = 50;

/** The most that is read after a program has ended. The kernel holds less, so only a surviving child gets there. */
const DRAIN_MAX = 1024 * 1024;

/** A read of this much is part of a flood. Linux gives at most 4095 bytes a read. */
const FLOOD_READ = 1024;

/** A batch takes a millisecond or two to read. It ends in time for the last read to fit one frame with it. */
const BATCH_MAX = 56 * 1024;

/** A terminal that has nothing queued takes this much input in one write, unless it is nearly full. */
const ONE_WRITE_MAX = 1024;

const PIXELS_MAX = 0xffff;

/** Every pty reads into this, so a flood allocates nothing. */
const scratch = new Uint8Array(READ_MAX);

export interface Program {
  file: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/** A pty's master, and the program that was started on it. */
export interface PtyHandle {
  fd: number;
  pid: number;
  tty: string;
}

/** `onExit` gets the status as a shell would give it. */
export function forkPty({ file, args, env, cwd }: Program, size: Size, onExit: (status: number) => void): PtyHandle {
  const pairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const helper = join(dirname(loader), dir, 'spawn-helper');
  // `true` asks for IUTF8. A signal comes with an exit code of 0, so the signal is looked at first.
  const forked = native.fork(file, args, pairs, cwd, size.cols, size.rows, -1, -1, true, helper, (code, signal) =>
    onExit(signal ? 128 + signal : code),
  );
  return { fd: forked.fd, pid: forked.pid, tty: forked.pty };
}

export interface PtyEvents {
  /** The bytes are valid during the call only. */
  data(bytes: Uint8Array): void;
  /** The program has taken some of the queued input. */
  drained(): void;
  /** These two stand around each change of the queue, other than a write that `takesAtOnce` and that leaves none. */
  writing(): void;
  written(): void;
}

export class Pty {
  /** Off while a whole batch would hold up other sessions; see output/read-pacer.ts. */
  batchesReads = true;
  /** Input that the program has yet to take. */
  queued = 0;
  /** All the input that it has taken from this process. */
  taken = 0;
  private readonly reader: ReadStream;
  private readonly slave: number | undefined;
  private readonly flood = new FloodBuffer((bytes) => this.events.data(bytes));
  private queue: Uint8Array[] = [];
  private retry: NodeJS.Timeout | undefined;
  private retryMs = 1;
  private paused = true;
  private frozen = true;
  private closed = false;

  /** It starts paused and frozen. */
  constructor(
    readonly handle: PtyHandle,
    private readonly events: PtyEvents,
  ) {
    // With the slave held open the master never sees a hang-up, on which libuv would stop reading before the end.
    this.slave = ignoringErrors(() =>
      openSync(handle.tty, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK),
    );
    const onread = { buffer: scratch, callback: (length: number) => this.onRead(length) };
    this.reader = new ReadStream(handle.fd, { allowHalfOpen: true, onread } as object);
    this.reader.on('error', () => this.close());
  }

  /** Whether the program is printing about as fast as a pty allows. */
  get flooding(): boolean {
    return this.flood.flooding;
  }

  /** The last so many bytes of the input that the program has yet to take. */
  newestQueued(length = this.queued): Uint8Array {
    let [index, found] = [this.queue.length, 0];
    while (found < length) found += this.queue[--index]?.length ?? Infinity;
    return concat(this.queue.slice(index)).subarray(found - length);
  }

  /** While frozen, input is only queued. */
  setFrozen(frozen: boolean): void {
    if (frozen) this.flood.endFlood();
    this.frozen = frozen;
    clearTimeout(this.retry);
    this.flush();
  }

  /** While paused the pty is not read, and a program that prints will block. */
  setPaused(paused: boolean): void {
    if (this.closed || paused === this.paused) return;
    this.paused = paused;
    if (paused) this.reader.pause();
    else this.reader.resume();
  }

  takesAtOnce(length: number): boolean {
    return this.queued === 0 && !this.frozen && length <= ONE_WRITE_MAX;
  }

  write(bytes: Uint8Array): void {
    if (this.closed || bytes.length === 0) return;
    const atOnce = this.takesAtOnce(bytes.length);
    this.queue.push(bytes);
    this.queued += bytes.length;
    if (this.retry || this.frozen) this.events.written();
    else this.flush({ atOnce });
  }

  resize({ cols, rows }: Size, cell = { width: 0, height: 0 }): void {
    // After a close the descriptor's number may be another file's.
    if (this.closed) return;
    const pixels = (count: number, each: number) => Math.min(count * each, PIXELS_MAX);
    native.resize(this.handle.fd, cols, rows, pixels(cols, cell.width), pixels(rows, cell.height));
  }

  /** Whether nothing waits in either direction. It reads to find out, since a busy daemon may not have looked lately. */
  isQuiet(): boolean {
    if (this.paused || this.closed || this.queued > 0 || this.flooding) return false;
    this.keepNonBlocking();
    const length = this.tryRead(0);
    this.deliver(length);
    return length === 0;
  }

  /** Reads, at once, all that a program which has ended left behind. */
  drain(): void {
    this.flood.endFlood();
    this.keepNonBlocking();
    for (let total = 0, length = 1; length > 0 && total < DRAIN_MAX && !this.closed; total += length) {
      length = this.tryRead(0);
      this.deliver(length);
    }
  }

  /** Hangs up, unless another process has the master too. */
  close(): void {
    if (this.closed) return;
    this.flood.endFlood();
    this.closed = true;
    clearTimeout(this.retry);
    this.queue = [];
    this.queued = 0;
    this.reader.destroy();
    if (this.slave !== undefined) closeSync(this.slave);
  }

  private onRead(length: number): boolean {
    if (this.batchesReads) {
      this.flood.add(scratch.subarray(0, this.readMore(length)), performance.now());
    } else {
      this.flood.endFlood();
      this.deliver(length);
    }
    return true;
  }

  /** Reading on until nothing is left spares a turn of the event loop for every read of a flood. */
  private readMore(first: number): number {
    if (first < FLOOD_READ) return first;
    this.keepNonBlocking();
    let total = first;
    for (let length = first; length > 0 && total < BATCH_MAX; total += length) length = this.tryRead(total);
    return total;
  }

  /**
   * The flag is shared with every process that has the master, and libuv's posix_spawn path, which macOS uses, clears
   * it on each descriptor that it passes on. So it is set again before anything that could block.
   */
  private keepNonBlocking(): void {
    (this.reader as unknown as { _handle?: { setBlocking(on: boolean): void } })._handle?.setBlocking(false);
  }

  private tryRead(at: number): number {
    // It throws EAGAIN or EIO when nothing is left. A flood does that hundreds of times, and a stack trace is most of the cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return readSync(this.handle.fd, scratch, at, scratch.length - at, null);
    } catch {
      return 0;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }

  private deliver(length: number): void {
    if (length > 0) this.events.data(scratch.subarray(0, length));
  }

  private flush({ atOnce = false } = {}): void {
    this.retry = undefined;
    if (this.frozen || this.queued === 0) return;
    const before = this.queued;
    this.keepNonBlocking();
    if (!atOnce) this.events.writing();
    for (let bytes = this.queue[0]; bytes; bytes = this.queue[0]) {
      const written = this.tryWrite(bytes);
      this.queued -= written;
      this.taken += written;
      if (written < bytes.length) {
        this.queue[0] = bytes.subarray(written);
        break;
      }
      this.queue.shift();
    }
    if (!atOnce || this.queued > 0) this.events.written();
    this.retryMs = this.queued < before ? 1 : Math.min(this.retryMs * 2, RETRY_MAX_MS);
    if (this.queued > 0) this.retry = setTimeout(() => this.flush(), this.retryMs);
    if (this.queued < before) this.events.drained();
  }

  private tryWrite(bytes: Uint8Array): number {
    try {
      return writeSync(this.handle.fd, bytes);
    } catch (error) {
      // Anything but EAGAIN means that nobody will ever read it.
      return codeOf(error) === 'EAGAIN' ? 0 : bytes.length;
    }
  }
}
