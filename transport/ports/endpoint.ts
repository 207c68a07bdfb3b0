// Dials a forward's endpoint, or listens at one.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { fitsSocket, SOCKET_PATH_MAX } from '../../machine/socket';
import { codeOf, Failure } from '../../protocol/failure';
import { EVERY_ADDRESS, formatEndpoint, LOOPBACK } from '../../protocol/forwarding';
import type { Endpoint } from '../../protocol/messages';
import { causeOf } from '../causes';
import { isListening, UnixListener } from '../unix';

/** An accepted connection is not read until it has a channel, so neither its bytes nor its end can be missed. */
const ACCEPTING = { allowHalfOpen: true, noDelay: true, pauseOnConnect: true };

function checkPath(path: string): void {
  if (!fitsSocket(path)) throw new Error(`the path is longer than ${SOCKET_PATH_MAX} bytes`);
}

/** Returns at once. What is written before the socket connects waits in it. */
export function dialEndpoint(to: Endpoint): Socket {
  if ('path' in to) checkPath(to.path);
  return connect({ ...to, allowHalfOpen: true, noDelay: true });
}

export interface PortListener {
  /** Undefined for a unix socket. */
  port?: number;
  /** Stops accepting. Connections that are open stay so. */
  close(): void;
}

type Accept = (socket: Socket) => void;

function ignore(): void {}

async function bind(host: string | undefined, port: number, accept: Accept): Promise<Server> {
  // A dial that cannot be accepted, for want of descriptors, fails for its caller, and the listener goes on.
  const server = createServer(ACCEPTING, accept).on('error', ignore);
  await once(server.listen({ host, port }), 'listening');
  return server;
}

async function listenOnPort(host: string, wanted: number, accept: Accept): Promise<PortListener> {
  const address = host === LOOPBACK ? '127.0.0.1' : host;
  const first = await bind(host === EVERY_ADDRESS ? undefined : address, wanted, accept);
  const { port } = first.address() as AddressInfo;
  let second: Server | undefined;
  try {
    if (host === LOOPBACK) second = await bind('::1', port, accept);
  } catch (error) {
    // A machine may lack IPv6. But if another program has the port on ::1, "localhost" would reach that program.
    if (codeOf(error) === 'EADDRINUSE') {
      first.close();
      throw error;
    }
  }
  return {
    port,
    close() {
      first.close();
      second?.close();
    },
  };
}

async function listenOnPath(path: string, accept: Accept): Promise<PortListener> {
  checkPath(path);
  if (!existsSync(dirname(path))) throw new Error('no such folder');
  if (await isListening(path)) throw Object.assign(new Error(), { code: 'EADDRINUSE' });
  const listener = new UnixListener(path, ACCEPTING, accept, ignore);
  await listener.bind();
  return { close: () => listener.close() };
}

/** Rejects with a Failure that names the endpoint. A socket that nothing listens on any more is replaced. */
export async function listenAtEndpoint(at: Endpoint, accept: Accept): Promise<PortListener> {
  // An error is followed by a close, which is what the socket's owner acts on.
  const take = (socket: Socket) => accept(socket.on('error', ignore));
  try {
    return await ('path' in at ? listenOnPath(at.path, take) : listenOnPort(at.host, at.port, take));
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(
      codeOf(error) === 'EADDRINUSE' ? 'port_taken' : 'cannot_listen',
      `cannot listen on ${formatEndpoint(at)} (${causeOf(error)})`,
      `choose another ${'path' in at ? 'path' : 'port'}`,
    );
  }
}
