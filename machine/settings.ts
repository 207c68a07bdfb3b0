// The user's settings file, and the defaults.
import { join } from 'node:path';
import { usageFailure } from '../protocol/failure';
import { formatTarget, hostOf, parseTarget, type Target } from '../protocol/target';
import { configFolder } from './folders';
import { type Field, readYaml } from './yaml';

export const TRANSPORTS = ['auto', 'ssh', 'wss', 'quic'] as const;
export type TransportChoice = (typeof TRANSPORTS)[number];

/** What the daemon keeps of a session on disk: all of it, all but its output, or nothing. */
const SAVE_MODES = ['history', 'names', 'off'] as const;
export type SaveMode = (typeof SAVE_MODES)[number];

const PREDICT_MODES = ['auto', 'always', 'never'] as const;
export type PredictMode = (typeof PREDICT_MODES)[number];

/** Lines of history in one session: 14 MB as plain rows of 120 columns, 200 MB at worst. */
const HISTORY_MAX = 100_000;

export interface HostDefaults {
  /** As if -A were given. */
  agent: boolean;
  transport: TransportChoice;
  predict: PredictMode;
  muxd?: string;
  sock?: string;
}

export interface Settings {
  /** A control byte. */
  prefix: number;
  /** By the key as it is written. Only `mux` checks these, so a mistake in one stops no other program. */
  keys: ReadonlyMap<string, Field>;
  bareKeys: ReadonlyMap<string, Field>;
  /** The names of the programs that get bare keys themselves. */
  bareKeysExcept: string[];
  /** Lines. */
  history: number;
  save: SaveMode;
  transport: TransportChoice;
  predict: PredictMode;
  /** Whether the daemon opens a direct listener for ssh clients, and on which ports. True is any port. */
  direct: boolean | { from: number; to: number };
  /** By target, as `formatTarget` writes it. */
  hosts: ReadonlyMap<string, Partial<HostDefaults>>;
}

export const DEFAULT_SETTINGS: Settings = {
  prefix: 0x1c,
  keys: new Map(),
  bareKeys: new Map(),
  bareKeysExcept: [],
  history: 10_000,
  save: 'history',
  transport: 'auto',
  predict: 'auto',
  direct: true,
  hosts: new Map(),
};

/** The control bytes that are also keys of their own, which a prefix would take away. */
const TAKEN_KEYS: Record<number, string> = { 9: 'Tab', 10: 'Enter', 13: 'Enter', 27: 'Escape' };

function readPrefix(field: Field): number {
  const [, key] = /^(?:C-|Ctrl[-+]|\^)([a-z@[\\\]^_]|Space)$/i.exec(field.text()) ?? [];
  if (!key) throw field.wrong('is not a control key', 'write one such as C-a');
  const byte = key.length > 1 ? 0 : key.charCodeAt(0) & 0x1f;
  if (byte in TAKEN_KEYS) throw field.wrong(`is the same byte as ${TAKEN_KEYS[byte]}`, 'choose another key');
  return byte;
}

function readHistory(field: Field): number {
  const text = field.text();
  if (/^\d+$/.test(text) && Number(text) <= HISTORY_MAX) return Number(text);
  throw field.wrong(`is not a number of lines from 0 to ${HISTORY_MAX}`, 'write one in digits');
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

function switchOf(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

function readAgent(field: Field): boolean {
  const on = switchOf(field.text());
  if (on === undefined) throw field.wrong('is not a switch', 'write true or false');
  return on;
}

function readDirect(field: Field): Settings['direct'] {
  const on = switchOf(field.text());
  if (on !== undefined) return on;
  const [, first, last = first] = /^(\d+)(?: *- *(\d+))?$/.exec(field.text()) ?? [];
  const [from, to] = [Number(first), Number(last)];
  if (from >= 1 && from <= to && to <= 65535) return { from, to };
  throw field.wrong('is not a switch or a range of ports', 'write true, false, or a range such as 60000-60100');
}

/** Returns only the keys that have a value, so that the result can be merged over defaults. */
function readRecord<Value>(field: Field, readers: { [Key in keyof Value]-?: (field: Field) => Value[Key] }) {
  const keys = Object.keys(readers) as (keyof Value & string)[];
  const fields = field.record(keys);
  const values: Partial<Value> = {};
  for (const key of keys) if (!fields[key].empty) values[key] = readers[key](fields[key]);
  return values;
}

function targetKey(name: string, field: Field): string {
  try {
    return formatTarget(parseTarget(name));
  } catch {
    throw field.wrong('is not a target', 'write local, [user@]host, or a URL such as wss://host:port');
  }
}

function readHosts(field: Field): Settings['hosts'] {
  const text = (each: Field) => each.text();
  const readers = { agent: readAgent, transport: readTransport, predict: readPredict, muxd: text, sock: text };
  // Only --sock and MUX_SOCK choose a local daemon, so that every program finds the same one.
  const read = (name: string, host: Field) =>
    name === 'local'
      ? readRecord<Pick<HostDefaults, 'agent' | 'predict'>>(host, { agent: readAgent, predict: readPredict })
      : readRecord<HostDefaults>(host, readers);
  return new Map([...field.entries()].map(([name, host]) => [targetKey(name, host), read(name, host)]));
}

export async function loadSettings(): Promise<Settings> {
  const file = await readYaml(join(configFolder(), 'settings.yaml'), usageFailure);
  if (!file) return DEFAULT_SETTINGS;
  const chosen = readRecord<Settings>(file, {
    prefix: readPrefix,
    keys: (field) => field.entries(),
    bareKeys: (field) => field.entries(),
    bareKeysExcept: (field) => (field.isList ? field.list() : [field]).map((each) => each.text()),
    history: readHistory,
    save: readChoice(SAVE_MODES),
    transport: readTransport,
    predict: readPredict,
    direct: readDirect,
    hosts: readHosts,
  });
  return { ...DEFAULT_SETTINGS, ...chosen };
}

/** Settings for `user@host` override those for `host`. */
export function hostDefaults({ hosts, transport, predict }: Settings, target: Target): HostDefaults {
  const key = formatTarget(target);
  // `me@local` is an ssh host that happens to have that name, and must not get this machine's `agent` setting.
  const wider = target.kind === 'ssh' ? [hostOf(target.destination), target.destination] : [];
  const entries = [...wider.filter((name) => name !== 'local'), key].map((name) => hosts.get(name));
  return Object.assign({ agent: false, transport, predict }, ...entries);
}
