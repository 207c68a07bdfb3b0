// Finds the prefix in the input, and says what the key after it means.
import { isContinuation } from '../terminal/codes';
import { characterName, controlName } from '../terminal/input/keys';
import type { InputEvent } from '../terminal/input/sequence';

export type Direction = 'Up' | 'Down' | 'Left' | 'Right';

export type Chord =
  | { command: 'detach' | 'create' | 'wall' | 'copy' | 'help' | 'add' | 'dismiss' | 'offer' }
  | { command: 'step' | 'page'; by: 1 | -1 }
  | { command: 'pick'; index: number }
  | { command: 'move'; direction: Direction };

/** Input that goes on to the session, the prefix itself, or a whole chord. */
export type Step = InputEvent | { kind: 'prefix' } | { kind: 'chord'; chord: Chord };

const CHORDS = new Map<string, Chord>([
  ['d', { command: 'detach' }],
  ['c', { command: 'create' }],
  ['n', { command: 'step', by: 1 }],
  ['p', { command: 'step', by: -1 }],
  ['w', { command: 'wall' }],
  ['[', { command: 'copy' }],
  ['?', { command: 'help' }],
  ['a', { command: 'add' }],
  ['x', { command: 'dismiss' }],
  ['A', { command: 'offer' }],
  ['PageDown', { command: 'page', by: 1 }],
  ['PageUp', { command: 'page', by: -1 }],
  ...(['Up', 'Down', 'Left', 'Right'] as const).map((direction): [string, Chord] => [
    direction,
    { command: 'move', direction },
  ]),
  ...[...'123456789'].map((digit, index): [string, Chord] => [digit, { command: 'pick', index }]),
]);

export class Chords {
  /** The prefix has been pressed, and its chord has not. */
  pending = false;
  private readonly prefixName: string;
  /** The last chord's key. The program did not see it go down, so it must not see it go up. */
  private swallowed: string | undefined;

  constructor(private readonly prefix: number) {
    this.prefixName = controlName(prefix);
  }

  feed(event: InputEvent): Step[] {
    if (event.kind === 'text') return this.text(event.bytes);
    if (event.kind === 'paste') this.pending = false;
    if (event.kind !== 'key') return [event];
    if (!event.silent) return this.key(event.name, event);
    if (!this.pending && event.name !== this.swallowed) return [event];
    this.swallowed = undefined;
    return [];
  }

  private text(run: Uint8Array): Step[] {
    const steps: Step[] = [];
    for (let at = 0; at < run.length; ) {
      const byte = run[at] as number;
      let end = at + 1;
      if (this.pending || byte === this.prefix) {
        while (this.pending && isContinuation(run[end] ?? 0)) end++;
        const name = byte === this.prefix ? this.prefixName : characterName(String.fromCharCode(byte));
        steps.push(...this.key(name, { kind: 'text', bytes: run.subarray(at, end) }));
      } else {
        end = run.indexOf(this.prefix, at);
        if (end < 0) end = run.length;
        steps.push({ kind: 'text', bytes: run.subarray(at, end) });
      }
      at = end;
    }
    return steps;
  }

  private key(name: string, event: InputEvent): Step[] {
    const { pending } = this;
    const isPrefix = name === this.prefixName;
    this.pending = isPrefix && !pending;
    this.swallowed = pending && !isPrefix ? name : undefined;
    if (this.pending) return [{ kind: 'prefix' }];
    if (!pending || isPrefix) return [event];
    const chord = CHORDS.get(name);
    return chord ? [{ kind: 'chord', chord }] : [];
  }
}
