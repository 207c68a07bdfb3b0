// The ssh-agent protocol's framing: a big-endian length, then that many bytes.
import { ByteQueue } from '../../../terminal/byte-queue';

/** OpenSSH's own limit. */
export const AGENT_MESSAGE_MAX = 256 * 1024;

/** Message types, which are the byte after the length. */
export const SUCCESS = 6;
export const SIGN_REQUEST = 13;
export const SIGN_RESPONSE = 14;
export const REMOVE_ALL = 19;
/** From version 1 of the protocol. `ssh-add -D` sends it after REMOVE_ALL, and OpenSSH's agent treats both alike. */
export const REMOVE_ALL_V1 = 9;

export type ChangeKind = 'add' | 'remove' | 'lock' | 'unlock';

/** The requests that change the agent. `key` says how the request names an ssh key, if it does. */
export const CHANGES: Record<number, { kind: ChangeKind; key?: 'private' | 'public'; all?: true }> = {
  17: { kind: 'add', key: 'private' },
  25: { kind: 'add', key: 'private' },
  18: { kind: 'remove', key: 'public' },
  [REMOVE_ALL]: { kind: 'remove', all: true },
  [REMOVE_ALL_V1]: { kind: 'remove', all: true },
  // These three are for the keys of a smart card.
  20: { kind: 'add' },
  26: { kind: 'add' },
  21: { kind: 'remove' },
  22: { kind: 'lock' },
  23: { kind: 'unlock' },
};

/** Cuts a stream into whole messages, each with its length in front. */
export class AgentMessages extends ByteQueue {
  /** Removes and yields each whole message, even one pushed during iteration. Throws on a length past the limit. */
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
