// Which daemon a client is for, from what the user said and what the settings add.
import { hostDefaults, type Settings, type TransportChoice } from '../../machine/settings';
import { socketPath } from '../../machine/socket';
import type { Target } from '../../protocol/target';

/** Which daemon, and how the user asked to reach it. */
export interface Destination {
  target: Target;
  /** The value of --sock. For an ssh target it names a socket on that host. */
  sock?: string;
  /** For an ssh target. */
  transport?: TransportChoice;
  muxd?: string;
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
