// Loopback servers and dials for tests.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Anything that can undo things at the end of a test, such as a world. */
export interface Owner {
  defer(cleanup: () => unknown): void;
}

/** A port on 127.0.0.1, a port on another loopback address, or a unix socket's path. */
export type Place = number | { host: string; port: number } | string;

export function addressOf(place: Place): { path: string } | { host: string; port: number } {
  if (typeof place === 'string') return { path: place };
  return typeof place === 'number' ? { host: '127.0.0.1', port: place } : place;
}

/** Below the range from which the system picks, so that no dial takes the port before the test binds it. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const probe = createServer().listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
    } catch {
      continue;
    }
    await once(probe.close(), 'close');
    return port;
  }
}

/** The socket is half-open, and its errors show only as a close. */
export async function dial(place: Place): Promise<Socket> {
  const socket = connect({ ...addressOf(place), allowHalfOpen: true, noDelay: true }).on('error', () => {});
  await once(socket, 'connect');
  return socket;
}

export function accepts(place: Place): Promise<boolean> {
  return dial(place).then(
    (socket) => Boolean(socket.destroy()),
    () => false,
  );
}

/** All that arrives until the other end has finished, or the connection has failed. */
export function readToEnd(socket: Socket): Promise<Buffer> {
  const parts: Buffer[] = [];
  return new Promise((resolve) => {
    const finish = () => resolve(Buffer.concat(parts));
    if (socket.destroyed || socket.readableEnded) finish();
    socket.on('data', (bytes) => parts.push(bytes)).resume();
    socket.on('end', finish).on('close', finish);
  });
}

/** Sends the bytes, half-closes, and returns the answer. */
export async function exchange(place: Place, bytes: string | Uint8Array): Promise<Buffer> {
  return readToEnd((await dial(place)).end(bytes));
}

export interface Served {
  /** Undefined at a unix socket. */
  port: number;
  /** The connections that are open. */
  sockets: Set<Socket>;
  /** Stops listening, and drops every connection. */
  close(): Promise<void>;
}

/** Serves half-open connections until the owner ends. By default, on a port of the system's choosing. */
export async function serve(owner: Owner, accept: (socket: Socket) => void, place: Place = 0): Promise<Served> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket);
    accept(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  });
  await once(server.listen(addressOf(place)), 'listening');
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    });
  owner.defer(close);
  return { port: (server.address() as AddressInfo).port, sockets, close };
}

export function serveEcho(owner: Owner, place?: Place): Promise<Served> {
  return serve(owner, (socket) => socket.pipe(socket), place);
}
