// What every route from this machine needs: its options, a dial to a listener, and the first exchange on a pipe.
import { hostname } from 'node:os';
import { VERSION } from '../../machine/installation';
import type { TransportChoice } from '../../machine/settings';
import { Failure } from '../../protocol/failure';
import type { Key } from '../../protocol/key';
import { Link } from '../../protocol/link';
import type { Pipe } from '../../protocol/pipe';
import { type Address, formatAddress, type Target } from '../../protocol/target';
import type { SshOptions } from '../../transport/ssh/login';
import { type Connection, type HandshakeOptions, handshake } from './handshake';

export interface RouteOptions {
  target: Target;
  /** The value of --sock. For an ssh target it names a socket on that host. */
  sock?: string;
  /** The first dial may start a daemon. A redial never does. */
  start?: boolean;
  /** For an ssh target. Without one, it stays on ssh. */
  transport?: TransportChoice;
  muxd?: string;
  /** How ssh asks for a password on the first dial, and on later ones. Without them it does not ask. */
  firstPrompts?: SshOptions['prompts'];
  prompts?: SshOptions['prompts'];
  /** What ssh says while a dial is taking a while. */
  onSshMessage?(line: string): void;
}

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

export function openLink(pipe: Pipe, options: HandshakeOptions): Promise<Connection> {
  const label = `${process.env.USER ?? process.env.LOGNAME ?? 'user'}@${hostname()}`;
  // The link's usual clock would load perf_hooks, which costs every start a millisecond or two.
  const link = new Link(pipe, () => process.uptime() * 1000);
  return handshake(link, { version: VERSION, label, ...options });
}
