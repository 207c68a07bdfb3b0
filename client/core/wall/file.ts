// Parses and formats the wall file: a version line, then a line for each session. Lines that do not parse are kept
// unchanged.
import { TRANSPORTS } from '../../../machine/settings';
import { asFailure, Failure } from '../../../protocol/failure';
import { formatTarget, parseSpec } from '../../../protocol/target';
import { hasControls } from '../../../protocol/text';
import { type Destination, daemonKey } from '../route/destination';
import { checkSshFlag } from '../route/ssh-flags';

const FORMAT = 1;
const VERSION_LINE = /^mux-wall\s+(\d+)$/;

/** Beyond this, the oldest lines are removed. It is more sessions than anyone pages through. */
export const ENTRIES_MAX = 256;

export interface Entry extends Destination {
  name: string;
  /** Without one, the line stands for whichever session has the name. */
  id?: string;
  readOnly?: boolean;
}

export interface WallLine {
  text: string;
  entry?: Entry;
  /** What is wrong with a damaged line. */
  fault?: string;
}

const FIELDS = ['id', 'sock', 'transport', 'muxd'] as const;

function unquote(value: string): string {
  try {
    return value.startsWith('"') ? JSON.parse(value) : value;
  } catch {
    throw new Error(`${value} is not a whole quoted value`);
  }
}

function parseEntry(text: string): Entry {
  const [first = '', ...words] = text.replace(/\s+#(\s[^"]*)?$/, '').match(/[\w-]+="(?:[^"\\]|\\.)*"|\S+/g) ?? [];
  const { target, name } = parseSpec(first);
  if (!name) throw new Error('it names no session');
  const entry: Entry = { target, name };
  for (const word of words) {
    const [, flag, flagValue = ''] = /^(-\w)=(.*)$/s.exec(word) ?? [];
    if (flag && target.kind === 'ssh') {
      target.flags = [...(target.flags ?? []), checkSshFlag(flag, unquote(flagValue))];
      continue;
    }
    const field = FIELDS.find((each) => word.startsWith(`${each}=`));
    const value = field && unquote(word.slice(field.length + 1));
    if (word === 'read-only') entry.readOnly = true;
    else if (!field || !value || hasControls(value)) throw new Error(`"${word}" is not a field with a value`);
    else if (field !== 'transport') entry[field] = value;
    else entry.transport = TRANSPORTS.find((each) => each === value);
    if (field === 'transport' && !entry.transport) throw new Error(`"${value}" is not a transport`);
  }
  return entry;
}

function parseLine(text: string): WallLine {
  const trimmed = text.trim();
  const version = Number(VERSION_LINE.exec(trimmed)?.[1]);
  if (version > FORMAT)
    throw new Failure('wall_format', `it has format ${version}, from a newer mux`, 'upgrade this one');
  if (trimmed === '' || trimmed.startsWith('#') || version >= 0) return { text };
  try {
    return { text, entry: parseEntry(trimmed) };
  } catch (error) {
    return { text, fault: asFailure(error).summary };
  }
}

/** Throws for a later format, whose lines may mean something else. */
export function parseWall(text: string): WallLine[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n').map(parseLine);
}

export function formatWall(lines: WallLine[]): string {
  const texts = lines.map(({ text }) => text);
  if (!texts.some((text) => VERSION_LINE.test(text.trim()))) texts.unshift(`mux-wall ${FORMAT}`);
  return `${texts.join('\n')}\n`;
}

function formatEntry(entry: Entry): string {
  const { target } = entry;
  const pairs = [...FIELDS.map((field) => [field, entry[field]]), ...((target.kind === 'ssh' && target.flags) || [])];
  const fields = pairs.flatMap(([field, value]) =>
    value ? `${field}=${/^[!$-~]+$/.test(value) ? value : JSON.stringify(value)}` : [],
  );
  return [`${formatTarget(entry.target)}#${entry.name}`, ...fields, ...(entry.readOnly ? ['read-only'] : [])].join(' ');
}

function sameName(a: Entry, b: Entry): boolean {
  return a.name === b.name && daemonKey(a) === daemonKey(b);
}

/**
 * Adds or updates a session's line in place. It replaces the line of an ended session with the same name. The line
 * stays read-only for as long as the session has only been watched.
 */
export function withEntry(lines: WallLine[], entry: Entry): WallLine[] {
  const known =
    lines.find((each) => each.entry && each.entry.id === entry.id) ??
    lines.find((each) => each.entry && sameName(each.entry, entry));
  const workedIn = known?.entry && !known.entry.readOnly && (known.entry.id ?? entry.id) === entry.id;
  const line = parseLine(formatEntry({ ...entry, readOnly: entry.readOnly && !workedIn }));
  // A remote daemon chose the name and the id, so write the line only if it reads back unchanged.
  if (line.entry?.name !== entry.name || line.entry.id !== entry.id || hasControls(line.text)) return lines;
  if (known?.entry && formatEntry(known.entry) === line.text) return lines;
  const all = known ? lines.map((each) => (each === known ? line : each)) : [...lines, line];
  const oldest = new Set(all.filter((each) => each.entry).slice(0, -ENTRIES_MAX));
  return all.filter((each) => !oldest.has(each));
}

export function withoutEntry(lines: WallLine[], entry: Entry): WallLine[] {
  return lines.filter(
    (each) => !each.entry || (each.entry.id ? each.entry.id !== entry.id : !sameName(each.entry, entry)),
  );
}
