// Finds the prefix and the bare keys in the input, and says what each means.
import { concat, toText } from '../protocol/bytes';
import { isContinuation } from '../terminal/codes';
import { characterName, controlName } from '../terminal/input/keys';
import type { InputEvent } from '../terminal/input/sequence';
import type { Action, Surface } from './actions';
import type { Keymap } from './keymap';

export interface Chord<On extends Surface> {
  kind: 'chord';
  action: Action<On>;
  /** The name of the key that did it. */
  key: string;
  /** The key itself, where it is a bare one. Something else may have more use for it. */
  bare?: InputEvent;
}

/** Input that goes on to the session, the prefix itself, a whole chord, or a key that makes none. */
export type Step<On extends Surface> = InputEvent | { kind: 'prefix' } | Chord<On> | { kind: 'unknown'; key: string };

/** After the prefix, these only take it back. */
const CANCEL = ['Escape', 'C-c', 'C-g'];

/** Longer than a keyboard takes to begin repeating a key that is held. */
export const REPEAT_MS = 750;

/** A control byte may be two keys, such as Ctrl-h and Backspace, and a terminal does not say which. */
function namesOf(character: Uint8Array): string[] {
  const [byte = 0] = character;
  return [characterName(toText(character)), ...(byte < 0x20 ? [controlName(byte)] : [])];
}

function characterEnd(run: Uint8Array, at: number): number {
  let end = at + 1;
  while (isContinuation(run[end] ?? 0)) end++;
  return end;
}

export class ChordReader<On extends Surface> {
  /** The prefix has been pressed, and the key after it has not. */
  pending = false;
  private readonly prefixName: string;
  /** The last chord's key. The program did not see it go down, so it must not see it go up. */
  private swallowed: string | undefined;
  private repeatUntil = 0;
  private now = 0;

  constructor(private readonly keymap: Keymap<On>) {
    this.prefixName = controlName(keymap.prefix);
  }

  /** Takes the events of one read of the terminal. */
  feed(events: InputEvent[], now: number): Step<On>[] {
    this.now = now;
    return this.withAltKeys(events).flatMap((event) => this.step(event));
  }

  /** Alt with a control byte or a letter beyond ASCII comes as Escape and that. It is one key only where it is bound. */
  private withAltKeys(events: InputEvent[]): InputEvent[] {
    const joined: InputEvent[] = [];
    for (const event of events) {
      const before = joined.at(-1);
      const follows = event.kind === 'text' && before?.kind === 'key' && before.bytes.length === 1;
      const character = event.bytes.subarray(0, characterEnd(event.bytes, 0));
      const names = follows ? namesOf(character).map((each) => each.replace(/^(C-)?/, '$1M-')) : [];
      const name = names.find((each) => this.keymap.keys.get(each) ?? this.keymap.bareKeys.get(each));
      if (before && name) {
        const key = { kind: 'key', name, silent: false, bytes: concat([before.bytes, character]) } as const;
        joined.splice(-1, 1, key, { kind: 'text', bytes: event.bytes.subarray(character.length) });
      } else joined.push(event);
    }
    return joined;
  }

  private step(event: InputEvent): Step<On>[] {
    if (event.kind === 'text') return this.text(event.bytes);
    if (event.kind === 'paste') [this.pending, this.repeatUntil] = [false, 0];
    if (event.kind !== 'key') return [event];
    if (!event.silent) return this.key([event.name], event);
    if (!this.pending && event.name !== this.swallowed) return [event];
    this.swallowed = undefined;
    return [];
  }

  /** Text that holds no chord stays in one piece. */
  private text(run: Uint8Array): Step<On>[] {
    const { prefix, bareKeys } = this.keymap;
    const steps: Step<On>[] = [];
    let plainFrom = 0;
    const addPlain = (to: number) => to > plainFrom && steps.push({ kind: 'text', bytes: run.subarray(plainFrom, to) });
    for (let at = 0; at < run.length; ) {
      if (!this.pending && bareKeys.size === 0 && this.now >= this.repeatUntil) at = run.indexOf(prefix, at);
      if (at < 0) break;
      const end = characterEnd(run, at);
      const event = { kind: 'text', bytes: run.subarray(at, end) } as const;
      const meaning = this.key(namesOf(event.bytes), event);
      if (meaning[0] !== event) {
        addPlain(at);
        steps.push(...meaning);
        plainFrom = end;
      }
      at = end;
    }
    addPlain(run.length);
    return steps;
  }

  private key(names: string[], event: InputEvent): Step<On>[] {
    const { pending, keymap } = this;
    const [key = ''] = names;
    const isPrefix = names.includes(this.prefixName);
    const lookUp = (bindings: Keymap<On>['keys']) => names.map((name) => bindings.get(name)).find(Boolean);
    const bound = isPrefix ? undefined : lookUp(keymap.keys);
    const action = pending || (this.now < this.repeatUntil && keymap.repeats(bound)) ? bound : undefined;
    const bare = pending || isPrefix ? undefined : lookUp(keymap.bareKeys);
    this.pending = isPrefix && !pending;
    this.repeatUntil = action && keymap.repeats(action) ? this.now + REPEAT_MS : 0;
    this.swallowed = (pending && !isPrefix) || action || bare ? key : undefined;
    if (this.pending) return [{ kind: 'prefix' }];
    if (action) return [{ kind: 'chord', action, key }];
    if (bare) return [{ kind: 'chord', action: bare, key, bare: event }];
    if (!pending || isPrefix) return [event];
    return CANCEL.includes(key) ? [] : [{ kind: 'unknown', key }];
  }
}
