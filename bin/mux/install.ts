// `mux install`: puts this version on a host.
import { usageFailure } from '../../protocol/failure';
import { parseTarget } from '../../protocol/target';
import { command } from '../cli/command';

export const installCommand = command({
  name: 'install',
  usage: 'HOST',
  summary: 'put this version of mux on HOST, over ssh and without root',
  flags: {},
  operands: [1, 1],
  completes: 'target',
  async run({ operands: [host] }) {
    const target = parseTarget(host);
    if (target.kind !== 'ssh') throw usageFailure(`"${host}" is not a host that ssh reaches`, 'write [user@]host');
    const { install } = await import('../../client/hosts/install/send');
    await install(target.destination);
    return 0;
  },
});
