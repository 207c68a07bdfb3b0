import { socketPath } from '../../../machine/socket';
import { Failure, hasCode, hasTrait, SEE_LOG } from '../../../protocol/failure';
import { onTarget } from '../../../protocol/target';
import { dialDaemon } from '../../../transport/local';
import { streamPipe } from '../../../transport/stream-pipe';
import type { Route } from '../client';
import { openLink, type RouteOptions } from './dial';
import { requiringProtocol } from './older-daemon';

/** A daemon that is just leaving hangs up on a new client. The next dial starts another. */
const LOCAL_TRIES = 5;

function localRoute({ sock, start = false, largeFrames }: RouteOptions): Route {
  const where = socketPath(sock);
  return async ({ self, after, signal, onOpening }) => {
    const ahead = onOpening && { onOpening };
    for (let tries = 1; ; tries++) {
      const socket = await dialDaemon(where, { start: !after && start });
      try {
        return await openLink(streamPipe(socket, socket), {
          transport: 'unix',
          where,
          ...self,
          largeFrames,
          signal,
          ahead,
        });
      } catch (error) {
        if (tries === LOCAL_TRIES || !(hasCode(error, 'lost') || hasTrait(error, 'daemonLeaving'))) throw error;
      }
    }
  };
}

export async function routeTo(options: RouteOptions): Promise<Route> {
  const anyRoute = await routeFor(options);
  const route = options.acceptsOlder ? anyRoute : requiringProtocol(anyRoute, options);
  const died = `the daemon${onTarget(options.target)} has died or was stopped, and its shells with it`;
  return (dial) =>
    route(dial).catch((error) => {
      throw dial.after && hasCode(error, 'no_daemon') ? new Failure('no_daemon', died, SEE_LOG) : error;
    });
}

async function routeFor(options: RouteOptions): Promise<Route> {
  const { target } = options;
  if (target.kind === 'local') return localRoute(options);
  if (target.kind === 'listener') return (await import('./listener-route')).listenerRoute(target);
  const ssh = new (await import('./ssh-route')).SshRoute(target, options);
  return (dial) => ssh.open(dial);
}
