// The user's settings file, and the defaults.

import { join } from 'node:path';
import { ignoringErrors, usageFailure } from '../protocol/failure';
import { FORGES_MAX, normalizeForge } from '../protocol/forge';
import type { Target } from '../protocol/target';
import { configFolder } from './folders';
import { matchingEntries, normalizePatterns } from './host-patterns';
import { type Field, readYaml, textsOf } from './yaml';

export const TRANSPORTS = ['auto', 'ssh', 'wss', 'quic'] as const;
export type TransportChoice = (typeof TRANSPORTS)[number];

/** What the daemon keeps of a session on disk: all of it, encrypted or in the clear; all but its output; or nothing. */
const SAVE_MODES = ['encrypted', 'history', 'names', 'off'] as const;
export type SaveMode = (typeof SAVE_MODES)[number];

const PREDICT_MODES = ['auto', 'always', 'never'] as const;
export type PredictMode = (typeof PREDICT_MODES)[number];

/** Lines of history in one session: 14 MB as plain rows of 120 columns, 200 MB at worst. */
export const HISTORY_MAX = 100_000;

/** `true` is as if -A were given. `all` also covers the sessions that the user has not turned to. */
export type AgentChoice = boolean | 'all';

export interface HostDefaults {
  agent: AgentChoice;
  transport: TransportChoice;
  predict: PredictMode;
  gpg?: boolean;
  /** The forges that the host may get git's credentials for, as `normalizeForge` writes them. */
  credentials?: string[];
  muxd?: string;
  sock?: string;
  /** Lines such as `-L 3000`. Only `mux` reads them, since they may name variables of its environment. */
  forward?: Field[];
  /** Whether a URL opens without being accepted. */
  open?: 'ask' | 'always';
}

export interface Settings {
  /** As written; see client/prefix.ts. */
  prefix?: Field;
  /** Bindings, by the key's name as written. Only `mux` checks them, so a mistake in one stops no other program. */
  keys: ReadonlyMap<string, Field>;
  bareKeys: ReadonlyMap<string, Field>;
  /** While one of these programs has the terminal, it gets the keystrokes that `bareKeys` binds. */
  bareKeysExcept: string[];
  /** Whether `mux` shows a status line. */
  status: boolean;
  /** Whether every new session has TMUX and the stand-in for tmux. */
  tmux: boolean;
  /** Lines of history in each session. */
  history: number;
  save: SaveMode;
  transport: TransportChoice;
  predict: PredictMode;
  /** Whether the daemon opens a direct listener for ssh clients, and on which ports. True is any port. */
  direct: boolean | { from: number; to: number };
  /** The folder that `mux download` saves to. It may begin with `~`. */
  downloads: string;
  /** By list of patterns, as `normalizePatterns` writes it, in the file's order. */
  hosts: ReadonlyMap<string, Partial<HostDefaults>>;
}

export const DEFAULT_SETTINGS: Settings = {
  keys: new Map(),
  bareKeys: new Map(),
  bareKeysExcept: [],
  status: false,
  tmux: false,
  history: 10_000,
  save: 'encrypted',
  transport: 'auto',
  predict: 'auto',
  direct: true,
  downloads: '~/Downloads',
  hosts: new Map(),
};

function readHistory(field: Field): number {
  const text = field.text();
  if (!/^\d+$/.test(text))
    throw field.wrong(`is not a number of lines from 0 to ${HISTORY_MAX}`, 'write one in digits');
  if (Number(text) > HISTORY_MAX) throw field.wrong('is too large', `write at most ${HISTORY_MAX}`);
  return Number(text);
}

function readChoice<Word extends string>(words: readonly Word[]): (field: Field) => Word {
  return (field) => {
    const choice = words.find((each) => each === field.text());
    if (!choice) throw field.wrong('is not a known value', `use one of ${words.join(', ')}`);
    return choice;
  };
}

const readTransport = readChoice(TRANSPORTS);
const readPredict = readChoice(PREDICT_MODES);
const readOpen = readChoice(['ask', 'always']);

/** A list, or one value by itself. */
const readList = (field: Field) => (field.isList ? field.list() : [field]);

