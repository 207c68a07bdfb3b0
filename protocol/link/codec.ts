// Turns control messages into msgpack and back, splits and rejoins large ones, and validates what arrives.
import * as v from 'valibot';
import { concat, slices } from '../bytes';
import { adviceText, Failure, failureCode } from '../failure';
import { FRAME_PAYLOAD_MAX, MESSAGE_MAX } from '../limits';
import { type Draft, MESSAGES, type MessageName, type Problem, RAW } from '../messages';
import { stripControls } from '../text';
import { encodeFrame, type Frame, malformed } from './frame';
import { pack } from './msgpack';

/** Checks a decoded value. Fields that the schema does not name are left out. */
export function check<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  what: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  throw malformed(`${what} with a wrong ${v.getDotPath(result.issues[0])?.slice(0, 60) ?? 'shape'}`);
}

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

export function problemOf({ code, message, advice, status }: Failure): Problem {
  const adviceParts = Array.isArray(advice) ? advice : undefined;
  return { code, message, advice: advice && adviceText(advice), adviceParts, status };
}

/** The other end is not trusted: its text is made safe for a terminal, and its exit status may not claim success. */
export function failureOf({ code, message, advice, adviceParts, status = 0 }: Problem): Failure {
  const exitStatus = status >= 1 && status <= 255 ? status : undefined;
  const summary = advice ? message.slice(0, -`; ${advice}`.length) : message;
  const parts = adviceParts?.map((part) => (Array.isArray(part) ? part.map(stripControls) : stripControls(part)));
  return new Failure(failureCode(code), stripControls(summary), parts ?? (advice && stripControls(advice)), exitStatus);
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
