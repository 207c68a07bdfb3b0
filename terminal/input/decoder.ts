// Splits a terminal's input into keys, pastes, reports and replies, wherever its reads happen to end.
import { concat, NO_BYTES } from '../../protocol/bytes';
import { ESC } from '../codes';
import { PASTE_END } from './paste';
import { beginsReply, headOf, type InputEvent, readSequence, unnamedKey } from './sequence';

/** What is kept of a reply that has not ended. The longest that mux asks for is about 100 bytes. */
export const HELD_MAX = 4096;

/** Nobody types this much in one read, so it is the rest of a sequence whose start was already flushed as a key. */
const RESUMED = /^\x1b(\[([?>]|<?\d+[;:~])|\]\d+;|P>\|)/;

/**
 * What the input so far ends in the middle of. An `escape` is whole if nothing follows, and so is a `key` such as
 * Alt-O, or an `opener` such as Alt-[, with which a reply begins too. The others are surely unfinished.
 */
export type Unfinished = 'escape' | 'key' | 'opener' | 'sequence' | 'reply' | 'paste';

export class InputDecoder {
  private held = NO_BYTES;
  private pasting = false;
  /** The bytes that the last `flush` gave out as a key. */
  private flushed = NO_BYTES;
  /** How many bytes of the next event were given out already. */
  private given = 0;

  get unfinished(): Unfinished | undefined {
    if (this.pasting) return 'paste';
    if (this.held.length === 2 && /[[\]P]/.test(headOf(this.held))) return 'opener';
    if (this.held.length <= 2) return ([undefined, 'escape', 'key'] as const)[this.held.length];
    return beginsReply(this.held) ? 'reply' : 'sequence';
  }

  feed(chunk: Uint8Array): InputEvent[] {
    if (this.flushed.length > 0) this.resume(chunk);
    let rest = this.held.length > 0 ? concat([this.held, chunk]) : chunk;
    const events: InputEvent[] = [];
    for (let event = this.read(rest); event; event = this.read(rest)) {
      rest = rest.subarray(event.bytes.length);
      if (event.kind === 'paste') this.pasting = event.part !== 'end';
      events.push(this.lessGiven(event));
    }
    this.held = rest.length > HELD_MAX ? concat([rest.subarray(0, HELD_MAX - 1), rest.subarray(-1)]) : rest;
    return events;
  }

  /** Nothing more is coming for now: gives out what is unfinished as what it is so far. */
  flush(): InputEvent[] {
    const { held: bytes, unfinished } = this;
    this.held = NO_BYTES;
    this.pasting = false;
    if (unfinished === undefined) return [];
    if (unfinished === 'paste') {
      // The program has seen the paste begin, so it must see it end. Anything that is held is the start of that mark.
      return [{ kind: 'paste', part: 'end', bytes: PASTE_END }];
    }
    if (unfinished === 'reply') return [this.lessGiven({ kind: 'reply', bytes })];
    this.flushed = bytes;
    return [this.lessGiven(unnamedKey(bytes))];
  }

  private resume(chunk: Uint8Array): void {
    if (RESUMED.test(headOf(this.flushed) + headOf(chunk))) {
      this.held = this.flushed;
      this.given = this.flushed.length;
    }
    this.flushed = NO_BYTES;
  }

  private lessGiven(event: InputEvent): InputEvent {
    const { given } = this;
    this.given = 0;
    return given === 0 || event.kind === 'reply' ? event : { ...event, bytes: event.bytes.subarray(given) };
  }

  private read(bytes: Uint8Array): InputEvent | undefined {
    if (bytes.length === 0) return undefined;
    if (this.pasting) return readPaste(bytes);
    const at = bytes.indexOf(ESC);
    if (at === 0) return readSequence(bytes);
    return { kind: 'text', bytes: at < 0 ? bytes : bytes.subarray(0, at) };
  }
}

/** For input that is known not to stop inside a sequence. */
export function decodeWhole(bytes: Uint8Array): InputEvent[] {
  const decoder = new InputDecoder();
  return [...decoder.feed(bytes), ...decoder.flush()];
}

/** Reads up to the end mark, or up to what may turn out to be its start. */
function readPaste(bytes: Uint8Array): InputEvent | undefined {
  const mayEndAt = (at: number) => PASTE_END.every((byte, index) => (bytes[at + index] ?? byte) === byte);
  let at = bytes.indexOf(ESC);
  while (at >= 0 && !mayEndAt(at)) at = bytes.indexOf(ESC, at + 1);
  if (at !== 0) return { kind: 'paste', part: 'text', bytes: at < 0 ? bytes : bytes.subarray(0, at) };
  if (bytes.length < PASTE_END.length) return undefined;
  return { kind: 'paste', part: 'end', bytes: bytes.subarray(0, PASTE_END.length) };
}
