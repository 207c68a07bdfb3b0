// Turns control messages into frames, and splits and rejoins large ones.
import { concat, slices } from '../bytes';
import { Failure } from '../failure';
import { FRAME_PAYLOAD_MAX, MESSAGE_MAX } from '../limits';
import { type Draft, MESSAGES, type MessageName, RAW } from '../messages';
import { encodeFrame, type Frame, malformed } from './frame';
import { pack } from './msgpack';

/** One frame, or for a large message several `part` frames and then that one. Throws past MESSAGE_MAX. */
export function encodeMessage<Name extends MessageName>(name: Name, id: number, message: Draft<Name>): Uint8Array[] {
  const packed = pack(message);
  if (packed.length > MESSAGE_MAX) {
    const summary = `that is more than the ${MESSAGE_MAX >> 20} MB that a message holds`;
    throw new Failure('too_large', summary, 'ask for less');
  }
  const pieces = [...slices(packed, FRAME_PAYLOAD_MAX)];
  return pieces.map((piece, index) =>
    encodeFrame(index < pieces.length - 1 ? RAW.part : MESSAGES[name].type, id, piece),
  );
}

/** The least that a part counts towards the limit, so that a flood of tiny ones is bounded too. */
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
