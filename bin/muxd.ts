// muxd: the daemon, and the commands that manage it.
import { socketPath } from '../machine/socket';
import { command, SOCK_FLAG } from './cli/command';
import { main } from './cli/main';
import { ADMIN_COMMANDS } from './muxd/admin';
import { withFarFlags } from './muxd/far';
import { unitCommand } from './muxd/unit';

const serveCommand = command({
  name: '',
  usage: '[--sock VALUE]',
  summary: 'run the daemon in the foreground',
  flags: { sock: SOCK_FLAG, 'on-demand': { help: 'exit with the last session, as when a client starts the daemon' } },
  async run({ flags }) {
    const socket = socketPath(flags.sock);
    return (await import('../server/run')).runDaemon(socket, { onDemand: flags['on-demand'] });
  },
});

const proxyCommand = command({
  name: 'proxy',
  usage: '[--no-start]',
  summary: 'join stdin and stdout to the daemon; this is what `mux HOST` runs over ssh',
  flags: { sock: SOCK_FLAG, 'no-start': { help: 'do not start a daemon' } },
  async run({ flags }) {
    await (await import('../server/proxy')).runProxy(flags.sock, { start: !flags['no-start'] });
  },
});

main({
  name: 'muxd',
  summary: 'the daemon that hosts mux sessions. Clients start it when they need it.',
  failureStatus: 1,
  commands: [serveCommand, ...ADMIN_COMMANDS.map(withFarFlags), unitCommand, proxyCommand],
  examples: [
    ['muxd status --json', 'describe the daemon to a script'],
    ['muxd listen wss://0.0.0.0:7000', 'accept direct links, and print the key'],
    ['muxd listen --read-only -s demo wss://0.0.0.0:7000', 'print a key that can only watch "demo"'],
    ['muxd upgrade', 'move running sessions to the version that you have just installed'],
    ['muxd stop --sock work', 'end the daemon named "work"'],
  ],
});
