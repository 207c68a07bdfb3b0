// `mux ls`: list a daemon's sessions.
import { parseTarget } from '../../protocol/target';
import { command } from '../cli/command';
import { print } from '../cli/main';
import { DESTINATION_FLAGS, destinationOf } from './destination';

export const lsCommand = command({
  name: 'ls',
  usage: '[TARGET]',
  summary: 'list sessions, their clients, and who would sign',
  flags: DESTINATION_FLAGS,
  operands: [0, 1],
  completes: 'target',
  async run({ flags, operands }) {
    const destination = destinationOf(parseTarget(operands[0]), flags);
    const { listSessions } = await import('../../client/mux/list');
    return print(await listSessions(destination));
  },
});
