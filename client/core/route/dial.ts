// What every route from this machine needs: its options, a dial to a listener, and the first exchange on a pipe.
import { hostname } from 'node:os';
import { VERSION } from '../../../machine/installation';
import { Failure } from '../../../protocol/failure';
import type { Key } from '../../../protocol/key';
import { Link } from '../../../protocol/link/link';
import type { Pipe } from '../../../protocol/link/pipe';
import { type Address, formatAddress } from '../../../protocol/target';
import { timeLimit } from '../../../protocol/wait';
import type { Start } from '../../../transport/find-daemon';
import type { SshOptions } from '../../../transport/ssh/login';
import type { Destination } from './destination';
import { type Connection, type HandshakeOptions, handshake } from './handshake';

/** An ssh login that began before its client was made. */
export interface EarlyLogin {
  pipe: Pipe;
  /** Resolves when the far muxd has started. */
  done: Promise<void>;
}

export interface RouteOptions extends Destination {
  /** The first dial uses it, and sends its first frames without waiting for the daemon's hello. */
  earlyLogin?: EarlyLogin;
  /** The first dial may start a daemon. A redial never does. */
  start?: Start;
  /** Asks a local daemon to send a flood in large frames. */
  largeFrames?: boolean;
  /** The link is made even to a daemon of an older protocol, which is left as it is. */
  acceptsOlder?: boolean;
  /** Something that the user should know and that concerns no one attachment. */
  onNotice?(text: string): void;
  /** This client may offer an agent, so each login's session-bind is kept for that. */
  keepBind?: boolean;
  /** How ssh asks for a password on the first dial, and on later ones. Without them it does not ask. */
  firstPrompts?: SshOptions['prompts'];
  prompts?: SshOptions['prompts'];
  /** What ssh says while a dial is taking a while. */
  onSshMessage?(line: string): void;
  /** The link has left ssh for a direct one. */
  onMoved?(): void;
}

/** A dial that takes longer is begun again, since the network under it may have changed. */
const LISTENER_DIAL_MS = 5000;

/** A listener, and the key for it. */
export interface ListenerAccess {
  address: Address;
  key: Key;
}

export function openListenerLink(
  pipe: Pipe,
  { address, key }: ListenerAccess,
  options: Omit<HandshakeOptions, 'transport'>,
): Promise<Connection> {
  return openLink(pipe, { ...options, transport: address.scheme, secret: key.secret });
}

export async function dialListener({ address, key }: ListenerAccess, signal: AbortSignal): Promise<Pipe> {
  const { dialAddress } = await import('../../../transport/network');
  const controller = new AbortController();
  const cancel = timeLimit(LISTENER_DIAL_MS, signal, () =>
    controller.abort(new Failure('unreachable', `${formatAddress(address)} does not answer`, 'check the address')),
  );
  try {
    return await dialAddress(address, { fingerprint: key.fingerprint, signal: controller.signal });
  } catch (error) {
    throw controller.signal.reason ?? error;
  } finally {
    cancel();
  }
}

export function openLink(pipe: Pipe, options: HandshakeOptions): Promise<Connection> {
  const label = `${process.env.USER ?? process.env.LOGNAME ?? 'user'}@${hostname()}`;
  // The link's usual clock would load perf_hooks, which costs every start a millisecond or two.
  const link = new Link(pipe, () => process.uptime() * 1000);
  return handshake(link, { version: VERSION, label, ...options });
}
