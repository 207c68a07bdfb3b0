// Which key does which action: the table of actions.ts, with the user's own bindings over it.
import { controlLabel } from '../terminal/input/keys';
import { type Action, actionsOn, type Surface } from './actions';

export interface Bindings<On extends Surface> {
  /** After the prefix. Undefined takes a key's action away. */
  keys?: ReadonlyMap<string, Action<On> | undefined>;
  bareKeys?: ReadonlyMap<string, Action<On> | undefined>;
}

const SHORT_FORMS: Record<string, string> = {
  '1 2 3 4 5 6 7 8 9': '1-9',
  'Left h Down j Up k Right l': 'arrows hjkl',
  'PageUp PageDown': 'PgUp PgDn',
};

function shown(keys: readonly string[]): string {
  const listed = keys.map((key) => key.replace(/(^|-) $/, '$1Space')).join(' ');
  return SHORT_FORMS[listed] ?? listed;
}

export class Keymap<On extends Surface> {
  readonly keys: ReadonlyMap<string, Action<On> | undefined>;
  readonly bareKeys: ReadonlyMap<string, Action<On> | undefined>;
  readonly prefixLabel: string;

  /** `prefix` is a control byte. */
  constructor(
    private readonly surface: On,
    readonly prefix: number,
    { keys = new Map(), bareKeys = new Map() }: Bindings<On> = {},
  ) {
    const defaults = actionsOn(surface).flatMap((action) => action.keys.map((key) => [key, action.name] as const));
    this.keys = new Map([...defaults, ...keys]);
    this.bareKeys = bareKeys;
    this.prefixLabel = controlLabel(prefix);
  }

  repeats(action: Action<On> | undefined): boolean {
    return actionsOn(this.surface).some(({ name, repeats }) => name === action && repeats);
  }

  /** The first key for it after the prefix. */
  keyFor(action: Action<On>): string | undefined {
    const [key] = keysOf(this.keys, action);
    return key && shown([key]);
  }

  /** How to do it, for a message: such as "Ctrl-\ d". */
  describe(action: Action<On>): string {
    const [key, [bare]] = [this.keyFor(action), keysOf(this.bareKeys, action)];
    return key ? `${this.prefixLabel} ${key}` : bare ? shown([bare]) : `a key bound to ${action}`;
  }

  unknownChord(key: string): string {
    const chord = key ? `${this.prefixLabel} ${shown([key])}` : `that key after ${this.prefixLabel}`;
    return `${chord} is not a chord; ${this.describe('help' as Action<On>)} lists them`;
  }

  /** Actions that share a text share a row, unless their keys have been changed. Each then goes by its name. */
  helpRows(): [keys: string, help: string][] {
    const actions = actionsOn(this.surface).map((action) => ({ ...action, bound: keysOf(this.keys, action.name) }));
    const rows = [...new Set(actions.map(({ help }) => help))].flatMap((help): [string, string][] => {
      const group = actions.filter((action) => action.help === help);
      const shared = group.length === 1 || group.every(({ keys, bound }) => keys.join() === bound.join());
      if (shared) return [[shown(group.flatMap(({ bound }) => bound)), help]];
      return group.map(({ bound, name }) => [shown(bound), name]);
    });
    const bare = actions.map(({ name }): [string, string] => [
      shown(keysOf(this.bareKeys, name)),
      `${name} (no prefix)`,
    ]);
    const itself: [string, string] = [this.prefixLabel, `send ${this.prefixLabel} itself`];
    return [...rows, itself, ...bare].filter(([keys]) => keys);
  }
}

function keysOf(bindings: ReadonlyMap<string, string | undefined>, action: string): string[] {
  return [...bindings].flatMap(([key, bound]) => (bound === action ? key : []));
}
