// Reads options, hooks and environments through their scopes.

import type { TmuxState, Variable } from '../state';
import { OPTIONS, type OptionScope } from './option-table';
import type { Pane } from './view';

export type Values = Record<string, string>;

/** One place where options are set. */
export interface Level {
  scope: OptionScope;
  /** Undefined for a global level. */
  pane?: Pane;
}

/** The members of an array, by rising index. */
export function membersOf(values: Values, name: string): [index: number, value: string][] {
  const indexes = Object.keys(values).flatMap((key) =>
    key.startsWith(`${name}[`) ? Number(key.slice(name.length + 1, -1)) : [],
  );
  return indexes.sort((a, b) => a - b).map((index) => [index, values[`${name}[${index}]`] as string]);
}

/** A number of cells, or a percentage of `whole`. Undefined for anything else. */
export function cellsOrShare(text: string, whole: number): number | undefined {
  const [, digits, percent] = /^\s*\+?(\d+)(%?)$/.exec(text) ?? [];
  if (!digits || (percent && Number(digits) > 100)) return undefined;
  return percent ? Math.floor((whole * Number(digits)) / 100) : Number(digits);
}

export class Options {
  constructor(private readonly state: TmuxState) {}

  /** What is set at this very level. An array that is set has an entry of its own, besides those of its members. */
  valuesAt({ scope, pane }: Level): Values {
    if (!pane || scope === 'server') return this.state.options[scope === 'pane' ? 'window' : scope];
    return (scope === 'pane' ? pane : pane[scope]).note.options;
  }

  hooksAt({ scope, pane }: Level): Values {
    const global = scope === 'pane' ? 'window' : scope;
    const key = !pane || scope === 'server' ? global : (scope === 'pane' ? pane : pane[scope]).id;
    this.state.hooks[key] ??= {};
    return this.state.hooks[key];
  }

  /** This level, and then those that it inherits from. */
  chain({ scope, pane }: Level): Level[] {
    if (!pane || scope === 'server') return [{ scope }];
    return scope === 'pane'
      ? [{ scope, pane }, ...this.chain({ scope: 'window', pane })]
      : [{ scope, pane }, { scope }];
  }

  /** Undefined where the option is set nowhere. */
  explicit(name: string, pane?: Pane): string | undefined {
    const known = OPTIONS.get(name.replace(/\[\d+\]$/, ''))?.scope;
    if (!known && !name.startsWith('@')) return undefined;
    const scopes: OptionScope[] = known ? [known] : ['server', 'pane', 'session'];
    const levels = scopes.flatMap((scope) => this.chain({ scope, pane }));
    return levels.map((level) => this.valuesAt(level)[name]).find((value) => value !== undefined);
  }

  /** The value of a global option that has not been set. */
  initial(name: string): string {
    const shell = name === 'default-shell' ? this.variable('SHELL') : undefined;
    return shell?.startsWith('/') ? shell : (OPTIONS.get(name)?.initial ?? '');
  }

  get(name: string, pane?: Pane): string {
    return this.explicit(name, pane) ?? this.initial(name);
  }

  isOn(name: string, pane?: Pane): boolean {
    return this.get(name, pane) === 'on';
  }

  list(name: string, pane?: Pane): string[] {
    const levels = this.chain({ scope: OPTIONS.get(name)?.scope ?? 'server', pane });
    const values = levels.map((level) => this.valuesAt(level)).find((each) => name in each);
    return values ? membersOf(values, name).map(([, value]) => value) : this.initial(name).split(' ').filter(Boolean);
  }

  /** The commands of a hook, from the nearest level that has it. */
  hook(name: string, pane?: Pane): string[] {
    const levels = (['session', 'pane'] as const).flatMap((scope) => this.chain({ scope, pane }));
    const values = levels.map((level) => this.hooksAt(level)).find((each) => name in each);
    return membersOf(values ?? {}, name).map(([, value]) => value);
  }

  /** By a session's id, or `global`. */
  environment(key: string): Variable[] {
    this.state.environments[key] ??= [];
    return this.state.environments[key];
  }

  variable(name: string, pane?: Pane): string | undefined {
    const own = pane ? this.environment(pane.session.id) : [];
    return (own.find((each) => each.name === name) ?? this.environment('global').find((each) => each.name === name))
      ?.value;
  }

  /** What a new program gets: the global environment, and over it that of its session. */
  programEnvironment(own: Variable[]): Record<string, string> {
    const merged = new Map([...this.environment('global'), ...own].map((each) => [each.name, each]));
    const exported = [...merged.values()].filter(({ value, hidden }) => value !== undefined && !hidden);
    return Object.fromEntries(exported.map(({ name, value = '' }) => [name, value]));
  }
}
