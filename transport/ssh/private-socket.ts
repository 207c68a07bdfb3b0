// A unix socket on which one ssh, or its askpass helper, can reach mux. Only this user can enter its folder.
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { ensurePrivateFolder, runtimeFolder } from '../../machine/folders';
import { pidExists } from '../../machine/processes/processes';
import { fitsSocket } from '../../machine/socket';
import { ignoringErrors } from '../../protocol/failure';

export interface PrivateSocket {
  /** Has no character that ssh would expand in an option, such as `%`. */
  path: string;
  /** Also ends the socket's connections, and removes its folder. */
  close(): void;
}

const FOLDER_NAME = /^mux-ssh-(\d+)-\w{6}$/;

/** Removes the folders of dead clients. Ctrl-C at a password prompt kills a client before it can remove its own. */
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
