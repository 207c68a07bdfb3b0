// `muxd COMMAND --host HOST`: runs the command with that host's own muxd, wherever `mux HOST` would find it.
import { requireSshTarget } from '../../client/core/route/ssh-flags';
import type { SshHost, Target } from '../../protocol/target';
import type { Command, Invocation } from '../cli/command';
import { SSH_FLAGS, sshHostOf, sshWords } from '../cli/ssh-flags';

const FAR_FLAGS = {
  host: { value: 'HOST', help: 'run this on a host, over ssh', completes: 'target' },
  muxd: { value: 'PATH', help: 'the far program, where it is not found by itself' },
  ...SSH_FLAGS,
} as const;

async function runFar(target: Target & SshHost, muxd: string | undefined, args: string[]): Promise<number> {
  const { hostDefaults, loadSettings } = await import('../../machine/settings');
  const defaults = hostDefaults(await loadSettings(), target);
  const sock = defaults.sock && !args.some((arg) => arg.startsWith('--sock=')) ? [`--sock=${defaults.sock}`] : [];
  const { runMuxd } = await import('../../transport/ssh/run-muxd');
  return runMuxd(target, muxd ?? defaults.muxd, [...args, ...sock]);
}

export function withFarFlags(command: Command): Command {
  return {
    ...command,
    flags: { ...command.flags, ...FAR_FLAGS },
    run(invocation) {
      const { flags } = invocation as unknown as Invocation<typeof FAR_FLAGS>;
      if (flags.host === undefined) {
        requireSshTarget([], sshWords(flags));
        return command.run(invocation);
      }
      const given = Object.entries<unknown>(flags).filter(
        ([name, value]) => !(name in FAR_FLAGS) && value !== undefined && value !== false,
      );
      const words = given.map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
      return runFar(sshHostOf(flags.host, flags), flags.muxd, [command.name, ...words, ...invocation.operands]);
    },
  };
}
