// Unix sockets: dialling one, and listening on one without ever unlinking another process's.
import { chmodSync, lstatSync, renameSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type ServerOpts, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { randomWord } from '../machine/random';
import { SOCKET_PATH_MAX } from '../machine/socket';
import { Failure } from '../protocol/failure';

/** Dials that the system holds until they are accepted. */
const BACKLOG = 1024;

export function dialUnix(path: string, { allowHalfOpen = false } = {}): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect({ path, allowHalfOpen });
    socket.once('error', reject).once('connect', () => resolve(socket));
  });
}

/** A name beside `path` that fits wherever `path` does. */
function draftFor(path: string): string {
  const room = SOCKET_PATH_MAX - Buffer.byteLength(dirname(path)) - 1;
  return join(dirname(path), `~${randomWord(6)}`.slice(0, room));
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
      throw new Failure('exists', `${this.path} is there already and is not a socket; move it, or choose another path`);
    }
    // `server.close()` unlinks the name that it listened on, whoever has it by then. So that name is a throwaway.
    const draft = draftFor(this.path);
    const server = createServer(this.options, this.accept);
    await new Promise<void>((resolve, reject) => {
      server.once('error', reject).listen({ path: draft, backlog: BACKLOG }, resolve);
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
    if (this.bound) rmSync(this.path, { force: true });
    this.server?.close();
    this.server = undefined;
  }
}
