// Unix sockets: dialling one, and listening on one without ever unlinking another process's.
import { chmodSync, lstatSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type ServerOpts, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { randomId } from '../machine/random';
import { fitsSocket, SOCKET_PATH_MAX } from '../machine/socket';
import { Failure } from '../protocol/failure';

/** Dials that the system holds until they are accepted. */
export const LISTEN_BACKLOG = 1024;

/** The flags of a listening socket in /proc/net/unix. */
const LISTENING = '00010000';

export function dialUnix(path: string, { allowHalfOpen = false } = {}): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect({ path, allowHalfOpen });
    socket.once('error', reject).once('connect', () => resolve(socket));
  });
}

/** How the name begins that a listener for `path` was first bound to. The system remembers it by that name. */
function draftStem(path: string): string {
  return join(dirname(path), `~${basename(path)}~`);
}

/** A name beside `path` that fits wherever `path` does. */
function draftFor(path: string): string {
  const telling = draftStem(path) + randomId(4);
  const room = SOCKET_PATH_MAX - Buffer.byteLength(dirname(path)) - 1;
  return fitsSocket(telling) ? telling : join(dirname(path), `~${randomId(6)}`.slice(0, room));
}

/** Whether some process listens for `path`, though the path itself may have been deleted. Only Linux can say. */
export function hasListener(path: string): boolean {
  try {
    const stem = ` ${draftStem(path)}`;
    const rows = readFileSync('/proc/net/unix', 'utf8').split('\n');
    return rows.some((row) => row.includes(stem) && row.split(' ')[3] === LISTENING);
  } catch {
    return false;
  }
}

export class UnixListener {
  private server: Server | undefined;
  private inode: bigint | undefined;

  constructor(
    readonly path: string,
    private readonly options: ServerOpts,
    private readonly accept: (socket: Socket) => void,
    /** Hears of a dial that could not be accepted, as when no descriptors are left. */
    private readonly onError: (error: Error) => void,
  ) {}

  /** Whether the path still leads to this listener. */
  get bound(): boolean {
    try {
      return this.server !== undefined && lstatSync(this.path, { bigint: true }).ino === this.inode;
    } catch {
      return false;
    }
  }

  /** Takes the path, from a dead socket or a live one, in one step. May be called again after it was deleted. */
  async bind(): Promise<void> {
    if (lstatSync(this.path, { throwIfNoEntry: false })?.isSocket() === false) {
      throw new Failure(
        'exists',
        `${this.path} is there already and is not a socket`,
        'move it, or choose another path',
      );
    }
    // `server.close()` unlinks the name that it listened on, whoever has it by then. So that name is a throwaway.
    const draft = draftFor(this.path);
    const server = createServer(this.options, this.accept);
    await new Promise<void>((resolve, reject) => {
      server.once('error', reject).listen({ path: draft, backlog: LISTEN_BACKLOG }, resolve);
    });
    server.on('error', this.onError);
    try {
      chmodSync(draft, 0o600);
      this.inode = lstatSync(draft, { bigint: true }).ino;
      renameSync(draft, this.path);
    } catch (error) {
      server.close();
      throw error;
    }
    this.server?.close();
    this.server = server;
  }

  /** Stops accepting, and removes the path if it is still this listener's. */
  close(): void {
    try {
      if (this.bound) rmSync(this.path, { force: true });
    } catch {
      // On a disk that has turned read-only the name stays, and leads nowhere.
    }
    this.server?.close();
    this.server = undefined;
  }
}
