// Finds this user's daemons. Each keeps a record in the state folder, which outlasts a cleaned runtime folder.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ignoringErrors } from '../protocol/failure';
import { readText, writePrivate } from './files';
import { checkPrivateFolder, runtimeFolder, stateFolder } from './folders';
import { isRunning } from './processes';

const DaemonRecord = v.object({
  format: v.number(),
  /** A home folder may be shared between machines. */
  host: v.string(),
  socket: v.string(),
  pid: v.pipe(v.number(), v.integer(), v.minValue(1)),
  start: v.string(),
  agentFolder: v.optional(v.string()),
});
export type DaemonRecord = v.InferOutput<typeof DaemonRecord>;

/** FNV-1a: a short, stable name. It need not resist collisions. */
function shortHash(text: string): string {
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

function parseRecord(path: string): DaemonRecord | undefined {
  const record = ignoringErrors(() => v.parse(DaemonRecord, JSON.parse(readText(path) ?? '')));
  return record?.host === hostname() ? record : undefined;
}

export function readRecord(socket: string): DaemonRecord | undefined {
  return parseRecord(recordFile(socket));
}

/** The records of this machine's daemons, dead ones included. */
export function allRecords(): DaemonRecord[] {
  const folder = join(stateFolder(), 'daemons');
  const names = ignoringErrors(() => readdirSync(folder)) ?? [];
  return names.filter((name) => name.endsWith('.daemon')).flatMap((name) => parseRecord(join(folder, name)) ?? []);
}

export function writeRecord(record: Omit<DaemonRecord, 'format' | 'host'>): void {
  const text = `${JSON.stringify({ format: 1, host: hostname(), ...record })}\n`;
  writePrivate(recordFile(record.socket), text, { durable: false });
}

/** Removes the record only if it is still that process's. */
export function removeRecord(socket: string, pid: number): void {
  if (readRecord(socket)?.pid === pid) rmSync(recordFile(socket), { force: true });
}

function inRuntimeFolder(): string[] {
  const folder = runtimeFolder();
  checkPrivateFolder(folder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.flatMap((name) => (name.endsWith('.sock') ? join(folder, name) : []));
}

/** Every socket that may have a daemon. The runtime folder adds those whose records are in another state folder. */
export function knownSockets(): string[] {
  const recorded = allRecords().flatMap((record) => (isRunning(record) ? record.socket : []));
  return [...new Set([...recorded, ...inRuntimeFolder()])].sort();
}
