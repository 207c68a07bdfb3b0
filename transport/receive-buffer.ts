// Implements the reading side of `Pipe` for transports that get their bytes from a callback.
import type { PipeReader } from '../protocol/link/pipe';

/** Holds what arrives before `read`. The transport bounds that, by pausing until then. */
export class ReceiveBuffer {
  private reader: PipeReader | undefined;
  private held: Uint8Array[] = [];
  private ending: { error?: Error } | undefined;
  private silenced = false;

  read(reader: PipeReader): void {
    queueMicrotask(() => {
      this.reader = reader;
      for (const bytes of this.held.splice(0)) if (!this.silenced) reader.data(bytes);
      this.tellEnding();
    });
  }

  data(bytes: Uint8Array): void {
    if (this.silenced || this.ending || bytes.length === 0) return;
    if (this.reader) this.reader.data(bytes);
    else this.held.push(bytes);
  }

  /** The peer closed, or the connection failed. */
  end(error?: Error): void {
    this.ending ??= { error };
    this.tellEnding();
  }

  /** This side closed, so the reader gets nothing more. */
  silence(): void {
    this.silenced = true;
    this.held = [];
  }

  private tellEnding(): void {
    if (!this.reader || !this.ending || this.silenced) return;
    this.silence();
    this.reader.close(this.ending.error);
  }
}
