// The records of a daemon's sessions on disk. A daemon writes them, and `mux ls` reads them where none runs.
//
//     STATE/daemons/NAME.MACHINE.sessions/
//         ID.json      what the session is, and once it is over, how it ended
//         ID.output    its screen and history; see server/session/saving/output-file.ts
//         *.old        the generation before each, which is read if that one is damaged
//         workspaces   how the sessions are arranged; see workspaces.ts
//         machine      whose folder this is; see folder.ts
//         clock        the age of ended sessions; see server/session/saving/daemon-clock.ts
//         shared-keys  the ids of the keys that clients have a copy of

import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { AttentionList, awaitsAnswer, mainAttention } from '../../protocol/attention';
import { toBytes, toText } from '../../protocol/bytes';
import { failingWith, ignoringErrors } from '../../protocol/failure';
import { count, dictionary, flag, Size } from '../../protocol/fields';
import { built } from '../../protocol/lazy-schema';
import { workspaceNamedIn } from '../../protocol/names';
import type { ENDED, Result } from '../../protocol/requests';
import { type EndedSession, SessionEnd } from '../../protocol/session';
import { endsWithProgram, ProgramStatus } from '../../protocol/status';
import { SplitCopy } from '../../protocol/workspace/split-tree';
import { sessionsOf } from '../../protocol/workspace/workspace';
import { listFolder, readText } from '../files';
import { daemonFiles } from '../registry';
import type { SaveMode } from '../settings';
import { savesFolder } from './folder';
import { OutputKeys } from './keys';
import { readWorkspaces } from './workspaces';

export const RECORD_FORMAT = 2;

/** The part of a record that programs have printed or people have typed. */
const PrivateFacts = v.object({
  /** The command line of the job that had the terminal, if that was not the session's own program. */
  running: v.optional(v.string()),
  title: v.string(),
  attention: v.optional(AttentionList),
  status: v.optional(ProgramStatus),
  /** The words of each command of the pipeline that a restore leaves typed; see server/session/resume-command.ts. */
  resume: v.optional(v.array(v.array(v.string()))),
});
export type PrivateFacts = v.InferOutput<typeof PrivateFacts>;

/** A later version must read this, so fields are only ever added. The environment is never among them. */
export const SessionRecord = v.object({
  format: v.picklist([1, RECORD_FORMAT]),
  id: v.string(),
  /** The socket of the session's daemon. */
  socket: v.string(),
  name: v.string(),
  tags: dictionary,
  command: v.array(v.string()),
  /** The command was the user's login shell. */
  login: flag,
  cwd: v.string(),
  /** The words of `muxa resume-with`. They are in the clear, because a reboot is what they are for and takes the key. */
  resumeWith: v.optional(v.array(v.string())),
  ...PrivateFacts.entries,
  /** The encrypted private facts as base64, and their key's id. Only the job's program name is then in the clear. */
  encrypted: v.optional(v.object({ key: v.string(), data: v.string() })),
  /** Only in format 1. */
  split: v.optional(SplitCopy),
  size: Size,
  /** Its limit on lines of history. */
  history: count,
  createdAt: count,
  usedAt: count,
  /** The id of the ended session that it was restored from. */
  restoredFrom: v.optional(v.string()),
  /** The output of `restoredFrom` could not be decrypted at the restore, so that session's files must be kept. */
  keepsEarlier: v.optional(v.boolean()),
  /** This session was restored without its output. It is kept only in case a client brings the key back. */
  superseded: v.optional(v.boolean()),
  /** Someone has read or acknowledged it since it ended, so its attention no longer counts. */
  seen: v.optional(v.boolean()),
  /** Absent while the session runs, and so after a power cut. `at` is wall time; for `clock`, see daemon-clock.ts. */
  end: v.optional(v.object({ ...built(SessionEnd).entries, at: count, clock: v.optional(count) })),
});
export type SessionRecord = v.InferOutput<typeof SessionRecord>;
export type EndedRecord = SessionRecord & Required<Pick<SessionRecord, 'end'>>;

/** The fields in which a record stores the private facts. An unknown mode stores as little as `names` does. */
export function storedFacts(facts: PrivateFacts, mode: SaveMode | undefined, keys: OutputKeys) {
  if (mode === 'history') return facts;
  const clear = { running: facts.running?.split(' ')[0], title: '' };
  if (mode !== 'encrypted') return clear;
  return {
    ...clear,
    encrypted: { key: keys.current.id, data: keys.encrypt(toBytes(JSON.stringify(facts))).toString('base64') },
  };
}

/**
 * An ended session's decrypted facts or, where the key is missing, those that are stored in the clear. A lost session's
 * record may say that its program works or waits, which it no longer does.
 */
