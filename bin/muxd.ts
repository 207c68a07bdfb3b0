// muxd: the daemon, and the commands that manage it.
import { socketPath } from '../machine/socket';
import { command, SOCK_FLAG } from './cli/command';
import { main, print } from './cli/main';
import { ADMIN_COMMANDS, keepRunningDaemon } from './muxd/admin';
import { withFarFlags } from './muxd/far';
import { unitCommand } from './muxd/unit';

const serveCommand = command({
  name: '',
  usage: '[--sock VALUE] [--take-over]',
  summary: 'run the daemon in the foreground',
  flags: {
    sock: SOCK_FLAG,
    'on-demand': { help: 'exit with the last session, as when a client starts the daemon' },
    'take-over': { help: 'if a daemon runs already, supervise that one, with its sessions' },
  },
  async run({ flags }) {
    const socket = socketPath(flags.sock);
    if (flags['take-over'] && (await keepRunningDaemon(socket))) {
      return (await import('../server/supervisor')).supervise(socket, { running: true });
    }
    return (await import('../server/run')).runDaemon(socket, { onDemand: flags['on-demand'] });
  },
});

const proxyCommand = command({
  name: 'proxy',
  usage: '[--no-start]',
  summary: 'join stdin and stdout to the daemon; this is what `mux HOST` runs over ssh',
  flags: { sock: SOCK_FLAG, 'no-start': { help: 'do not start a daemon' } },
  async run({ flags }) {
    await (await import('../server/link/proxy')).runProxy(flags.sock, { start: !flags['no-start'] });
  },
});

const credentialCommand = command({
  name: 'credential',
  usage: '[--explain]',
  summary: 'get a credential from a client; this is what git runs in a session',
  flags: { sock: SOCK_FLAG, explain: { help: 'only say how a credential could be offered' } },
  async run({ flags }) {
    const { answerGit } = await import('../client/commands/credential-helper');
    await print(await answerGit(flags.sock, flags));
  },
});

main({
  name: 'muxd',
  summary: 'the daemon that hosts mux sessions. Clients start it when they need it.',
  failureStatus: 1,
  commands: [serveCommand, ...ADMIN_COMMANDS.map(withFarFlags), unitCommand, proxyCommand, credentialCommand],
  examples: [
    ['muxd status --json', 'describe the daemon to a script'],
    ['muxd listen wss://0.0.0.0:7000', 'accept direct links, and print the key'],
    ['muxd listen --read-only -s demo wss://0.0.0.0:7000', 'print a key that can only watch "demo"'],
    ['muxd upgrade', 'move running sessions to the version that you have just installed'],
    ['muxd stop --sock work', 'end the daemon named "work"'],
  ],
});
