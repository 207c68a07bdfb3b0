// The daemon's end of port forwarding: it dials for `-L` and `-D`, and listens for `-R`.

import type { Socket } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { LOCAL_FORWARD, REMOTE_FORWARD } from '../../protocol/channels/services';
import type { ChannelTable } from '../../protocol/channels/table';
import type { Endpoint } from '../../protocol/endpoint';
import { Failure } from '../../protocol/failure';
import { formatEndpoint } from '../../protocol/forwarding';
import { PORT_LISTENERS_MAX } from '../../protocol/limits';
import type { Responder } from '../../protocol/link/responder';
import { FORWARD } from '../../protocol/requests';
import { untilAborted } from '../../protocol/wait';
import { dialEndpoint, listenAtEndpoint } from '../../transport/ports/endpoint';
import { joinSocket } from '../../transport/ports/join';

/** A relative path starts at home, as it does for sshd. */
function located(endpoint: Endpoint): Endpoint {
  return 'path' in endpoint ? { path: resolve(homedir(), endpoint.path) } : endpoint;
}

/** The link that has each `-R` listener of this daemon, by its endpoint. */
const holders = new Map<string, { channels: ChannelTable; released: Promise<void> }>();

/** Every listener and connection closes with the link. */
export function servePorts(channels: ChannelTable, responder: Responder): void {
  channels.serve(LOCAL_FORWARD, (channel, { to }) => joinSocket(channel, dialEndpoint(located(to))));
  let listeners = 0;
  const heldElsewhere = (place: Endpoint) => {
    const holder = holders.get(formatEndpoint(place));
    return holder?.channels === channels ? undefined : holder;
  };

  responder.serve(FORWARD, async ({ at }, { id, signal, emit }) => {
    if (listeners >= PORT_LISTENERS_MAX) {
      throw new Failure('busy', `this link already has ${PORT_LISTENERS_MAX} listeners`, 'give fewer -R flags');
    }
    listeners++;
    try {
      const place = located(at);
      for (let holder = heldElsewhere(place); holder && !signal.aborted; holder = heldElsewhere(place)) {
        emit({ shared: true });
        await Promise.race([holder.released, untilAborted(signal)]);
      }
      if (signal.aborted) return;
      const accept = (socket: Socket) => joinSocket(channels.open(REMOTE_FORWARD, { request: id }), socket);
      const listen = async () => {
        const listener = await listenAtEndpoint(place, accept);
        emit({ port: listener.port });
        await untilAborted(signal);
        listener.close();
      };
      const key = formatEndpoint(place);
      const isExclusive = !holders.has(key) && !('port' in place && place.port === 0);
      const listening = listen().finally(() => isExclusive && holders.delete(key));
      if (isExclusive) holders.set(key, { channels, released: listening.catch(() => {}) });
      await listening;
    } finally {
      listeners--;
    }
  });
}
