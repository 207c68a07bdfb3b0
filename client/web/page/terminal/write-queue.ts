// Writes to xterm one piece at a time, because it throws when too much waits in it.
import type { Terminal } from '@xterm/xterm';
import { concat, toBytes } from '../../../../protocol/bytes';

export class WriteQueue {
  /** Bytes that wait here, or that xterm has yet to take in. */
  length = 0;
  private waiting: Uint8Array[] = [];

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

  /** Drops what xterm has not been given. */
  clear(): void {
    for (const { length } of this.waiting.splice(0)) this.length -= length;
  }

  private flush(): void {
    const bytes = concat(this.waiting.splice(0));
    this.xterm.write(bytes, () => {
      this.length -= bytes.length;
      if (this.waiting.length > 0) this.flush();
      this.onChange();
    });
  }
}
