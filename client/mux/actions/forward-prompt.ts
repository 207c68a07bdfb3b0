// `Ctrl-\ F`: adds a forwarded port to the focused session's host, or removes one. Later attaches remember either.
import { isDeepStrictEqual } from 'node:util';
import { MACHINE_NAMES } from '../../../machine/forward-names';
import { messageOf, usageFailure } from '../../../protocol/failure';
import { parseForward, parseListenEndpoint, splitForwardLine } from '../../../protocol/forwarding';
import { describeForward } from '../../core/describe';
import type { HostPorts } from '../../core/laptop/host-ports';
import { sameListener } from '../../core/ports/endpoints';
import type { CommandContext } from '../command-context';
import { askLine } from '../overlays/questions';
import type { Tile } from '../tile';

const HINT = 'type a port, or -L, -R or -D as for ssh. One that is open already is removed; so is -KL PORT.';

/** Adds or removes the forward. Returns the notice for a removal; `Ports` announces an addition once it is open. */
async function change({ forwards, memory }: HostPorts, line: string): Promise<string | undefined> {
  const cancel = /^\s*-?K[LRD]/.test(line);
  const { flag, spec } = splitForwardLine(cancel ? line.replace('K', '') : line);
  const listenOnly = parseListenEndpoint(spec, MACHINE_NAMES);
  const { listen, to } = listenOnly ? { listen: listenOnly, to: undefined } : parseForward(flag, spec, MACHINE_NAMES);
  const known = forwards.list().find(({ forward }) => sameListener(forward, { flag, listen }));
  if (cancel && !known) throw usageFailure(`there is no -${flag} ${spec} to remove`, 'to add it, leave out the K');
  const isOpen = known?.state === 'open' || known?.state === 'shared';
  const isSame = known?.forward.flag === flag && (listenOnly || isDeepStrictEqual(known.forward.to, to));
  if (known && (cancel || (isSame && (isOpen || listenOnly)))) {
    forwards.remove(known.forward);
    memory.forget(known.forward);
    return `removed -${known.forward.flag} ${known.forward.spec}`;
  }
  const wanted = parseForward(flag, spec, MACHINE_NAMES);
  if (known && !isOpen) forwards.remove(known.forward);
  if ((await forwards.add(wanted, 'all')) === undefined) memory.remember(wanted);
  return undefined;
}

export function askForForward({ ui, notice }: CommandContext, tile: Tile): void {
  const { host } = tile;
  tile.refuseIfReadOnly('forwards no ports');
  const apply = (line: string) =>
    void host
      .openPorts()
      .then((ports) => change(ports, line))
      .catch(messageOf)
      .then((text) => text && notice(text));
  askLine(ui, `forward (${host.label}): `, apply, [HINT, ...(host.ports?.forwards.list().map(describeForward) ?? [])]);
}
