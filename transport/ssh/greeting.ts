// Skips what a login prints, up to the magic line.

/** Far more than any message of the day. A login that prints past it is not going to stop. */
export const NOISE_MAX = 4 * 1024 * 1024;

export class Greeting {
  private readonly magic: Buffer;
  private tail: Buffer = Buffer.alloc(0);
  /** Bytes seen so far. */
  seen = 0;

  constructor(magic: string) {
    this.magic = Buffer.from(magic);
  }

  /** Returns what follows the magic line, once that has come. */
  take(bytes: Buffer): Buffer | undefined {
    this.seen += bytes.length;
    const window = Buffer.concat([this.tail, bytes]);
    const at = window.indexOf(this.magic);
    if (at >= 0) return window.subarray(at + this.magic.length);
    this.tail = window.subarray(-this.magic.length);
    return undefined;
  }
}
