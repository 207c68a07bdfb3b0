// Writes to xterm one piece at a time, because xterm throws when its own buffer is too full.
import type { Terminal } from '@xterm/xterm';
import { concat, toBytes } from '../../../../protocol/bytes';

export class WriteQueue {
  /** Bytes that wait here, or that xterm has yet to take in. */
  length = 0;
  private waiting: Uint8Array[] = [];
  /** Runs when xterm has taken in the bytes that are waiting. */
  private onWritten: (() => void) | undefined;

  /** `onChange` is called when `length` has changed. */
  constructor(
    private readonly xterm: Terminal,
    private readonly onChange: () => void,
  ) {}

  write(output: Uint8Array | string): void {
    if (output.length === 0) return;
    const bytes = typeof output === 'string' ? toBytes(output) : output;
    const idle = this.length === 0;
    this.waiting.push(bytes);
    this.length += bytes.length;
    if (idle) this.flush();
    this.onChange();
  }

  /** Calls back once xterm has taken in all that has been written so far. A later call replaces one that waits. */
  whenWritten(callback: () => void): void {
    if (this.waiting.length > 0) this.onWritten = callback;
    else this.xterm.write('', callback);
  }

  /** Drops what xterm has not been given. */
  clear(): void {
    for (const { length } of this.waiting.splice(0)) this.length -= length;
    this.onWritten = undefined;
  }

  private flush(): void {
    const bytes = concat(this.waiting.splice(0));
    this.xterm.write(bytes, () => {
      this.length -= bytes.length;
      if (this.waiting.length > 0) this.flush();
      this.onChange();
    });
    if (this.onWritten) this.xterm.write('', this.onWritten);
    this.onWritten = undefined;
  }
}
