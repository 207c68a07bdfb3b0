// Which key does which action: the table of actions.ts, with the user's own bindings over it.
import { stripControls } from '../protocol/text';
import { keyLabel } from '../terminal/input/keys';
import { type Action, actionsOn, type Surface } from './actions';

export const DEFAULT_PREFIX = 'C-\\';

export interface Binding<On extends Surface> {
  action: Action<On>;
  /** For `popup` and `run`: a line for /bin/sh. */
  command?: string;
  /** For a bare key: the programs that get the keystroke themselves. */
  except?: readonly string[];
}

/** By the key's name. Undefined takes a key's action away. */
export type Bindings<On extends Surface> = ReadonlyMap<string, Binding<On> | undefined>;

type HelpRow = [keys: string, help: string];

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
  readonly keys: Bindings<On>;
  readonly bareKeys: Bindings<On>;
  readonly prefixLabel: string;

  /** `prefix` is a key's name. `keys` are those after it. */
  constructor(
    private readonly surface: On,
    readonly prefix: string,
    { keys = new Map(), bareKeys = new Map() }: { keys?: Bindings<On>; bareKeys?: Bindings<On> } = {},
  ) {
    const defaults = actionsOn(surface).flatMap(({ name, keys: own }) =>
      (name === 'send-prefix' ? [prefix] : own).map((key) => [key, { action: name }] as const),
    );
    this.keys = new Map([...defaults, ...keys]);
    this.bareKeys = bareKeys;
    this.prefixLabel = keyLabel(prefix);
  }

  /** Whether it matters to any bare key which program has the terminal. */
  get hasExceptions(): boolean {
    return [...this.bareKeys.values()].some((binding) => binding?.except?.length);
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
  helpRows(): HelpRow[] {
    const actions = actionsOn(this.surface).map((action) => ({ ...action, bound: keysOf(this.keys, action.name) }));
    const rows = [...new Set(actions.map(({ help }) => help))].flatMap((help): HelpRow[] => {
      const group = actions.filter((action) => action.help === help);
      const shared = group.length === 1 || group.every(({ keys, bound }) => keys.join() === bound.join());
      if (group[0]?.name === 'send-prefix')
        return [[group[0].bound.map(keyLabel).join(' '), `send ${this.prefixLabel} itself`]];
      if (shared) return [[shown(group.flatMap(({ bound }) => bound)), help]];
      return group.map(({ bound, name }) => [shown(bound), name]);
    });
    const bare = actions.map(({ name }): HelpRow => [shown(keysOf(this.bareKeys, name)), `${name} (no prefix)`]);
    return [...rows, ...commandRows(this.keys), ...bare, ...commandRows(this.bareKeys, ' (no prefix)')].filter(
      ([keys]) => keys,
    );
  }
}

function keysOf(bindings: Bindings<Surface>, action: string): string[] {
  return [...bindings].flatMap(([key, bound]) => (bound?.action === action && bound.command === undefined ? key : []));
}

function commandRows(bindings: Bindings<Surface>, note = ''): HelpRow[] {
  return [...bindings].flatMap(([key, bound]): HelpRow[] =>
    bound?.command === undefined ? [] : [[shown([key]), `${bound.action}${note}: ${stripControls(bound.command)}`]],
  );
}
