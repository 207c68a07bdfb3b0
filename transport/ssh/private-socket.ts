// A unix socket for one ssh to call back on, in a folder that only this user can enter.
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { ensurePrivateFolder, runtimeFolder } from '../../machine/folders';
import { pidExists } from '../../machine/processes';
import { fitsSocket } from '../../machine/socket';
import { ignoringErrors } from '../../protocol/failure';

export interface PrivateSocket {
  /** It has no character that an ssh option would expand. */
  path: string;
  /** Also ends its connections, and removes the folder. */
  close(): void;
}

const FOLDER_NAME = /^mux-ssh-(\d+)-\w{6}$/;

/** Ctrl-C at a password prompt ends a client with no exit event, and its folder stays. */
function sweep(parent: string): void {
  for (const name of readdirSync(parent)) {
    const pid = Number(FOLDER_NAME.exec(name)?.[1]);
    if (pid && !pidExists(pid)) rmSync(join(parent, name), { recursive: true, force: true });
  }
}

function makeFolder(): string {
  const prefix = `mux-ssh-${process.pid}-`;
  const makeIn = (parent: string) => {
    ensurePrivateFolder(parent);
    sweep(parent);
    return mkdtempSync(join(parent, prefix));
  };
  const usual = runtimeFolder();
  const usable = /^[\w/.+-]+$/.test(usual) && fitsSocket(join(usual, `${prefix}XXXXXX`, 'sock'));
  return (usable && ignoringErrors(() => makeIn(usual))) || mkdtempSync(join('/tmp', prefix));
}

/** A connection is destroyed if `serve` rejects. */
export async function openPrivateSocket(serve: (socket: Socket) => Promise<void>): Promise<PrivateSocket> {
  const folder = makeFolder();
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