function switchOf(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

function readSwitch(field: Field): boolean {
  const on = switchOf(field.text());
  if (on === undefined) throw field.wrong('is not a switch', 'write true or false');
  return on;
}

function readAgent(field: Field): AgentChoice {
  const choice = field.text() === 'all' ? 'all' : switchOf(field.text());
  if (choice === undefined) throw field.wrong('is not a switch', 'write true, false or all');
  return choice;
}

function readForges(field: Field): string[] {
  const forges = textsOf(field).map((text) => {
    const forge = switchOf(text) === undefined && normalizeForge(text);
    if (forge) return forge;
    throw field.wrong(`has "${text}", which is not a forge`, 'write a list of HTTPS hosts, such as [github.com]');
  });
  if (forges.length > FORGES_MAX) throw field.wrong('is too long', `name at most ${FORGES_MAX} forges`);
  return forges;
}

function readDirect(field: Field): Settings['direct'] {
  const on = switchOf(field.text());
  if (on !== undefined) return on;
  const [, first, last = first] = /^(\d+)(?: *- *(\d+))?$/.exec(field.text()) ?? [];
  const [from, to] = [Number(first), Number(last)];
  if (from >= 1 && from <= to && to <= 65535) return { from, to };
  throw field.wrong('is not a switch or a range of ports', 'write true, false, or a range such as 60000-60100');
}

function readFolder(field: Field): string {
  if (!/^(~?\/|~$)/.test(field.text())) throw field.wrong('is not a full path', 'begin it with / or ~/');
  return field.text();
}

/** Returns only the keys that have a value, so that the result can be merged over defaults. */
function readRecord<Value>(field: Field, readers: { [Key in keyof Value]-?: (field: Field) => Value[Key] }) {
  const keys = Object.keys(readers) as (keyof Value & string)[];
  const fields = field.record(keys);
  const values: Partial<Value> = {};
  for (const key of keys) if (!fields[key].empty) values[key] = readers[key](fields[key]);
  return values;
}

function patternsKey(name: string, field: Field): string {
  const key = ignoringErrors(() => normalizePatterns(name));
  if (!key) throw field.wrong('is not a target', "write local, [user@]host, a pattern such as '*.corp', or a URL");
  if (!/(^| )[^!]/.test(key)) throw field.wrong('only excludes hosts', `write '* ${key}' for all the others`);
  return key;
}

function readHosts(field: Field): Settings['hosts'] {
  const text = (each: Field) => each.text();
  const readers = {
    agent: readAgent,
    gpg: readSwitch,
    credentials: readForges,
    transport: readTransport,
    predict: readPredict,
    muxd: text,
    forward: readList,
    open: readOpen,
    sock: text,
  };
  // Only --sock and MUX_SOCK choose a local daemon, so that every program finds the same one.
  const read = (name: string, host: Field) =>
    name.split(/[\s,]/).includes('local')
      ? readRecord<Pick<HostDefaults, 'agent' | 'predict' | 'open'>>(host, {
          agent: readAgent,
          predict: readPredict,
          open: readOpen,
        })
      : readRecord<HostDefaults>(host, readers);
  return new Map([...field.entries()].map(([name, host]) => [patternsKey(name, host), read(name, host)]));
}

export async function loadSettings(): Promise<Settings> {
  const file = await readYaml(join(configFolder(), 'settings.yaml'), usageFailure);
  if (!file) return DEFAULT_SETTINGS;
  const chosen = readRecord<Settings>(file, {
    prefix: (field) => field,
    keys: (field) => field.entries(),
    bareKeys: (field) => field.entries(),
    bareKeysExcept: textsOf,
    status: readSwitch,
    tmux: readSwitch,
    history: readHistory,
    save: readChoice(SAVE_MODES),
    transport: readTransport,
    predict: readPredict,
    direct: readDirect,
    downloads: readFolder,
    hosts: readHosts,
  });
  return { ...DEFAULT_SETTINGS, ...chosen };
}

/** Each setting comes from the most specific entry that matches the target and has it. */
export function hostDefaults({ hosts, transport, predict }: Settings, target: Target): HostDefaults {
  return Object.assign({ agent: false, transport, predict }, ...matchingEntries(hosts, target));
}
