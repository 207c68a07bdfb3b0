// Dials a daemon's listener, within a time limit.
import { Failure } from '../../protocol/failure';
import type { Key } from '../../protocol/key';
import type { Pipe } from '../../protocol/pipe';
import { type Address, formatAddress } from '../../protocol/target';

/** A dial that takes longer is begun again, since the network under it may have changed. */
const LISTENER_DIAL_MS = 5000;

export async function dialListener(address: Address, key: Key, signal: AbortSignal): Promise<Pipe> {
  const { dialAddress } = await import('../../transport/network');
  const controller = new AbortController();
  const giveUp = () =>
    controller.abort(new Failure('unreachable', `${formatAddress(address)} does not answer`, 'check the address'));
  const timer = setTimeout(giveUp, signal.aborted ? 0 : LISTENER_DIAL_MS);
  signal.addEventListener('abort', giveUp);
  try {
    return await dialAddress(address, { fingerprint: key.fingerprint, signal: controller.signal });
  } catch (error) {
    throw controller.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}
