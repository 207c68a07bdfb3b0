// The ssh-agent protocol's framing: a big-endian length, then that many bytes.
import { ByteQueue } from '../../../terminal/byte-queue';

/** OpenSSH's own limit. */
export const AGENT_MESSAGE_MAX = 256 * 1024;

/** Message types, which are the byte after the length. */
export const SUCCESS = 6;
export const SIGN_REQUEST = 13;
export const SIGN_RESPONSE = 14;

/** Cuts a stream into whole messages, each with its length in front. */
export class AgentMessages extends ByteQueue {
  /** Takes out each message that is whole, those that arrive meanwhile too. Throws on a length that no agent accepts. */
  *whole(): Generator<Buffer> {
    while (this.length >= 4) {
      const size = 4 + Buffer.from(this.view(0, 4)).readUInt32BE();
      if (size > 4 + AGENT_MESSAGE_MAX) throw new RangeError(`an agent message of ${size} bytes`);
      if (this.length < size) return;
      const message = Buffer.from(this.view(0, size));
      this.drop(size);
      yield message;
    }
  }
}
