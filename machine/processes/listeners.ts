// The TCP sockets that listen on this machine, and the processes that hold them. Without /proc it asks `lsof`.
import { readdir, readFile, readlink } from 'node:fs/promises';
import { userId } from '../folders';
import { hasProc, procFile } from './proc';
import { lsofListeners } from './ps';

export interface ListeningSocket {
  /** The same for as long as the socket is open. With /proc, it is what a descriptor of the socket links to. */
  id: string;
  port: number;
  /** Known at once only from `lsof`. */
  pid?: number;
}

/** A row of /proc/net/tcp in the state LISTEN, with its port, its user and its inode. */
const LISTEN_ROW = /^ *\d+: \w+:(\w{4}) \w+:\w+ 0A \S+ \S+ \S+ +(\d+) +\d+ (\d+)/gm;

/** Those of this user, or all for root. The kernel walks its whole table of connections for this, which takes 10 ms. */
export async function listeningSockets(): Promise<ListeningSocket[]> {
  if (!hasProc()) return lsofListeners();
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'latin1').catch(() => '')),
  );
  return [...tables.join('').matchAll(LISTEN_ROW)].flatMap(([, port = '', user, inode]) =>
    userId() === 0 || Number(user) === userId() ? { id: `socket:[${inode}]`, port: Number.parseInt(port, 16) } : [],
  );
}

/** How many TCP sockets are in use, which costs next to nothing to learn. Undefined where the system does not say. */
export function socketCounts(): string | undefined {
  return (procFile('net', 'sockstat') + procFile('net', 'sockstat6')).match(/^TCP6?: inuse \d+/gm)?.join();
}

/** Those of `sockets` that the process has open. */
export async function heldBy(pid: number, sockets: ListeningSocket[]): Promise<ListeningSocket[]> {
  if (!hasProc()) return sockets.filter((socket) => socket.pid === pid);
  const open = new Set<string>();
  for (const fd of await readdir(`/proc/${pid}/fd`).catch(() => []))
    open.add(await readlink(`/proc/${pid}/fd/${fd}`).catch(() => ''));
  return sockets.filter(({ id }) => open.has(id));
}
