// `mux wall`: many sessions on one screen.
import { showWall } from '../../client/mux/start';
import { parseSpec } from '../../client/mux/wall/spec';
import { usageFailure } from '../../protocol/failure';
import { command } from '../cli/command';
import { DESTINATION_FLAGS, destinationOf, READ_ONLY_FLAG } from './destination';

export const wallCommand = command({
  name: 'wall',
  usage: '[TARGET[#SESSION]]...',
  summary: 'show sessions side by side: those named, or all that you have attached to',
  flags: {
    'read-only': READ_ONLY_FLAG,
    ...DESTINATION_FLAGS,
    agent: { short: 'A', help: 'refused: keys are offered to one session at a time' },
  },
  operands: [0, Infinity],
  completes: 'target',
  run({ flags, operands }) {
    if (flags.agent) {
      throw usageFailure(
        'the wall takes no -A, which would offer your keys to every host on it',
        'use `mux -A TARGET` for the one that needs them',
      );
    }
    const named = operands.map(parseSpec).map(({ target, name }) => ({ ...destinationOf(target, flags), name }));
    return showWall(named, flags['read-only']);
  },
});
