// Skips what a login prints, such as a message of the day, up to the line that marks the start of mux's protocol.

/** `muxd proxy` writes this before anything else. It must never change, or a client could not reach an older daemon. */
export const PROXY_MAGIC = '\n\x00mux proxy 7c1e9a52\n';

/**
 * The far script prints this before it looks for muxd. The login's own scripts have run by then. One of those might
 * have read the client's frames, or have been a shell that ran them.
 */
export const WRITABLE_LINE = 'mux writable 7c1e9a52\n';

/** Bytes that a login may print before the magic line. That is far more than any message of the day. */
export const NOISE_MAX = 4 * 1024 * 1024;

export class MagicLineScanner {
  private readonly magic: Buffer;
  private tail: Buffer = Buffer.alloc(0);
  /** Bytes seen so far. */
  seen = 0;

  constructor(line = PROXY_MAGIC) {
    this.magic = Buffer.from(line);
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
