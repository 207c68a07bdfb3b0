// Dials a forward's endpoint, or listens at one.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, Socket } from 'node:net';
import { dirname } from 'node:path';
import { fitsSocket, SOCKET_PATH_MAX } from '../../machine/socket';
import type { Endpoint } from '../../protocol/endpoint';
import { codeOf, Failure } from '../../protocol/failure';
import { EVERY_ADDRESS, formatEndpoint, LOOPBACK } from '../../protocol/forwarding';
import { causeOf } from '../causes';
import { isListening, UnixListener } from '../unix';

/** An accepted connection is not read until it has a channel, so neither its bytes nor its end can be missed. */
const ACCEPTING = { allowHalfOpen: true, noDelay: true, pauseOnConnect: true };

const TOO_LONG = `the path is longer than ${SOCKET_PATH_MAX} bytes`;

/** Returns at once, and reports a failure as the socket's error. Writes are buffered until the socket connects. */
export function dialEndpoint(to: Endpoint): Socket {
  if ('path' in to && !fitsSocket(to.path)) return new Socket().destroy(new Error(TOO_LONG));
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
  // If an accept fails, as when descriptors run out, only that connection is lost, and the listener stays open.
  const server = createServer(ACCEPTING, accept).on('error', ignore);
  await once(server.listen({ host, port }), 'listening');
  return server;
}

/** macOS and the BSDs let a listener on loopback shadow another program's on every address. Linux refuses that itself. */
async function refuseToShadow(host: string, port: number): Promise<void> {
  if (process.platform === 'linux' || host !== LOOPBACK || port === 0) return;
  const probe = connect({ host, port });
  const answers = await once(probe, 'connect').then(Boolean, () => false);
  probe.destroy();
  if (answers) throw Object.assign(new Error(), { code: 'EADDRINUSE' });
}

async function listenOnPort(host: string, wanted: number, accept: Accept): Promise<PortListener> {
  await refuseToShadow(host, wanted);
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
  if (!fitsSocket(path)) throw new Error(TOO_LONG);
  if (!existsSync(dirname(path))) throw new Error('no such folder');
  if (await isListening(path)) throw Object.assign(new Error(), { code: 'EADDRINUSE' });
  const listener = new UnixListener(path, ACCEPTING, accept, ignore);
  await listener.bind();
  return { close: () => listener.close() };
}

/** Rejects with a Failure that names the endpoint. Replaces a stale unix socket. */
export async function listenAtEndpoint(at: Endpoint, accept: Accept): Promise<PortListener> {
  // A socket's `error` event is always followed by `close`, and the socket's owner handles that.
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
