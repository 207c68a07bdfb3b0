// ws and wss: a pipe whose bytes travel as binary WebSocket messages.
import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, STATUS_CODES } from 'node:http';
import { type AddressInfo, connect, createServer, isIP, type Socket } from 'node:net';
import { connect as connectTls, createSecureContext, TLSSocket } from 'node:tls';
import { WebSocket, WebSocketServer } from 'ws';
import { concat, takeBytes } from '../protocol/bytes';
import { FRAME_PAYLOAD_MAX } from '../protocol/limits';
import type { Pipe } from '../protocol/link/pipe';
import { type Address, formatAddress } from '../protocol/target';
import { isPinned, wrongCertificate } from './certificate';
import { PENDING_BYTES_MAX, type PendingPeer, PendingPeers } from './pending-peers';
import { ReceiveBuffer } from './receive-buffer';
import type { DialOptions, ListeningSocket, ListenOptions } from './scheme';
import { CLOSE_WAIT_MS } from './stream-pipe';
import { LISTEN_BACKLOG } from './unix';

/** The largest message that is accepted. */
const RECEIVE_MAX = 2 * FRAME_PAYLOAD_MAX;

/**
 * The largest message that is sent. With its header it fills one TLS record exactly, so the receiver has nothing to
 * join. A message is delivered only whole, and a slow link must not look silent.
 */
const SLICE_MAX = { client: 16 * 1024 - 8, server: 16 * 1024 - 4 };

const OPTIONS = { maxPayload: RECEIVE_MAX, perMessageDeflate: false };

/** Both ends are mux, so nothing older is needed. */
const TLS_VERSION = 'TLSv1.3';

export function websocketPipe(peer: WebSocket, socket: Socket): Pipe {
  const incoming = new ReceiveBuffer();
  peer.pause();
  peer.on('message', (bytes: Buffer) => incoming.data(bytes));
  peer.on('close', () => incoming.end());
  peer.on('error', (error) => {
    peer.terminate();
    incoming.end(error);
  });
  // Only a client's WebSocket has a URL, and only its messages have a mask in their header.
  const sliceMax = peer.url ? SLICE_MAX.client : SLICE_MAX.server;
  const writev = (pieces: Uint8Array[]) => {
    if (peer.readyState !== WebSocket.OPEN) return;
    socket.cork();
    while (pieces.length > 0) peer.send(concat(takeBytes(pieces, sliceMax)));
    socket.uncork();
  };
  return {
    read(reader) {
      incoming.read(reader);
      peer.resume();
    },
    write: (bytes) => writev([bytes]),
    writev,
    get queued() {
      return peer.bufferedAmount;
    },
    async close() {
      incoming.silence();
      if (peer.readyState === WebSocket.CLOSED) return;
      peer.resume();
      peer.close();
      // Wait only until the last bytes have been handed to the system, and not for the peer's close frame.
      const timer = setTimeout(() => peer.terminate(), CLOSE_WAIT_MS);
      await new Promise((resolve) => socket.once('close', resolve).end(resolve as () => void));
      timer.unref();
    },
    destroy() {
      incoming.silence();
      peer.terminate();
    },
  };
}

function openSocket({ scheme, host, port }: Address): Socket {
  if (scheme === 'ws') return connect({ host, port });
  // No authority vouches for the certificate. The pin is checked instead, before anything is written.
  const servername = isIP(host) ? undefined : host;
  return connectTls({ host, port, servername, rejectUnauthorized: false, minVersion: TLS_VERSION });
}

export async function dial(address: Address, { fingerprint, signal }: DialOptions): Promise<Pipe> {
  const socket = openSocket(address).setNoDelay();
  socket.on('error', () => {});
  try {
    await once(socket, socket instanceof TLSSocket ? 'secureConnect' : 'connect', { signal });
    if (socket instanceof TLSSocket && !isPinned(socket.getPeerX509Certificate()?.raw, fingerprint)) {
      throw wrongCertificate(address);
    }
    const peer = new WebSocket(formatAddress({ ...address, host: address.host.replace(/%.*/, '') }), {
      ...OPTIONS,
      createConnection: () => socket,
      // WebSocket masking protects proxies from a web page's bytes. This traffic is encrypted or on loopback, and a
      // zero mask is free.
      generateMask: (mask) => mask.fill(0),
    });
    return await new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason));
      peer.on('error', reject).on('open', () => resolve(websocketPipe(peer, socket)));
    });
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** Returns the function that takes an unauthenticated peer's stream through the HTTP upgrade. */
function upgrader(accept: ListenOptions['accept']): (socket: Socket, pending: PendingPeer) => void {
  const pendingBySocket = new WeakMap<Socket, PendingPeer>();
  const sockets = new WebSocketServer({ ...OPTIONS, noServer: true, clientTracking: false });
  const http = createHttpServer({ maxHeaderSize: PENDING_BYTES_MAX }, (request) => refuse(request.socket, 426));

  http.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const pending = pendingBySocket.get(socket);
    // Any web page may dial loopback. Refuse browsers, which always send an origin.
    const fromBrowser = 'origin' in request.headers || 'sec-websocket-origin' in request.headers;
    if (fromBrowser || !pending) return refuse(socket, 403);
    sockets.handleUpgrade(request, socket, head, (peer) => {
      const pipe = websocketPipe(peer, socket);
      let received = 0;
      // This runs after ws's own listener, so a valid hello is handled before the bytes that came with it are counted.
      socket.on('data', function count(bytes: Buffer) {
        received += bytes.length;
        if (!pending.waiting) socket.off('data', count);
        else if (received > PENDING_BYTES_MAX) socket.destroy();
      });
      accept(pipe, pending.leave);
    });
  });
  return (socket, pending) => {
    pendingBySocket.set(socket, pending);
    http.emit('connection', socket);
  };
}

/** Answers an HTTP request that will not be upgraded. `body` is ASCII. */
export function refuse(socket: Socket, status: number, body = ''): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: text/plain`;
  if (socket.writable) socket.write(`${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  socket.destroySoon();
}

export async function listen({ scheme, host, port }: Address, options: ListenOptions): Promise<ListeningSocket> {
  const { certificate, accept, onError } = options;
  const secureContext = scheme === 'wss' && createSecureContext({ ...certificate, minVersion: TLS_VERSION });
  const pendingPeers = new PendingPeers();
  const upgrade = upgrader(accept);
  const server = createServer({ noDelay: true }, (tcp) => {
    const source = tcp.remoteAddress ?? '';
    const socket = secureContext ? new TLSSocket(tcp, { isServer: true, secureContext }) : tcp;
    const pending = pendingPeers.enter(source, () => socket.destroy());
    for (const stream of new Set([tcp, socket])) stream.on('error', () => socket.destroy());
    upgrade(socket.on('close', pending.leave), pending);
  });
  await once(server.listen({ host, port, backlog: LISTEN_BACKLOG }), 'listening');
  server.on('error', onError);
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close();
      pendingPeers.clear();
    },
  };
}
