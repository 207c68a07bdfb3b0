// Finds the prefix and the bare keys in the input, and says what each means.
import { concat, toText } from '../protocol/bytes';
import { isContinuation } from '../terminal/codes';
import { characterName, controlName } from '../terminal/input/keys';
import { isModified, latinKey } from '../terminal/input/layouts';
import type { InputEvent } from '../terminal/input/sequence';
import type { Action, Surface } from './actions';
import type { Binding, Bindings, Keymap } from './keymap';

/** The reader deals with `send-prefix` itself. */
export type ChordAction<On extends Surface> = Exclude<Action<On>, 'send-prefix'>;

export interface Chord<On extends Surface> extends Binding<On> {
  kind: 'chord';
  action: ChordAction<On>;
  /** The name of the key that did it. */
  key: string;
  /** The key itself, where it is a bare one. Something else may have more use for it. */
  bare?: InputEvent;
  /** When its first key was pressed. The reader leaves that to its caller. */
  begunAt?: number;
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
  /** The prefix's byte, if it is a control key. Text can then be searched for it, and need not be read key by key. */
  private readonly prefixByte: number | undefined;
  /** The prefix as the terminal last sent it. */
  private prefixEvent: InputEvent | undefined;
  /** The last chord's key. The program did not see it go down, so it must not see it go up. */
  private swallowed: string | undefined;
  private repeatUntil = 0;
  private now = 0;

  constructor(private readonly keymap: Keymap<On>) {
    this.prefixByte = /^C-[a-z@[\\\]^_]$/.test(keymap.prefix) ? keymap.prefix.charCodeAt(2) & 0x1f : undefined;
  }

  /** Takes the events of one read of the terminal. */
  feed(events: InputEvent[], now: number): Step<On>[] {
    this.now = now;
    // Most reads hold one keystroke.
    if (events.length === 1) return this.step(events[0] as InputEvent);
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
      const { prefix, keys, bareKeys } = this.keymap;
      const name = [...names, ...names.map(latinKey)].find(
        (each) => each === prefix || keys.get(each) || bareKeys.get(each),
      );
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
    const searchable = this.keymap.bareKeys.size === 0 ? this.prefixByte : undefined;
    const steps: Step<On>[] = [];
    let plainFrom = 0;
    const addPlain = (to: number) => to > plainFrom && steps.push({ kind: 'text', bytes: run.subarray(plainFrom, to) });
    for (let at = 0; at < run.length; ) {
      if (searchable !== undefined && !this.pending && this.now >= this.repeatUntil) at = run.indexOf(searchable, at);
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

  private key(own: string[], event: InputEvent): Step<On>[] {
    const { pending, keymap } = this;
    const [typed = ''] = own;
    // A key that is not Latin also goes by its place. A plain letter does so only after the prefix, since it is text.
    const latin = (event.kind === 'key' && event.latin) || latinKey(typed);
    const names = isModified(typed) ? [...own, latin] : own;
    const isPrefix = names.includes(keymap.prefix);
    const nameIn = (bindings: Bindings<On>, all: string[]) => all.find((name) => bindings.get(name)) ?? typed;
    const key = nameIn(keymap.keys, [...own, latin]);
    const bareKey = nameIn(keymap.bareKeys, names);
    const bound = keymap.keys.get(isPrefix ? keymap.prefix : key);
    const repeated = !isPrefix && this.now < this.repeatUntil && keymap.repeats(bound?.action);
    const binding = pending || repeated ? bound : undefined;
    const bare = pending || isPrefix ? undefined : keymap.bareKeys.get(bareKey);
    const sendsPrefix = binding?.action === 'send-prefix';
    this.pending = isPrefix && !pending;
    this.repeatUntil = keymap.repeats(binding?.action) ? this.now + REPEAT_MS : 0;
    this.swallowed = (pending || binding || bare) && !(isPrefix && sendsPrefix) ? typed : undefined;
    if (isPrefix) this.prefixEvent = event;
    if (this.pending) return [{ kind: 'prefix' }];
    if (sendsPrefix) return this.prefixEvent ? [this.prefixEvent] : [];
    if (binding) return [{ kind: 'chord', ...binding, key } as Chord<On>];
    if (bare) return [{ kind: 'chord', ...bare, key: bareKey, bare: event } as Chord<On>];
    if (!pending) return [event];
    return CANCEL.includes(latin) ? [] : [{ kind: 'unknown', key }];
  }
}
