// Reaches a daemon at one of its listeners, with an access key.
import { isLive, readRecord } from '../../../machine/registry';
import { Failure } from '../../../protocol/failure';
import { type Key, parseKey } from '../../../protocol/key';
import type { Hello } from '../../../protocol/messages';
import { type Address, formatAddress } from '../../../protocol/target';
import { isListening } from '../../../transport/unix';
import { pairedKey } from '../../hosts/paired';
import type { Route } from '../client';
import { dialListener, openListenerLink } from './dial';
import type { Connection } from './handshake';

function keyFor(address: Address): Key {
  if (process.env.MUX_KEY) return parseKey(process.env.MUX_KEY);
  const key = pairedKey(address);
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

export function listenerRoute(address: Address): Route {
  const key = keyFor(address);
  let last: Connection | undefined;
  return async ({ self, after, signal }) => {
    const died = last && after?.code !== 'upgrading' && (await hasDied(last.daemon));
    if (died) throw new Failure('no_daemon', `no daemon runs at ${formatAddress(address)}`);
    const pipe = await dialListener({ address, key }, signal);
    last = await openListenerLink(pipe, { address, key }, { where: formatAddress(address), ...self, signal });
    return last;
  };
}
