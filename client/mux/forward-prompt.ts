// `Ctrl-\ F`: adds a forwarded port to the focused session's host, or removes one.
import { isDeepStrictEqual } from 'node:util';
import { messageOf, usageFailure } from '../../protocol/failure';
import { parseForward, parseListenEndpoint } from '../../protocol/forwarding';
import { stripControls } from '../../protocol/text';
import type { Ports } from '../core/ports';
import type { CommandContext } from './command-context';
import { askLine } from './overlays/questions';
import type { Tile } from './tile';

const HINT = 'type -L or -R as for ssh. One that is open already is removed; so is -KL PORT or -KR PORT.';

export function describeForward({ forward, open }: ReturnType<Ports['list']>[number]): string {
  return stripControls(`-${forward.flag} ${forward.spec}${open ? '' : ' (not open)'}`);
}

/** Returns what to tell the user, if anything is known yet. */
function change(ports: Ports, line: string): string | undefined {
  const [, cancel, flag, spec = ''] = /^-?(K?)([LR])\s*(\S.*)$/.exec(line) ?? [];
  if (flag !== 'L' && flag !== 'R')
    throw usageFailure(`"${line}" is not a forward`, 'write one such as -L 8080:localhost:80');
  const listenOnly = parseListenEndpoint(spec);
  const wanted = listenOnly ? undefined : parseForward(flag, spec);
  const listen = listenOnly ?? wanted?.listen;
  const known = ports.list().find(({ forward }) => forward.flag === flag && isDeepStrictEqual(forward.listen, listen));
  const removes = cancel || !wanted || (known?.open && isDeepStrictEqual(known.forward.to, wanted.to));
  if (removes && !known)
    throw usageFailure(`there is no -${flag} ${spec} to remove`, 'to add one, write PORT:HOST:PORT');
  if (known && (removes || !known.open)) ports.remove(known.forward);
  if (removes) return `removed -${flag} ${known?.forward.spec}`;
  ports.add(wanted, { announce: true });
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
  askLine(ui, `forward (${host.label}): `, apply, [HINT, ...(host.ports?.list().map(describeForward) ?? [])]);
}
