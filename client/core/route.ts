// How a client gets a link to its target, the first time and every time after.
import { isLive, readRecord } from '../../machine/registry';
import { socketPath } from '../../machine/socket';
import { Failure, hasCode, hasTrait } from '../../protocol/failure';
import { type Key, parseKey } from '../../protocol/key';
import type { Hello } from '../../protocol/messages';
import { type Address, formatAddress, onTarget } from '../../protocol/target';
import { dialDaemon } from '../../transport/local';
import { streamPipe } from '../../transport/stream-pipe';
import { isListening } from '../../transport/unix';
import type { Route } from './client';
import { dialListener, openLink, openListenerLink, type RouteOptions } from './dial';
import type { Connection } from './handshake';

/** A daemon that is just leaving hangs up on a new client. The next dial starts another. */
const LOCAL_TRIES = 5;

function localRoute({ sock, start = false }: RouteOptions): Route {
  const where = socketPath(sock);
  return async ({ self, after, signal }) => {
    for (let tries = 1; ; tries++) {
      const socket = await dialDaemon(where, { start: !after && start });
      try {
        return await openLink(streamPipe(socket, socket), { transport: 'unix', where, ...self, signal });
      } catch (error) {
        if (tries === LOCAL_TRIES || !(hasCode(error, 'lost') || hasTrait(error, 'daemonLeaving'))) throw error;
      }
    }
  };
}

async function keyFor(address: Address): Promise<Key> {
  if (process.env.MUX_KEY) return parseKey(process.env.MUX_KEY);
  const key = (await import('../hosts/paired')).pairedKey(address);
  const url = formatAddress(address);
  if (key) return key;
  throw new Failure('bad_key', `there is no key for ${url}`, `set MUX_KEY, or store one with \`mux pair ${url}\``);
}

/**
 * Over a network, a dead daemon looks like a dead link. One on this machine can be checked by its record. While another
 * is taking over from it, its socket still answers.
 */
async function hasDied({ host, socket = '', pid }: Hello): Promise<boolean> {
  const isDead = () => {
    const record = readRecord(socket);
    return record !== undefined && record.host === host && record.pid === pid && !isLive(record);
  };
  return isDead() && !(await isListening(socket)) && isDead();
}

function listenerRoute(address: Address, key: Key): Route {
  let last: Connection | undefined;
  return async ({ self, after, signal }) => {
    const died = last && after?.code !== 'upgrading' && (await hasDied(last.daemon));
    if (died) throw new Failure('no_daemon', `no daemon runs at ${formatAddress(address)}`);
    const pipe = await dialListener({ address, key }, signal);
    last = await openListenerLink(pipe, { address, key }, { where: formatAddress(address), ...self, signal });
    return last;
  };
}

export async function routeTo(options: RouteOptions): Promise<Route> {
  const route = await routeFor(options);
  const died = `the daemon${onTarget(options.target)} has died or was stopped, and its shells with it`;
  return (dial) =>
    route(dial).catch((error) => {
      throw dial.after && hasCode(error, 'no_daemon') ? new Failure('no_daemon', died, 'see `muxd log`') : error;
    });
}

async function routeFor(options: RouteOptions): Promise<Route> {
  const { target } = options;
  if (target.kind === 'local') return localRoute(options);
  if (target.kind === 'listener') return listenerRoute(target, await keyFor(target));
  const ssh = new (await import('./ssh-route')).SshRoute(target, options);
  return (dial) => ssh.open(dial);
}
