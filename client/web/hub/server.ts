// The hub's listener on loopback: serves the page's files, redeems tickets, and upgrades the page's link.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { WebSocketServer } from 'ws';
import { randomId } from '../../../machine/random';
import { codeOf, Failure, messageOf } from '../../../protocol/failure';
import type { Link } from '../../../protocol/link/link';
import { type PendingPeer, PendingPeers } from '../../../transport/pending-peers';
import { refuse } from '../../../transport/websocket';
import { PAGE_MESSAGE_MAX } from '../limits';
import { linkPath } from '../messages';
import { refusalOf, securityHeaders } from './access';
import { loadBundle, type PageFile } from './bundle';
import { acceptPage } from './page-link';
import type { Exchange, Tickets } from './tickets';

export const ADDRESS = '127.0.0.1';

/** A browser sends every local port's cookies to every other, so this is well above what the page itself needs. */
const HEADERS_MAX = 64 * 1024;

/** A request that makes no progress for this long is dropped. */
const STALL_MS = 30_000;

const NOT_FOUND = 'there is no such file in the page; open the URL that muxweb printed';

function pathOf({ url = '' }: IncomingMessage): string {
  return url.replace(/\?.*/s, '');
}

function respond(bundle: Map<string, PageFile>, tickets: Tickets, { request, response }: Exchange): void {
  const nonce = randomId(16);
  response.setHeaders(new Map(Object.entries({ ...securityHeaders(nonce), Connection: 'close' })));
  const send = (status: number, type: string, body: string | Uint8Array) => {
    const content = { 'Content-Type': `${type}; charset=utf-8`, 'Content-Length': Buffer.byteLength(body) };
    response.writeHead(status, content).end(body);
  };
  const refusal = refusalOf(request.headers, 'request');
  const file = bundle.get(pathOf(request));
  if (refusal) send(403, 'text/plain', `${refusal}\n`);
  else if (tickets.redeem({ request, response })) return;
  else if (!['GET', 'HEAD'].includes(request.method ?? '')) send(405, 'text/plain', 'this hub takes only GET\n');
  else if (!file) send(404, 'text/plain', `${NOT_FOUND}\n`);
  else send(200, file.type, file.body(nonce));
}

function listenFailure(error: unknown, port: number): Failure {
  const cause = codeOf(error) === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${messageOf(error)})`;
  return new Failure('no_port', `port ${port} ${cause}`, 'choose another with --port, or leave it out for a free one');
}

/** Resolves to the port. `serve` gets each link that has shown the token, with the number of the host that it is for. */
export async function listenForPages(
  port: number,
  { token, tickets }: { token: string; tickets: Tickets },
  serve: (link: Link, host?: number) => void,
): Promise<number> {
  const bundle = loadBundle();
  const pendingPeers = new PendingPeers();
  const pendingBySocket = new WeakMap<Socket, PendingPeer>();
  const upgrader = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: PAGE_MESSAGE_MAX });
  // An upload may take as long as it needs, so long as it does not stall.
  const server = createServer({ maxHeaderSize: HEADERS_MAX, requestTimeout: 0 }).setTimeout(STALL_MS);

  server.on('connection', (socket) => {
    const pending = pendingPeers.enter(ADDRESS, () => socket.destroy());
    pendingBySocket.set(socket, pending);
    socket.on('close', pending.leave).on('error', () => socket.destroy());
  });
  server.on('request', (request, response) => {
    pendingBySocket.get(request.socket)?.leave();
    respond(bundle, tickets, { request, response });
  });
  server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const refusal = refusalOf(request.headers, 'upgrade');
    const digits = /\d+$/.exec(pathOf(request))?.[0];
    const host = digits === undefined ? undefined : Number(digits);
    if (refusal) return refuse(socket, 403, `${refusal}\n`);
    if (pathOf(request) !== linkPath(host)) return refuse(socket, 404, `${NOT_FOUND}\n`);
    upgrader.handleUpgrade(request, socket, head, (peer) =>
      acceptPage(peer, socket, token, (link) => {
        pendingBySocket.get(socket)?.leave();
        serve(link, host);
      }),
    );
  });

  await once(server.listen(port, ADDRESS), 'listening').catch((error) => {
    throw listenFailure(error, port);
  });
  // Running out of descriptors costs that one connection.
  server.on('error', () => {});
  return (server.address() as AddressInfo).port;
}