export function privateFactsOf(record: SessionRecord, keys: OutputKeys): PrivateFacts {
  const { encrypted, seen } = record;
  const plain = encrypted && keys.decrypt(encrypted.key, Buffer.from(encrypted.data, 'base64'));
  const decrypted = plain && ignoringErrors(() => v.parse(PrivateFacts, JSON.parse(toText(plain))));
  const { running, title, attention, status, resume } = decrypted ?? record;
  return {
    ...{ running, title, resume },
    attention: seen ? [] : attention?.filter((each) => !awaitsAnswer(each)),
    status: status && endsWithProgram(status) ? undefined : status,
  };
}

export function savePath(folder: string, id: string, kind: 'json' | 'output' | '*'): string {
  return join(folder, `${id}.${kind}`);
}

/** A file and the generation before it, in the order in which to try them. */
export function generationsOf(path: string): [string, string] {
  return [path, `${path}.old`];
}

/** The ids of the sessions that have any file in the folder. Throws where the folder is there and cannot be read. */
export function savedIds(folder: string): string[] {
  return [...new Set(listFolder(folder).flatMap((name) => /^(\w+)\.(json|output)/.exec(name)?.[1] ?? []))];
}

export function sharedKeysFile(folder: string): string {
  return join(folder, 'shared-keys');
}

export function readSharedKeys(folder: string): Set<string> {
  return new Set(ignoringErrors(() => readText(sharedKeysFile(folder)))?.match(/\w+/g));
}

/** Hides a superseded session whose key nobody has, or each session restored after a reboot would show twice. */
export function isListed({ superseded, encrypted }: SessionRecord, keys: OutputKeys, sharedKeys: Set<string>): boolean {
  return !superseded || !encrypted || keys.has(encrypted.key) || sharedKeys.has(encrypted.key);
}

export interface FoundRecords {
  /** `unstamped`: no daemon saw the session end, so `end.at` is when its record was last saved. */
  records: { record: EndedRecord; unstamped: boolean }[];
  /** For each session whose record is damaged, a glob pattern that matches its files. */
  damaged: string[];
  /** I/O errors that kept records from being read. A later try may succeed. */
  errors: unknown[];
}

/** Undefined where the file is missing or damaged. Throws where it cannot be read. */
function readRecordFile(path: string, id: string): FoundRecords['records'][number] | undefined {
  const text = readText(path);
  const record = ignoringErrors(() => v.parse(SessionRecord, JSON.parse(text ?? '')));
  if (record?.id !== id) return undefined;
  const end = record.end ?? { reason: 'lost', exitCode: null, at: Math.max(Math.floor(statSync(path).mtimeMs), 0) };
  return { record: { ...record, end }, unstamped: !record.end };
}

/** The records of these sessions, none of which may be running. */
export function readRecords(folder: string, ids = savedIds(folder)): FoundRecords {
  const found: FoundRecords = { records: [], damaged: [], errors: [] };
  for (const id of ids) {
    const [path, older] = generationsOf(savePath(folder, id, 'json'));
    try {
      const entry = readRecordFile(path, id) ?? readRecordFile(older, id);
      if (entry) found.records.push(entry);
      else found.damaged.push(savePath(folder, id, '*'));
    } catch (error) {
      found.errors.push(error);
    }
  }
  return found;
}

/** The sockets of this machine's daemons that have sessions on disk, whether or not they run. */
export function socketsWithSaves(): string[] {
  return daemonFiles('sessions').flatMap((folder) => {
    const socket = ignoringErrors(() => readRecords(folder).records[0]?.record.socket);
    return socket && savesFolder(socket) === folder ? socket : [];
  });
}

export function describeRecord(
  record: EndedRecord,
  keys: OutputKeys,
  workspace = workspaceNamedIn(record.name),
): EndedSession {
  const { id, name, command, tags, cwd, size, createdAt, usedAt, end } = record;
  const { title, running = null, attention, status = null } = privateFactsOf(record, keys);
  const ending = { endedAt: end.at, reason: end.reason, exitCode: end.exitCode };
  const described = { id, name, workspace, command, tags, title, cwd, running, attention: mainAttention(attention) };
  return { ...described, status, ...size, createdAt, usedAt, ...ending };
}

/** What a daemon at this socket would list, for when none runs. */
export function listWithoutDaemon(socket: string): Result<typeof ENDED> {
  const folder = savesFolder(socket);
  const { records, damaged } = failingWith('failed', `cannot read ${folder}`, 'check its mode and its disk', () => {
    const found = readRecords(folder);
    if (found.errors.length > 0) throw found.errors[0];
    return found;
  });
  const [keys, sharedKeys] = [new OutputKeys(folder), readSharedKeys(folder)];
  const { workspaces = [] } = ignoringErrors(() => readWorkspaces(folder)) ?? {};
  const workspaceOf = new Map(workspaces.flatMap((each) => sessionsOf(each).map((id) => [id, each.name])));
  const ended = records.flatMap(({ record }) =>
    isListed(record, keys, sharedKeys) ? describeRecord(record, keys, workspaceOf.get(record.id)) : [],
  );
  return { ended: ended.sort((a, b) => b.endedAt - a.endedAt), damaged };
}
