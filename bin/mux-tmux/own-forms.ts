// The forms of `mux-tmux` that tmux does not have: `--with`, `--import`, and the long flags of every program of mux.
import { importConfig } from '../../client/tmux/import/import';
import { writeAll } from '../../client/tmux/stdio';
import { runWithStandIn } from '../../client/tmux/with';
import { usageFailure } from '../../protocol/failure';
import { command, SOCK_FLAG } from '../cli/command';
import { main } from '../cli/main';

/** `socket` finds the daemon's socket. The process exits when the form is done. */
export function runOwnForm([first = '', ...rest]: string[], socket: () => Promise<string>): Promise<never> {
  const own = command({
    name: '',
    usage: '[-L NAME | -S PATH] [-f FILE] [TMUX-COMMAND...] | --with COMMAND... | --import [FILE]',
    summary: 'run a tmux command',
    flags: {
      with: { help: 'run one command, with this program as the `tmux` on its PATH' },
      import: { help: 'print the settings that a tmux.conf amounts to, and name the lines that do not carry over' },
      sock: { ...SOCK_FLAG, short: 'L' },
    },
    operands: [0, 1],
    completes: 'file',
    takesCommand: true,
    async run({ flags, operands, command }) {
      if (flags.import) {
        const { settings, report } = await importConfig(operands[0] ?? command?.[0]);
        writeAll(1, settings);
        writeAll(2, report);
        return 0;
      }
      if (!flags.with || !command?.length) throw usageFailure('--with needs a command', 'write one after it');
      return runWithStandIn(await socket(), command);
    },
  });
  // The words after --with are the command's, whether or not they look like flags.
  const separator = first === '--with' && rest[0] !== '--' ? ['--'] : [];
  process.argv.splice(2, Infinity, first, ...separator, ...rest);
  main({
    name: 'mux-tmux',
    summary: "tmux's command line, for the tools that drive tmux",
    commands: [own],
    examples: [
      ['mux-tmux new -d -s api \\; split-window -h', 'start the workspace api, with two tiles'],
      ['mux-tmux list-commands', 'list the commands that it has'],
      ['mux-tmux --with tmuxinator start api', 'have tmuxinator build its project in mux'],
      ['mux-tmux --import >~/.config/mux/settings.yaml', 'bring the prefix and the bindings of ~/.tmux.conf'],
    ],
    failureStatus: 1,
  });
  return new Promise(() => {});
}
