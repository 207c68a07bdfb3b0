// What the keys after the prefix mean. They are those of `mux`, and the way out of the terminal for a keyboard.
import { controlLabel } from '../../../terminal/input/keys';

export interface ChordActions {
  wall(): void;
  list(): void;
  create(): void;
  step(by: number): void;
  pick(index: number): void;
  search(): void;
  selectAll(): void;
  end(): void;
  help(): void;
}

type Chord = [keys: string[], shown: string, meaning: string, run: (actions: ChordActions, key: string) => void];

const CHORDS: Chord[] = [
  [['w', 'd'], 'w', 'Back to the wall', (actions) => actions.wall()],
  [['\t'], 'Tab', 'Go to the list of sessions', (actions) => actions.list()],
  [['c'], 'c', 'New session', (actions) => actions.create()],
  [['n', 'p'], 'n, p', 'Next or previous session', (actions, key) => actions.step(key === 'n' ? 1 : -1)],
  [[...'123456789'], '1-9', 'Pick a session', (actions, key) => actions.pick(Number(key) - 1)],
  [['[', '/'], '[', 'Search the scrollback', (actions) => actions.search()],
  [['a'], 'a', 'Select all', (actions) => actions.selectAll()],
  [['x'], 'x', 'End the session', (actions) => actions.end()],
  [['?'], '?', 'This list', (actions) => actions.help()],
];

export class Chords {
  /** A control byte. */
  prefix = 0x1c;
  private armed = false;

  constructor(private readonly actions: ChordActions) {}

  get prefixLabel(): string {
    return controlLabel(this.prefix);
  }

  get help(): [keys: string, meaning: string][] {
    const { prefixLabel } = this;
    const chords = CHORDS.map(([, shown, meaning]): [string, string] => [`${prefixLabel} ${shown}`, meaning]);
    return [...chords, [`${prefixLabel} ${prefixLabel}`, `Type ${prefixLabel} itself`]];
  }

  /** Takes what one key sends, and returns whether it was part of a chord and so is not for the session. */
  take(key: string): boolean {
    const isPrefix = key === String.fromCharCode(this.prefix);
    const { armed } = this;
    this.armed = isPrefix && !armed;
    if (!armed) return isPrefix;
    CHORDS.find(([keys]) => keys.includes(key))?.[3](this.actions, key);
    return !isPrefix;
  }
}
