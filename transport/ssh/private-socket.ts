// A unix socket for one ssh to call back on, in a folder that only this user can enter.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fitsSocket } from '../../machine/socket';
import { ignoringErrors } from '../../protocol/failure';

export interface PrivateSocket {
  /** It has no character that an ssh option would expand. */
  path: string;
  /** Also ends its connections, and removes the folder. */
  close(): void;
}

function makeFolder(prefix: string): string {
  const usable = /^[\w/.+-]+$/.test(tmpdir()) && fitsSocket(join(tmpdir(), `${prefix}XXXXXX`, 'sock'));
  // TMPDIR may name a folder that is gone, as after a logout.
  return (usable && ignoringErrors(() => mkdtempSync(join(tmpdir(), prefix)))) || mkdtempSync(join('/tmp', prefix));
}

/** A connection is destroyed if `serve` rejects. */
export async function openPrivateSocket(
  prefix: string,
  serve: (socket: Socket) => Promise<void>,
): Promise<PrivateSocket> {
  const folder = makeFolder(prefix);
  const path = join(folder, 'sock');
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    serve(socket).catch(() => socket.destroy());
  });
  const close = () => {
    process.off('exit', close);
    server.close();
    for (const socket of sockets) socket.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  process.on('exit', close);
  try {
    await once(server.on('error', () => {}).listen(path), 'listening');
  } catch (error) {
    close();
    throw error;
  }
  return { path, close };
}
