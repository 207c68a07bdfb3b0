// Which daemon a client is for, from what the user said and what the settings add.
import { basename } from 'node:path';
import { hostDefaults, type Settings, type TransportChoice } from '../../../machine/settings';
import { socketPath } from '../../../machine/socket';
import { formatTarget, type Target, targetWords } from '../../../protocol/target';
import { stripControls } from '../../../protocol/text';

/** Which daemon, and how the user asked to reach it. */
export interface Destination {
  target: Target;
  /** The value of --sock. For an ssh target it names a socket on that host. */
  sock?: string;
  /** For an ssh target. */
  transport?: TransportChoice;
  muxd?: string;
}

/** The same for resolved destinations that name the same daemon in the same way. */
export function daemonKey({ target, sock }: Destination): string {
  return `${targetWords(target)} ${sock ?? ''}`;
}

/** Its socket's name, if that is needed to tell it from another daemon of the same host. */
export function distinguishingSocket({ target, sock }: Destination, others: Destination[]): string | undefined {
  const shared = others.some((other) => formatTarget(other.target) === formatTarget(target) && other.sock !== sock);
  return shared ? stripControls(basename(sock ?? 'default', '.sock')) : undefined;
}

/** Such as "box", or "box(work)" beside box's default daemon. */
export function daemonLabel(destination: Destination, others: Destination[]): string {
  const socket = distinguishingSocket(destination, others) ?? 'default';
  return formatTarget(destination.target) + (socket === 'default' ? '' : `(${socket})`);
}

/** Fills in from the settings what the user left open. A local socket becomes its path, or throws as wrong usage. */
export function resolveDestination({ target, sock, transport, muxd }: Destination, settings: Settings): Destination {
  if (target.kind === 'listener') return { target };
  if (target.kind === 'local') return { target, sock: socketPath(sock) };
  const defaults = hostDefaults(settings, target);
  return {
    target,
    sock: sock ?? defaults.sock,
    transport: transport ?? defaults.transport,
    muxd: muxd ?? defaults.muxd,
  };
}
