// Works out the settings that the commands of a tmux.conf amount to, and which lines do not carry over.
import { HISTORY_MAX } from '../../../machine/settings';
import { messageOf, usageFailure } from '../../../protocol/failure';
import { parseFlags } from '../../../protocol/tmux/flags';
import { parseKeySpelling } from '../../../terminal/input/key-spelling';
import { Keymap } from '../../keymap';
import { canBePrefix } from '../../prefix';
import { type BindingValue, bindingFor, boundCommands, VIM_PROGRAMS } from './binding';
import type { ConfigEntry, ConfigLine } from './read';

export interface ImportedSettings {
  prefix: string;
  history?: number;
  status?: boolean;
  tmux?: boolean;
  keys?: Map<string, BindingValue>;
  bareKeys?: Map<string, BindingValue>;
}

export type ImportNote = ConfigLine & { reason: string };

const SET = { name: 'set-option', flags: 'aFgopqst:uUw', operands: [1, 2] } as const;
const BIND = { name: 'bind-key', flags: 'nrN:T:t:c', operands: [1, Infinity] } as const;
const UNBIND = { name: 'unbind-key', flags: 'anqT:t:c', operands: [0, 1] } as const;

/** The keys after the prefix that tmux and mux both bind, for much the same thing. */
const SHARED_KEYS = [...'ds;c,x&np123456789()$.%"o {}z!w[]?', 'Left', 'Down', 'Up', 'Right'];

const REASONS: [options: RegExp, reason: string][] = [
  [/^@plugin$/, 'mux has no plugins'],
  [/^@/, 'it is for a plugin'],
  [/-(style|fg|bg|attr|colou?r|format)$|^(status|window-status|pane-border)-/, 'mux has its own look'],
  [/^(pane-)?base-index$/, 'mux numbers windows from 1'],
  [/^(escape-time|focus-events|mouse|renumber-windows|set-clipboard|terminal-|extended-keys|xterm-keys)/, 'not needed'],
  [/^prefix2$/, 'mux has one prefix'],
];

const NAVIGATOR_KEYS = { 'C-h': 'left', 'C-j': 'down', 'C-k': 'up', 'C-l': 'right' };

function keyOf(spelling = ''): string {
  const key = parseKeySpelling(spelling);
  if (key !== undefined) return key;
  throw usageFailure(/Mouse|Wheel|Click/.test(spelling) ? 'mux does not rebind the mouse' : 'mux has no such key');
}

/** A spelling that the settings read as this key. There, `C-H` is `C-h`. */
function spellingOf(key: string): string {
  const spelling = key.replace(/ $/, 'Space').replace(/^C-@$/, 'C-Space');
  return parseKeySpelling(spelling) === key ? spelling : spelling.replace(/.$/u, 'S-$&');
}

class Conversion {
  readonly notes: ImportNote[] = [];
  private readonly settings: ImportedSettings = { prefix: 'C-b' };
  private readonly tables = {
    prefix: new Map<string, { value: BindingValue; at: ConfigLine }>(),
    root: new Map<string, { value: BindingValue; at: ConfigLine }>(),
  };

  add(entry: ConfigEntry): void {
    try {
      if ('problem' in entry) throw usageFailure(entry.problem);
      const [name, ...args] = entry.words;
      if (name === 'set-option' || name === 'set-window-option') this.set(args, entry);
      else if (name === 'bind-key') this.bind(args, entry);
      else if (name === 'unbind-key') this.unbind(args, entry);
      // An assignment has done its work, in the lines that use it.
      else if (!/^(%hidden\s+)?\w+=/.test(entry.text)) throw usageFailure(`the settings have nothing like ${name}`);
    } catch (error) {
      this.note(entry, messageOf(error));
    }
  }

  finish(): ImportedSettings {
    const { settings, tables } = this;
    for (const [key, { value, at }] of tables.root) {
      if (key !== settings.prefix && value !== 'send-prefix') continue;
      tables.root.delete(key);
      this.note(at, 'a bare key cannot be the prefix, or send it');
    }
    const [keys, bareKeys] = [tables.prefix, tables.root].map((table) => {
      const values = new Map([...table].map(([key, { value }]) => [spellingOf(key), value]));
      return values.size > 0 ? values : undefined;
    });
    const values = [...(keys?.values() ?? []), ...(bareKeys?.values() ?? [])];
    // A navigator in vim needs TMUX, and so does a command that runs tmux by name.
    const needsStandIn = (value: BindingValue) =>
      typeof value !== 'string' &&
      ('except' in value || /(?<!mux-)\btmux\b|\bsesh\b/.test(Object.values(value).join()));
    this.noteLostActions();
    return {
      ...settings,
      prefix: spellingOf(settings.prefix),
      tmux: values.some(needsStandIn) || undefined,
      keys,
      bareKeys,
    };
  }

