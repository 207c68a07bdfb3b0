// Finds the prefix in the input, and says what the key after it means.
import { toText } from '../protocol/bytes';
import { isContinuation } from '../terminal/codes';
import { characterName, controlName } from '../terminal/input/keys';
import type { InputEvent } from '../terminal/input/sequence';
import { type Action, actionFor, type Surface } from './actions';

export interface Chord<On extends Surface> {
  kind: 'chord';
  action: Action<On>;
  /** The name of the key after the prefix. */
  key: string;
}

/** Input that goes on to the session, the prefix itself, a whole chord, or a key that makes none. */
export type Step<On extends Surface> = InputEvent | { kind: 'prefix' } | Chord<On> | { kind: 'unknown'; key: string };

/** After the prefix, these only take it back. */
const CANCEL = ['Escape', 'C-c', 'C-g'];

export class ChordReader<On extends Surface> {
  /** The prefix has been pressed, and the key after it has not. */
  pending = false;
  private readonly prefixName: string;
  /** The last chord's key. The program did not see it go down, so it must not see it go up. */
  private swallowed: string | undefined;

  constructor(
    private readonly surface: On,
    private readonly prefix: number,
  ) {
    this.prefixName = controlName(prefix);
  }

  feed(event: InputEvent): Step<On>[] {
    if (event.kind === 'text') return this.text(event.bytes);
    if (event.kind === 'paste') this.pending = false;
    if (event.kind !== 'key') return [event];
    if (!event.silent) return this.key(event.name, event);
    if (!this.pending && event.name !== this.swallowed) return [event];
    this.swallowed = undefined;
    return [];
  }

  private text(run: Uint8Array): Step<On>[] {
    const steps: Step<On>[] = [];
    for (let at = 0; at < run.length; ) {
      const byte = run[at] as number;
      let end = at + 1;
      if (this.pending || byte === this.prefix) {
        while (this.pending && isContinuation(run[end] ?? 0)) end++;
        const name = byte === this.prefix ? this.prefixName : characterName(toText(run.subarray(at, end)));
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

  private key(name: string, event: InputEvent): Step<On>[] {
    const { pending } = this;
    const isPrefix = name === this.prefixName;
    this.pending = isPrefix && !pending;
    this.swallowed = pending && !isPrefix ? name : undefined;
    if (this.pending) return [{ kind: 'prefix' }];
    if (!pending || isPrefix) return [event];
    const action = actionFor(this.surface, name);
    if (action) return [{ kind: 'chord', action, key: name }];
    return CANCEL.includes(name) ? [] : [{ kind: 'unknown', key: name }];
  }
}
