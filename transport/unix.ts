// Unix sockets: dialling one, and listening on one without ever unlinking another process's.
import { once } from 'node:events';
import { chmodSync, lstatSync, renameSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type ServerOpts, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { procFile } from '../machine/proc';
import { randomId } from '../machine/random';
import { fitsSocket, SOCKET_PATH_MAX } from '../machine/socket';
import { codeOf, Failure, ignoringErrors } from '../protocol/failure';

/** Dials that the system holds until they are accepted. */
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

/** True also where the socket cannot be dialled for another reason, such as its mode. */
export function isListening(path: string): Promise<boolean> {
  return dialUnix(path).then(
    (socket) => !!socket.destroy(),
    (error) => !isNobodyThere(error),
  );
}

/**
 * A listener binds a temporary name with this prefix and renames it. /proc/net/unix keeps showing the temporary name.
 */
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

  /** Node has no public way to a server's descriptor. */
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

  /** Accepts those who are waiting at an inherited socket that the path no longer leads to, and then closes it. */
  drain(fd: number): void {
    const server = createServer(this.options, this.accept).on('error', this.onError).listen({ fd });
    setTimeout(() => server.close(), DRAIN_MS).unref();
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
    // `server.close()` unlinks the name that it listened on, whoever has it by then. So it listens on a temporary one.
    const temporary = temporaryNameFor(this.path);
    const server = createServer(this.options, this.accept);
    await once(server.listen({ path: temporary, backlog: LISTEN_BACKLOG }), 'listening');
    server.on('error', this.onError);
    try {
      chmodSync(temporary, 0o600);
      this.inode = lstatSync(temporary, { bigint: true }).ino;
      renameSync(temporary, this.path);
    } catch (error) {
      server.close();
      throw error;
    }
    this.server?.close();
    this.server = server;
  }

  /** Stops accepting, and removes the path if it is still this listener's. */
  close(): void {
    // On a disk that has turned read-only the name stays, and leads nowhere.
    if (this.bound) ignoringErrors(() => rmSync(this.path));
    this.server?.close();
    this.server = undefined;
  }
}
