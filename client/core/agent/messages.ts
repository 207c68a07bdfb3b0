// The ssh-agent protocol's framing: a big-endian length, then that many bytes.
import { concat } from '../../../protocol/bytes';

/** OpenSSH's own limit. */
const AGENT_MESSAGE_MAX = 256 * 1024;

export function lengthPrefixed(...parts: Uint8Array[]): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), ...parts]);
  whole.writeUInt32BE(whole.length - 4);
  return whole;
}

/** Cuts a stream into whole messages, each with its length in front. */
export class AgentMessages {
  private parts: Uint8Array[] = [];
  buffered = 0;

  push(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.parts.push(bytes);
    this.buffered += bytes.length;
  }

  /** Throws on a length that no agent accepts. */
  next(): Uint8Array | undefined {
    if (this.buffered < 4) return undefined;
    const size = 4 + Buffer.concat(this.parts.slice(0, 4), 4).readUInt32BE();
    if (size > 4 + AGENT_MESSAGE_MAX) throw new RangeError(`an agent message of ${size} bytes`);
    if (this.buffered < size) return undefined;
    const all = concat(this.parts);
    this.parts = [];
    this.buffered = 0;
    this.push(all.subarray(size));
    return all.subarray(0, size);
  }
}
