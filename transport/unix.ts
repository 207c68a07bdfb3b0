// Unix sockets: dialling one, and listening on one without ever unlinking another process's.
import { once } from 'node:events';
import { chmodSync, lstatSync, renameSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type ServerOpts, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { userId } from '../machine/folders';
import { procFile } from '../machine/processes/proc';
import { randomId } from '../machine/random';
import { fitsSocket, SOCKET_PATH_MAX } from '../machine/socket';
import { codeOf, Failure, ignoringErrors, messageOf } from '../protocol/failure';

/** The most connections that the system queues until they are accepted. */
export const LISTEN_BACKLOG = 1024;

/** Long enough to accept a full backlog. */
const DRAIN_MS = 2000;

/** The flags of a listening socket in /proc/net/unix. */
const LISTENING = '00010000';

export function dialUnix(path: string, { allowHalfOpen = false } = {}): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect({ path, allowHalfOpen });
    socket.once('error', reject).once('connect', () => resolve(socket));
  });
}

/** Whether a dial failed because nothing listens at the path. */
export function isNobodyThere(error: unknown): boolean {
  return ['ENOENT', 'ECONNREFUSED', 'ENOTDIR', 'ENOTSOCK'].includes(codeOf(error) ?? '');
}

/** Dials a daemon's socket. Undefined where nothing listens there. */
export async function tryDial(path: string): Promise<Socket | undefined> {
  try {
    // In a shared folder, anyone could have put a socket at this path to collect keystrokes.
    if (lstatSync(path).uid !== userId()) throw new Error('it belongs to another user');
    return await dialUnix(path);
  } catch (error) {
    if (isNobodyThere(error)) return undefined;
    throw new Failure('unreachable', `cannot reach the daemon at ${path} (${messageOf(error)})`, 'check that path');
  }
}

/** True also where the socket cannot be dialled for another reason, such as its mode. */
export function isListening(path: string): Promise<boolean> {
  return dialUnix(path).then(
    (socket) => !!socket.destroy(),
    (error) => !isNobodyThere(error),
  );
}

/** A listener binds a temporary name with this prefix and renames it. /proc/net/unix goes on showing the first name. */
function temporaryStem(path: string): string {
  return join(dirname(path), `~${basename(path)}~`);
}

/** A temporary name beside `path` that fits wherever `path` does. */
function temporaryNameFor(path: string): string {
  const recognisable = temporaryStem(path) + randomId(4);
  const room = SOCKET_PATH_MAX - Buffer.byteLength(dirname(path)) - 1;
  return fitsSocket(recognisable) ? recognisable : join(dirname(path), `~${randomId(6)}`.slice(0, room));
}

/** Whether some process listens for `path`, though the path itself may have been deleted. Only Linux can say. */
export function hasListener(path: string): boolean {
  const rows = procFile('net', 'unix').split('\n');
  const stem = ` ${temporaryStem(path)}`;
  return rows.some((row) => row.includes(stem) && row.split(' ')[3] === LISTENING);
}

export class UnixListener {
  /** The descriptor that `drain` has yet to close. A child that is started meanwhile inherits it. */
  draining: number | undefined;
  private server: Server | undefined;
  private inode: bigint | undefined;

  constructor(
    readonly path: string,
    private readonly options: ServerOpts,
    private readonly accept: (socket: Socket) => void,
    /** Called when a connection could not be accepted, as when no descriptors are left. */
    private readonly onError: (error: Error) => void,
  ) {}

  /** Whether the path still leads to this listener. */
  get bound(): boolean {
    return !!this.server && ignoringErrors(() => lstatSync(this.path, { bigint: true }).ino) === this.inode;
  }

  /** Node has no public API for a server's descriptor. */
  private get handle() {
    return (this.server as { _handle?: { fd: number; setBlocking(on: boolean): void } } | undefined)?._handle;
  }

  get fd(): number | undefined {
    return this.handle?.fd;
  }

  /** libuv's posix_spawn path makes each descriptor that it passes on blocking, in this process too. */
  keepNonBlocking(): void {
    this.handle?.setBlocking(false);
  }

  /** Accepts the connections queued at an inherited socket that the path no longer leads to, and then closes it. */
  drain(fd: number): void {
    const server = createServer(this.options, this.accept).on('error', this.onError).listen({ fd });
    this.draining = fd;
    setTimeout(() => {
      this.draining = undefined;
      server.close();
    }, DRAIN_MS).unref();
  }

  /** Binds the path atomically, replacing any socket there. Call it again if the path has been deleted. */
  async bind(): Promise<void> {
    if (lstatSync(this.path, { throwIfNoEntry: false })?.isSocket() === false) {
      const summary = `${this.path} is there already and is not a socket`;
      throw new Failure('exists', summary, 'move it, or choose another path');
    }
    // `server.close()` unlinks the name that it listened on, even if another process has that name by then. So listen
    // on a temporary name.
    const temporary = temporaryNameFor(this.path);
    const server = createServer(this.options, this.accept);
    try {
      await once(server.listen({ path: temporary, backlog: LISTEN_BACKLOG }), 'listening');
      server.on('error', this.onError);
      chmodSync(temporary, 0o600);
      this.inode = lstatSync(temporary, { bigint: true }).ino;
      renameSync(temporary, this.path);
    } catch (error) {
      server.close();
      // The temporary name is random, so with it the log would take each retry's error for a new one.
      if (error instanceof Error) error.message = error.message.replace(temporary, this.path);
      throw error;
    }
    this.server?.close();
    this.server = server;
  }

  /** Stops accepting, and removes the path if it is still this listener's. */
  close(): void {
    // This fails on a disk that has turned read-only, which leaves a dead socket file.
    if (this.bound) ignoringErrors(() => rmSync(this.path));
    this.server?.close();
    this.server = undefined;
  }
}
