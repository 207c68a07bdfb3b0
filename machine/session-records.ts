// The records of a daemon's sessions on disk. A daemon writes them, and `mux ls` reads them where none runs.
//
//     STATE/daemons/NAME.MACHINE.sessions/
//         ID.json      what the session is, and once it is over, how it ended
//         ID.output    its screen and history; see server/saving/output-file.ts
//         *.old        the generation before each, which is read if that one is damaged
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { AttentionList, mainAttention } from '../protocol/attention';
import { ignoringErrors } from '../protocol/failure';
import { count, dictionary, flag, Size } from '../protocol/fields';
import { type EndedSession, SessionEnd } from '../protocol/session';
import { SavedSplit } from '../protocol/split-tree';
import { daemonFile, shortHash } from './registry';

export const RECORD_FORMAT = 1;

/** How long an ended session is kept. Longer than a holiday. */
export const ENDED_AGE_MAX_MS = 30 * 86_400_000;

/** A later version must read this, so fields are only ever added. The environment is never among them. */
export const SessionRecord = v.object({
  format: v.literal(RECORD_FORMAT),
  id: v.string(),
  /** Its daemon's. */
  socket: v.string(),
  name: v.string(),
  tags: dictionary,
  command: v.array(v.string()),
  /** The command was the user's login shell. */
  login: flag,
  cwd: v.string(),
  /** The command line of the job that had the terminal, if that was not the session's own program. */
  running: v.optional(v.string()),
  title: v.string(),
  attention: v.optional(AttentionList),
  split: v.optional(SavedSplit),
  size: Size,
  /** Its limit on lines of history. */
  history: count,
  createdAt: count,
  usedAt: count,
  /** The id of the ended session that it was restored from. */
  restoredFrom: v.optional(v.string()),
  /** Absent while it runs, and so also after a power cut. */
  end: v.optional(v.object({ ...SessionEnd.entries, at: count })),
});
export type SessionRecord = v.InferOutput<typeof SessionRecord>;

export type EndedRecord = SessionRecord & Required<Pick<SessionRecord, 'end'>>;

/** A home folder may be shared between machines, and a host name may change. The machine's id does neither. */
export function savesFolder(socket: string): string {
  const machine = ignoringErrors(() => readFileSync('/etc/machine-id', 'latin1').trim()) ?? '';
  return daemonFile(socket, `${shortHash(machine)}.sessions`);
}

export function savePath(folder: string, id: string, kind: 'json' | 'output' | '*'): string {
  return join(folder, `${id}.${kind}`);
}

/** A file and the generation before it, in the order in which to try them. */
export function generationsOf(path: string): [string, string] {
  return [path, `${path}.old`];
}

/** The ids that have any file. */
export function savedIds(folder: string): string[] {
  const names = ignoringErrors(() => readdirSync(folder)) ?? [];
  return [...new Set(names.flatMap((name) => /^(\w+)\.(json|output)/.exec(name)?.[1] ?? []))];
}

export interface FoundRecords {
  /** `unstamped`: its daemon never saw it end, so `end.at` is when it was last saved. */
  records: { record: EndedRecord; unstamped: boolean }[];
  /** For each session whose record cannot be read, a pattern of its files. */
  damaged: string[];
}

function readRecord(path: string, id: string): FoundRecords['records'][number] | undefined {
  return ignoringErrors(() => {
    const record = v.parse(SessionRecord, JSON.parse(readFileSync(path, 'utf8')));
    const end = record.end ?? { reason: 'lost', exitCode: null, at: Math.floor(statSync(path).mtimeMs) };
    return record.id === id ? { record: { ...record, end }, unstamped: !record.end } : undefined;
  });
}

/** The records of these sessions, none of which may be running. */
export function readRecords(folder: string, ids = savedIds(folder)): FoundRecords {
  const found: FoundRecords = { records: [], damaged: [] };
  for (const id of ids) {
    const [path, older] = generationsOf(savePath(folder, id, 'json'));
    const entry = readRecord(path, id) ?? readRecord(older, id);
    if (entry) found.records.push(entry);
    else found.damaged.push(savePath(folder, id, '*'));
  }
  return found;
}

/** The sockets of this machine's daemons that have sessions on disk, whether or not they run. */
export function socketsWithSaves(): string[] {
  const parent = dirname(savesFolder(''));
  return (ignoringErrors(() => readdirSync(parent)) ?? []).flatMap((name) => {
    const socket = readRecords(join(parent, name)).records[0]?.record.socket;
    return socket && savesFolder(socket) === join(parent, name) ? socket : [];
  });
}

export function describeRecord({ end, size, ...record }: EndedRecord): EndedSession {
  const { id, name, command, tags, title, cwd, running = null, createdAt, usedAt } = record;
  const { reason, exitCode, at: endedAt } = end;
  const attention = mainAttention(record.attention);
  const times = { createdAt, usedAt, endedAt };
  return { id, name, command, tags, title, cwd, running, attention, ...size, ...times, reason, exitCode };
}
