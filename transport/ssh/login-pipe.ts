// The pipe of a login that is still under way. What is written to it leaves as soon as the far side can take it, which is
// before the far muxd has started. So a link's first frames cross the network while Node starts on the host.
import { concat, lengthOf } from '../../protocol/bytes';
import type { Pipe, PipeReader } from '../../protocol/link/pipe';

export class LoginPipe implements Pipe {
  private pipe: Pipe | undefined;
  private reader: PipeReader | undefined;
  /** Everything so far, since a login that stalls is begun again. A client sends only a few frames before it has an answer. */
  private written: Uint8Array[] = [];
  private writeToSsh: ((bytes: Uint8Array) => void) | undefined;
  private closed = false;

  /** The login's scripts have run, so nothing but muxd will read what `write` is given. */
  writable(write: (bytes: Uint8Array) => void): void {
    this.writeToSsh = write;
    if (this.written.length > 0) write(concat(this.written));
  }

  /** The far muxd has started, and this is its pipe. */
  loggedIn(pipe: Pipe): void {
    if (this.closed) {
      pipe.destroy();
      return;
    }
    if (!this.writeToSsh) this.writable((bytes) => pipe.write(bytes));
    this.pipe = pipe;
    this.written = [];
    if (this.reader) pipe.read(this.reader);
  }

  read(reader: PipeReader): void {
    this.reader = reader;
    this.pipe?.read(reader);
  }

  write(bytes: Uint8Array): void {
    if (this.pipe) {
      this.pipe.write(bytes);
    } else {
      this.written.push(bytes);
      this.writeToSsh?.(bytes);
    }
  }

  writev(pieces: Uint8Array[]): void {
    if (this.pipe?.writev) this.pipe.writev(pieces);
    else this.write(concat(pieces));
  }

  get queued(): number {
    return this.pipe?.queued ?? lengthOf(this.written);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.pipe?.close();
  }

  destroy(): void {
    this.closed = true;
    this.pipe?.destroy();
  }
}
