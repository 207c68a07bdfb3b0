// `muxd COMMAND --host HOST`: runs the command with that host's own muxd, wherever `mux HOST` would find it.
import { usageFailure } from '../../protocol/failure';
import { parseTarget } from '../../protocol/target';
import type { Command } from '../cli/command';

const FAR_FLAGS = {
  host: { value: 'HOST', help: 'run this on a host, over ssh', completes: 'target' },
  muxd: { value: 'PATH', help: 'the far program, where it is not found by itself' },
} as const;

async function runFar(host: string, muxd: string | undefined, args: string[]): Promise<number> {
  const target = parseTarget(host);
  if (target.kind !== 'ssh') throw usageFailure(`"${host}" is not a host that ssh reaches`, 'write [user@]host');
  const { hostDefaults, loadSettings } = await import('../../machine/settings');
  const defaults = hostDefaults(await loadSettings(), target);
  const sock = defaults.sock && !args.some((arg) => arg.startsWith('--sock=')) ? [`--sock=${defaults.sock}`] : [];
  const { runMuxd } = await import('../../transport/ssh/run-muxd');
  return runMuxd(target.destination, muxd ?? defaults.muxd, [...args, ...sock]);
}

export function withFarFlags(command: Command): Command {
  return {
    ...command,
    flags: { ...command.flags, ...FAR_FLAGS },
    run(invocation) {
      const { host, muxd, ...flags } = invocation.flags as Record<string, string | boolean | undefined>;
      if (typeof host !== 'string') return command.run(invocation);
      const given = Object.entries(flags).filter(([, value]) => value !== undefined && value !== false);
      const words = given.map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
      return runFar(host, muxd as string | undefined, [command.name, ...words, ...invocation.operands]);
    },
  };
}
