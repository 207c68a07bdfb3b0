// The flags that say which daemon, and how to reach it.
import type { Destination } from '../../client/core/route/destination';
import { TRANSPORTS } from '../../machine/settings';
import { usageFailure } from '../../protocol/failure';
import type { Spec, Target } from '../../protocol/target';
import { type Invocation, SOCK_FLAG } from '../cli/command';
import { SSH_FLAGS, targetsWith } from '../cli/ssh-flags';

export const DESTINATION_FLAGS = {
  sock: SOCK_FLAG,
  muxd: { value: 'PATH', help: 'the muxd to run on an ssh host, where it is not found by itself' },
  transport: {
    value: 'NAME',
    help: 'for an ssh host: ssh stays on ssh, wss or quic insists on that direct link (default: auto)',
    completes: TRANSPORTS,
  },
  ...SSH_FLAGS,
} as const;

export const CWD_FLAG = {
  value: 'DIR',
  nonEmpty: true,
  help: 'the folder of a session that this creates',
  completes: 'folder',
} as const;

export const READ_ONLY_FLAG = { help: 'watch only: no input, no resize, no agent, no ports' } as const;

type DestinationFlags = Invocation<typeof DESTINATION_FLAGS>['flags'];

export function destinationsOf<Each extends Spec>(specs: Each[], flags: DestinationFlags): (Each & Destination)[] {
  const transport = TRANSPORTS.find((each) => each === flags.transport);
  if (flags.transport !== undefined && !transport) {
    throw usageFailure(`"${flags.transport}" is not a transport`, `use one of ${TRANSPORTS.join(', ')}`);
  }
  const { sock, muxd } = flags;
  const targets = specs.map(({ target }) => target);
  return targetsWith(flags, targets).map((target, index) => ({
    ...(specs[index] as Each),
    ...(target.kind === 'ssh' ? { target, sock, transport, muxd } : { target, sock }),
  }));
}

export function destinationOf(target: Target, flags: DestinationFlags): Destination {
  return destinationsOf([{ target }], flags)[0] as Destination;
}
