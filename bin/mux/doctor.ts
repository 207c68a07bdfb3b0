// `mux doctor`.
import { hostDefaults, loadSettings } from '../../machine/settings';
import { parseTarget } from '../../protocol/target';
import { command, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';

export const doctorCommand = command({
  name: 'doctor',
  usage: '[TARGET]',
  summary: 'check the path that `git push` needs, and say how to fix the first fault',
  flags: { sock: SOCK_FLAG, muxd: { value: 'PATH', help: 'the far muxd, where it is not found by itself' } },
  operands: [0, 1],
  completes: 'target',
  async run({ flags, operands }) {
    const target = parseTarget(operands[0]);
    const defaults = hostDefaults(await loadSettings(), target);
    const { doctor } = await import('../../client/mux/doctor/doctor');
    const route = { target, sock: flags.sock ?? defaults.sock, muxd: flags.muxd ?? defaults.muxd };
    return (await doctor({ ...route, firstPrompts: 'terminal' }, print)) ? 0 : 1;
  },
});
