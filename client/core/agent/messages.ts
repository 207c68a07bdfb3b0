// The ssh-agent protocol's framing: a big-endian length, then that many bytes.
import { ByteQueue } from '../../../terminal/byte-queue';

/** OpenSSH's own limit. */
const AGENT_MESSAGE_MAX = 256 * 1024;

export function lengthPrefixed(...parts: Uint8Array[]): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), ...parts]);
  whole.writeUInt32BE(whole.length - 4);
  return whole;
}

/** Cuts a stream into whole messages, each with its length in front. */
export class AgentMessages extends ByteQueue {
  /** Throws on a length that no agent accepts. */
  next(): Uint8Array | undefined {
    if (this.length < 4) return undefined;
    const size = 4 + Buffer.from(this.view(0, 4)).readUInt32BE();
    if (size > 4 + AGENT_MESSAGE_MAX) throw new RangeError(`an agent message of ${size} bytes`);
    if (this.length < size) return undefined;
    const message = Buffer.from(this.view(0, size));
    this.drop(size);
    return message;
  }
}
