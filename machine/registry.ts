// Finds this user's daemons. Each keeps a record in the state folder, since the runtime folder may be cleaned.

import { rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../protocol/failure';
import { listFolder, readJson, writePrivate } from './files';
import { checkPrivateFolder, runtimeFolder, stateFolder } from './folders';
import { commandLineOf, identify, isRunning, pidExists } from './processes/processes';

const DaemonRecord = v.object({
  format: v.number(),
  /** Tells apart the machines that share a home folder. It can change, though, as a Mac's does with its network. */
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

/** The files of one kind that exist, of the daemon at this socket or else of every daemon. */
export function daemonFiles(kind: string, socket?: string): string[] {
  const folder = join(stateFolder(), 'daemons');
  const prefix = socket === undefined ? folder : daemonFile(socket, '');
  const paths = (ignoringErrors(() => listFolder(folder)) ?? []).map((name) => join(folder, name));
  return paths.filter((path) => path.endsWith(`.${kind}`) && path.startsWith(prefix));
}

export function recordFile(socket: string, host = hostname()): string {
  return daemonFile(socket, `${shortHash(host)}.daemon`);
}

/** Whether the record's daemon runs on this machine. If the record has no start time, its pid must belong to a muxd. */
export function isLive(record: DaemonRecord): boolean {
  return isRunning(record) && (record.start !== '' || /muxd|^$/.test(commandLineOf(record.pid)));
}

/** This machine's records: those with its host name, and those whose pid and start time match a process here. */
function ownRecords(socket?: string): { path: string; record: DaemonRecord }[] {
  return daemonFiles('daemon', socket).flatMap((path) => {
    const record = readJson(path, DaemonRecord);
    if (!record) return [];
    const renamed = () =>
      record.start !== '' && ignoringErrors(() => pidExists(record.pid) && identify(record.pid).start) === record.start;
    return record.host === hostname() || renamed() ? { path, record } : [];
  });
}

/** The record for this socket. If there are several, that of a running daemon is preferred. */
export function readRecord(socket: string): DaemonRecord | undefined {
  const records = ownRecords(socket).map(({ record }) => record);
  return (records.length > 1 && records.find(isLive)) || records[0];
}

/** Whether a machine that shares this home folder has a daemon's record for the socket, and this machine has none. */
export function runsOnlyElsewhere(socket: string): boolean {
  return ownRecords(socket).length === 0 && daemonFiles('daemon', socket).length > 0;
}

/** The records of this machine's daemons, dead ones included. */
export function allRecords(): DaemonRecord[] {
  return ownRecords().map(({ record }) => record);
}

export function writeRecord(record: Omit<DaemonRecord, 'format' | 'host'>): void {
  const text = `${JSON.stringify({ format: 1, host: hostname(), ...record })}\n`;
  const own = recordFile(record.socket);
  writePrivate(own, text, { durable: false });
  // Remove the records that earlier daemons wrote while the machine had another name.
  for (const { path } of ownRecords(record.socket)) if (path !== own) rmSync(path, { force: true });
}

/** Removes the record, unless another daemon has replaced it with its own. */
export function removeRecord(socket: string, pid: number): void {
  for (const { path, record } of ownRecords(socket)) if (record.pid === pid) rmSync(path, { force: true });
}

function inRuntimeFolder(): string[] {
  const folder = runtimeFolder();
  checkPrivateFolder(folder);
  return listFolder(folder).flatMap((name) => (name.endsWith('.sock') ? join(folder, name) : []));
}

/** Every socket that may have a daemon. The runtime folder is read too, as a daemon may use another state folder. */
export function knownSockets(): string[] {
  const recorded = allRecords().flatMap((record) => (isLive(record) ? record.socket : []));
  return [...new Set([...recorded, ...inRuntimeFolder()])].sort();
}
