// Splits a terminal's input into keys, pastes, reports and replies, wherever its reads happen to end.
import { concat, NO_BYTES } from '../../protocol/bytes';
import { ESC } from '../codes';
import { PASTE_END } from './paste';
import { beginsReply, headOf, type InputEvent, readSequence, unnamedKey } from './sequence';

/** The most bytes kept of an unfinished reply. The longest reply that mux asks for is about 100 bytes. */
export const HELD_MAX = 4096;

/** Matches a flushed key followed by the next read, if together they begin a sequence. Nobody types that at once. */
const RESUMED = /^\x1b(\[([?>]|<?\d+[;:~])|\]\d+;|P>\|)/;

/**
 * The kind of incomplete input at the end of the last read. Three kinds are whole keystrokes if nothing follows:
 * `escape`, `key` (such as Alt-O) and `opener` (such as Alt-[, which also begins a reply). The others are certainly
 * incomplete.
 */
export type Unfinished = 'escape' | 'key' | 'opener' | 'sequence' | 'reply' | 'paste';

export class InputDecoder {
  private held = NO_BYTES;
  private pasting = false;
  /** The bytes that the last `flush` returned as a key. */
  private flushed = NO_BYTES;
  /** How many bytes of the next event have been returned already. */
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

  /** Called after a timeout. Returns the unfinished input as an event. */
  flush(): InputEvent[] {
    const { held: bytes, unfinished } = this;
    this.held = NO_BYTES;
    this.pasting = false;
    if (unfinished === undefined) return [];
    if (unfinished === 'paste') {
      // The program has seen the paste begin, so it must see it end. Any held bytes are the start of the end marker.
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
