// Each daemon's record of itself. It lies in the state folder, so it outlasts a cleaned runtime folder.
import { readdirSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { readText, writePrivate } from './files';
import { stateFolder } from './folders';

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

/** FNV-1a: a short, stable name. Nothing rests on its being hard to collide. */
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
  try {
    const record = v.parse(DaemonRecord, JSON.parse(readText(path) ?? ''));
    return record.host === hostname() ? record : undefined;
  } catch {
    return undefined;
  }
}

export function readRecord(socket: string): DaemonRecord | undefined {
  return parseRecord(recordFile(socket));
}

/** The records of this machine's daemons, dead ones included. */
export function allRecords(): DaemonRecord[] {
  const folder = join(stateFolder(), 'daemons');
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch {
    return [];
  }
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
