// Puts a control message that is larger than a frame together again.
import { concat } from './bytes';
import { type Frame, malformed } from './frame';
import { MESSAGE_MAX } from './limits';
import { MESSAGES, RAW } from './messages';

/** What a part counts for at least, so that a flood of tiny ones is bounded too. */
const PART_COST_MIN = 2048;

const MESSAGE_TYPES = new Set<number>(Object.values(MESSAGES).map(({ type }) => type));

export class Parts {
  private parts: Uint8Array[] = [];
  private cost = 0;

  /** Takes every frame. Returns its whole payload, or undefined for a part. */
  join({ type, payload }: Frame): Uint8Array | undefined {
    if (type === RAW.part) {
      this.cost += Math.max(payload.length, PART_COST_MIN);
      if (this.cost > MESSAGE_MAX) throw malformed(`a message of more than ${MESSAGE_MAX} bytes`);
      this.parts.push(payload);
      return undefined;
    }
    if (this.parts.length === 0) return payload;
    const { parts } = this;
    this.parts = [];
    this.cost = 0;
    return MESSAGE_TYPES.has(type) ? concat([...parts, payload]) : payload;
  }
}
