// `muxd unit`: prints a systemd user unit.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { runtimeFolder } from '../../machine/folders';
import { packageFolder, programPath } from '../../machine/installation';
import { socketPath } from '../../machine/socket';
import { usageFailure } from '../../protocol/failure';
import { unitText } from '../../server/unit';
import { command, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';

/** A service lacks these, and needs them to find the same programs and folders as its user's shells. */
const CARRIED = ['PATH', 'LANG', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'];

function carriedEnvironment(): Record<string, string> {
  const env = Object.fromEntries(CARRIED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
  return process.env.MUX_RUNTIME_DIR ? { ...env, MUX_RUNTIME_DIR: runtimeFolder() } : env;
}

/** `mux install` prunes old versions, so a unit must name its launcher, which stays where it is. */
function starter(name: string): string[] {
  const installed = statSync(resolve(packageFolder(), 'bin', name), { throwIfNoEntry: false })?.isFile();
  return installed ? [resolve(packageFolder(), '../../bin', name)] : [process.execPath, programPath(name)];
}

async function rosterSocket(path: string): Promise<string | undefined> {
  const { readRoster } = await import('../../client/muxa/roster/roster-file');
  return (await readRoster(path, { local: true, starting: true })).socket;
}

export const unitCommand = command({
  name: 'unit',
  usage: '[--sock VALUE] [[--roster] ROSTER]',
  summary: 'print a systemd user unit for this daemon',
  flags: {
    sock: SOCK_FLAG,
    roster: { value: 'ROSTER', help: 'a roster to bring up at each start', completes: 'file' },
  },
  operands: [0, 1],
  completes: 'file',
  async run({ flags, operands: [operand] }) {
    if (flags.roster && operand) throw usageFailure('a unit has one roster', 'name only one');
    const roster = flags.roster ?? operand;
    const listed = roster === undefined ? undefined : await rosterSocket(roster);
    return print(
      unitText({
        muxd: starter('muxd'),
        muxa: starter('muxa'),
        socket: socketPath(flags.sock || listed),
        roster: roster && resolve(roster),
        env: carriedEnvironment(),
      }),
    );
  },
});
