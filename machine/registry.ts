// Finds this user's daemons. Each keeps a record in the state folder, which outlasts a cleaned runtime folder.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../protocol/failure';
import { readText, writePrivate } from './files';
import { checkPrivateFolder, runtimeFolder, stateFolder } from './folders';
import { commandLineOf, identify, isRunning, pidExists } from './processes';

const DaemonRecord = v.object({
  format: v.number(),
  /** A home folder may be shared between machines. A machine's name may also change, as a Mac's does with its network. */
  host: v.string(),
  socket: v.string(),
  pid: v.pipe(v.number(), v.integer(), v.minValue(1)),
  start: v.string(),
  agentFolder: v.optional(v.string()),
});
export type DaemonRecord = v.InferOutput<typeof DaemonRecord>;

/** FNV-1a: a short, stable name. It need not resist collisions. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0').slice(0, 12);
}

/** A file of the daemon at this socket, such as its "log" or its "keys". */
export function daemonFile(socket: string, kind: string): string {
  const name = basename(socket, '.sock').replace(/[^\w.-]/g, '_');
  return join(stateFolder(), 'daemons', `${name}-${shortHash(socket)}.${kind}`);
}

function recordFile(socket: string): string {
  return daemonFile(socket, `${shortHash(hostname())}.daemon`);
}

/** Whether its daemon runs on this machine. Without a start time, the process must at least be a muxd. */
export function isLive(record: DaemonRecord): boolean {
  return isRunning(record) && (record.start !== '' || /muxd|^$/.test(commandLineOf(record.pid)));
}

/** A record is this machine's if it has its name, or else if its pid and start time match a process here. */
function ownRecords(prefix = ''): { path: string; record: DaemonRecord }[] {
  const folder = join(stateFolder(), 'daemons');
  const names = ignoringErrors(() => readdirSync(folder)) ?? [];
  return names.flatMap((name) => {
    const path = join(folder, name);
    const parse = () => v.parse(DaemonRecord, JSON.parse(readText(path) ?? ''));
    const record = name.startsWith(prefix) && name.endsWith('.daemon') && ignoringErrors(parse);
    if (!record) return [];
    const renamed = () =>
      record.start !== '' && ignoringErrors(() => pidExists(record.pid) && identify(record.pid).start) === record.start;
    return record.host === hostname() || renamed() ? { path, record } : [];
  });
}

function recordsOf(socket: string) {
  return ownRecords(basename(daemonFile(socket, '')));
}

/** That of the daemon which runs, if one does. */
export function readRecord(socket: string): DaemonRecord | undefined {
  const records = recordsOf(socket).map(({ record }) => record);
  return (records.length > 1 && records.find(isLive)) || records[0];
}

/** The records of this machine's daemons, dead ones included. */
export function allRecords(): DaemonRecord[] {
  return ownRecords().map(({ record }) => record);
}

export function writeRecord(record: Omit<DaemonRecord, 'format' | 'host'>): void {
  const text = `${JSON.stringify({ format: 1, host: hostname(), ...record })}\n`;
  const own = recordFile(record.socket);
  writePrivate(own, text, { durable: false });
  // A predecessor's, from when the machine had another name.
  for (const { path } of recordsOf(record.socket)) if (path !== own) rmSync(path, { force: true });
}

/** Removes the record only if it is still that process's. */
export function removeRecord(socket: string, pid: number): void {
  for (const { path, record } of recordsOf(socket)) if (record.pid === pid) rmSync(path, { force: true });
}

function inRuntimeFolder(): string[] {
  const folder = runtimeFolder();
  checkPrivateFolder(folder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.flatMap((name) => (name.endsWith('.sock') ? join(folder, name) : []));
}

/** Every socket that may have a daemon. The runtime folder adds those whose records are in another state folder. */
export function knownSockets(): string[] {
  const recorded = allRecords().flatMap((record) => (isLive(record) ? record.socket : []));
  return [...new Set([...recorded, ...inRuntimeFolder()])].sort();
}
