// `mux`: attach to a session.
import { attach } from '../../client/mux/start';
import { usageFailure } from '../../protocol/failure';
import { parseForward } from '../../protocol/forwarding';
import { parseTarget } from '../../protocol/target';
import { checkSessionName } from '../../protocol/text';
import { command } from '../cli/command';
import { DESTINATION_FLAGS, destinationOf, READ_ONLY_FLAG } from './destination';

export const attachCommand = command({
  name: '',
  usage: '[-A] [-s SESSION] [--sock VALUE] [--read-only] [-L SPEC]... [-R SPEC]... [TARGET] [-- COMMAND...]',
  summary: 'attach to a session',
  flags: {
    agent: { short: 'A', help: 'offer your ssh agent to the session, for as long as you are attached' },
    'no-agent': { short: 'a', help: 'offer no agent, even where the settings would' },
    session: {
      short: 's',
      value: 'SESSION',
      help: 'attach to this session, creating it if it is missing (default: the last one used)',
      completes: 'session',
    },
    'read-only': READ_ONLY_FLAG,
    local: { short: 'L', value: 'SPEC', multiple: true, help: 'forward a port from here to there, as ssh -L does' },
    remote: { short: 'R', value: 'SPEC', multiple: true, help: 'forward a port from there to here, as ssh -R does' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  takesCommand: true,
  run({ flags, operands, command }) {
    const readOnly = flags['read-only'];
    if (flags.agent && flags['no-agent']) throw usageFailure('-A and -a contradict each other', 'give one of them');
    if (readOnly && command) throw usageFailure('a read-only client starts no command', 'leave out one or the other');
    return attach({
      destination: destinationOf(parseTarget(operands[0]), flags),
      session: flags.session === undefined ? undefined : checkSessionName(flags.session),
      command,
      agent: flags['no-agent'] ? false : flags.agent || undefined,
      readOnly,
      forwards: [
        ...flags.local.map((spec) => parseForward('L', spec)),
        ...flags.remote.map((spec) => parseForward('R', spec)),
      ],
    });
  },
});