  private note({ file, line, text }: ConfigLine, reason: string): void {
    this.notes.push({ file, line, text, reason });
  }

  /** A tmux.conf knows nothing of mux's own actions, such as `accept`, and so may take their only key. */
  private noteLostActions(): void {
    const defaults = new Keymap('terminal', this.settings.prefix).keys;
    const bound = JSON.stringify(
      Object.values(this.tables).flatMap((table) => [...table.values()].map(({ value }) => value)),
    );
    for (const [key, { at }] of this.tables.prefix) {
      const action = defaults.get(key)?.action;
      const isKept = [...defaults].some(([other, each]) => each?.action === action && !this.tables.prefix.has(other));
      if (!action || isKept || SHARED_KEYS.includes(key) || key === this.settings.prefix) continue;
      if (!bound.includes(`"${action}"`))
        this.note(at, `carried over, but mux's action ${action} now needs another key`);
    }
  }

  private set(args: string[], at: ConfigLine): void {
    const { settings } = this;
    const flags = parseFlags(SET, args);
    const [name = '', value = ''] = flags.operands;
    if (flags.has('u') || flags.has('U')) throw usageFailure('it only restores a default of tmux');
    if (name === 'prefix') {
      if (!canBePrefix(keyOf(value)))
        throw usageFailure('a terminal sends that key as another, so it cannot be the prefix');
      settings.prefix = keyOf(value);
    } else if (name === 'history-limit') {
      if (!/^\d+$/.test(value)) throw usageFailure('that is not a number of lines');
      settings.history = Math.min(Number(value), HISTORY_MAX);
      if (Number(value) > HISTORY_MAX)
        this.note(at, `carried over as ${HISTORY_MAX}, which is the most that mux keeps`);
    } else if (name === 'status') settings.status = !/^(off|0|no)$/.test(value);
    else if (name === '@plugin' && /\bvim-tmux-navigator\b/.test(value)) {
      for (const [key, side] of Object.entries(NAVIGATOR_KEYS)) {
        this.tables.root.set(key, { value: { action: `focus-${side}`, except: [...VIM_PROGRAMS, 'fzf'] }, at });
      }
    } else {
      // Someone who has styled the status line uses it.
      if (/^status-(?!keys|utf8)/.test(name)) settings.status ??= true;
      throw usageFailure(REASONS.find(([options]) => options.test(name))?.[1] ?? 'mux has no such setting');
    }
  }

  private tableOf(flags: ReturnType<typeof parseFlags>) {
    const name = flags.get('T') ?? flags.get('t') ?? (flags.has('n') ? 'root' : 'prefix');
    if (name === 'prefix' || name === 'root') return this.tables[name];
    throw usageFailure(name.includes('copy') ? 'copy mode has fixed keys' : 'mux has no key tables');
  }

  private bind(args: string[], at: ConfigLine): void {
    const flags = parseFlags(BIND, args);
    const table = this.tableOf(flags);
    const [spelling, ...words] = flags.operands;
    const key = keyOf(spelling);
    if (words.length === 0) throw usageFailure('it binds no command');
    table.delete(key);
    const commands = boundCommands(words);
    const [[name, sent = '', more] = [], another] = commands;
    const sendsPrefix = name === 'send-keys' && !more && !another && parseKeySpelling(sent) === this.settings.prefix;
    if (name === 'send-prefix' && sent === '-2') throw usageFailure('mux has one prefix');
    table.set(key, { value: sendsPrefix ? 'send-prefix' : bindingFor(commands, key), at });
  }

  private unbind(args: string[], at: ConfigLine): void {
    const flags = parseFlags(UNBIND, args);
    const table = this.tableOf(flags);
    const keys = flags.has('a') ? [...table.keys(), ...SHARED_KEYS] : [keyOf(flags.operands[0])];
    for (const key of keys) {
      table.delete(key);
      if (table === this.tables.prefix && SHARED_KEYS.includes(key)) table.set(key, { value: 'none', at });
    }
  }
}

export function convertConfig(entries: ConfigEntry[]): { settings: ImportedSettings; notes: ImportNote[] } {
  const conversion = new Conversion();
  for (const entry of entries) conversion.add(entry);
  return { settings: conversion.finish(), notes: conversion.notes };
}
