// The daemon's end of port forwarding: it dials for `-L`, and listens for `-R`.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Failure } from '../protocol/failure';
import { PORT_LISTENERS_MAX } from '../protocol/limits';
import type { Link } from '../protocol/link';
import type { Endpoint } from '../protocol/messages';
import { FORWARD } from '../protocol/requests';
import type { Responder } from '../protocol/responder';
import { untilAborted } from '../protocol/wait';
import { listenAtEndpoint } from '../transport/ports/endpoint';
import { PortTable } from '../transport/ports/table';

/** A relative path starts at home, as it does for sshd. */
function located(endpoint: Endpoint): Endpoint {
  return 'path' in endpoint ? { path: resolve(homedir(), endpoint.path) } : endpoint;
}

/** Every listener and connection closes with the link. */
export function servePorts(link: Link, responder: Responder): void {
  const table = new PortTable(link, 'daemon', ({ to }) => to && { to: located(to) });
  let listeners = 0;

  responder.serve(FORWARD, async ({ at }, { id, signal, emit }) => {
    if (listeners >= PORT_LISTENERS_MAX) {
      throw new Failure('busy', `this link already has ${PORT_LISTENERS_MAX} listeners`, 'give fewer -R flags');
    }
    listeners++;
    try {
      const listener = await listenAtEndpoint(located(at), (socket) => table.open(socket, { forward: id }));
      emit({ port: listener.port });
      await untilAborted(signal);
      listener.close();
    } finally {
      listeners--;
    }
  });
}
