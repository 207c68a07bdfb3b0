// Turns a page's WebSocket into a link: checks its token, and ends it when the browser falls silent.
import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { Failure, SILENT } from '../../../protocol/failure';
import { UNAUTHENTICATED_BYTES_MAX } from '../../../protocol/limits';
import { Heartbeat, TICK_MS } from '../../../protocol/link/heartbeat';
import { Link } from '../../../protocol/link/link';
import { websocketPipe } from '../../../transport/websocket';
import { isToken } from './access';

/** The close code of a browser whose page was closed or reloaded. */
const GOING_AWAY = 1001;

/** `serve` is called once the page has shown the token. It sends the hub's hello, or throws to refuse. */
export function acceptPage(peer: WebSocket, socket: Socket, token: string, serve: (link: Link) => void): void {
  // Ahead of the pipe's own listener, to which every close is a loss.
  peer.on('close', (code) => code === GOING_AWAY && link.destroy(new Failure('closed', 'the page has gone')));
  const link = new Link(websocketPipe(peer, socket));
  link.limitReceived(UNAUTHENTICATED_BYTES_MAX);
  link.handle({
    hello: (_, { secret = '' }) => {
      link.handle({ hello: () => {} });
      if (!isToken(secret, token))
        throw new Failure('bad_key', 'the token is wrong', 'open the URL that muxweb printed');
      link.limitReceived(Infinity);
      serve(link);
      keepAlive(link, peer);
    },
  });
}

/** It pings with the WebSocket's own ping, which a browser answers even for a tab whose scripts it has stopped. */
function keepAlive(link: Link, peer: WebSocket): void {
  const heartbeat = new Heartbeat();
  let pongs = 0;
  peer.on('pong', () => pongs++);
  const timer = setInterval(() => {
    const verdict = heartbeat.tick(link.received + pongs, false);
    if (verdict === 'ping') peer.ping();
    if (verdict === 'dead') link.destroy(SILENT);
  }, TICK_MS);
  link.onClose(() => clearInterval(timer));
}
