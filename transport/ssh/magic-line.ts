// Skips what a login prints, such as a message of the day, up to the line that marks the start of mux's protocol.

/** `muxd proxy` writes exactly this before anything else. Every version must. */
export const PROXY_MAGIC = '\n\x00mux proxy 7c1e9a52\n';

/** Far more than any message of the day. A login that prints past it is not going to stop. */
export const NOISE_MAX = 4 * 1024 * 1024;

export class MagicLineScanner {
  private readonly magic = Buffer.from(PROXY_MAGIC);
  private tail: Buffer = Buffer.alloc(0);
  /** Bytes seen so far. */
  seen = 0;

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
