// `mux`, `mux new` and `mux attach`.

import { type AttachChoices, beginFirstLogin } from '../../client/mux/first-dial';
import { MACHINE_NAMES } from '../../machine/forward-names';
import { usageFailure } from '../../protocol/failure';
import { parseForward } from '../../protocol/forwarding';
import { checkSessionName } from '../../protocol/names';
import { parseSpec } from '../../protocol/target';
import { command, type Invocation } from '../cli/command';
import { durationOf, pairsOf } from '../cli/values';
import { CWD_FLAG, DESTINATION_FLAGS, destinationOf, READ_ONLY_FLAG } from './destination';

const SESSION_FLAG = { short: 's', value: 'NAME', multiple: true, completes: 'session' } as const;

const OFFER_FLAGS = {
  agent: { short: 'A', help: 'offer your ssh agent to each workspace that you turn to, while you are attached' },
  'no-agent': { short: 'a', help: 'offer no agent, even where the settings would' },
  local: { short: 'L', value: 'SPEC', multiple: true, help: 'forward a port from here to there, as ssh -L does' },
  remote: { short: 'R', value: 'SPEC', multiple: true, help: 'forward a port from there to here, as ssh -R does' },
  dynamic: {
    short: 'D',
    value: 'SPEC',
    multiple: true,
    help: 'a SOCKS proxy here that dials from there, as ssh -D is',
  },
} as const;

type SharedFlags = Invocation<typeof OFFER_FLAGS & typeof DESTINATION_FLAGS>['flags'];

/** `names` are from flags, and the operand may have one more. */
function choicesOf(flags: SharedFlags, operand: string | undefined, names: string[]) {
  if (flags.agent && flags['no-agent']) throw usageFailure('-A and -a contradict each other', 'give one of them');
  const { target, name } = parseSpec(operand ?? 'local');
  return {
    sessions: [...names.map(checkSessionName), ...(name === undefined ? [] : [name])],
    destination: destinationOf(target, flags),
    agent: flags['no-agent'] ? false : flags.agent || undefined,
    forwards: [
      ...flags.local.map((spec) => parseForward('L', spec, MACHINE_NAMES)),
      ...flags.remote.map((spec) => parseForward('R', spec, MACHINE_NAMES)),
      ...flags.dynamic.map((spec) => parseForward('D', spec, MACHINE_NAMES)),
    ],
  };
}

async function attachToOne({ sessions, ...others }: AttachChoices & { sessions: string[] }): Promise<number> {
  if (sessions.length > 1) throw usageFailure('a session is named twice', 'attach to one, or use `mux wall`');
  const choices = { ...others, session: sessions[0] };
  const earlyLogin = await beginFirstLogin(choices);
  return (await import('../../client/mux/start')).attach(choices, earlyLogin);
}

const plainCommand = command({
  name: '',
  usage: '[-A] [-N] [-s NAME] [--cwd DIR] [--read-only] [-L|-R|-D SPEC]... [TARGET[#NAME]] [-- COMMAND...]',
  summary: 'attach to a workspace or a session',
  flags: {
    session: {
      ...SESSION_FLAG,
      help: 'attach to this workspace or session, creating it if it is missing (default: the last one used)',
    },
    ...OFFER_FLAGS,
    cwd: CWD_FLAG,
    'read-only': READ_ONLY_FLAG,
    'no-terminal': { short: 'N', help: 'attach no terminal and start no session: only hold the offer and the ports' },
    tag: { value: 'K=V', multiple: true, help: 'with -N: offer to every session that has this tag, now or later' },
    for: { value: 'DURATION', help: 'with -N: end after this long, such as 90s, 20m or 8h' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  takesCommand: true,
  async run({ flags, operands, command }) {
    const { cwd, 'read-only': readOnly } = flags;
    const choices = choicesOf(flags, operands[0], flags.session);
    if (readOnly && command) throw usageFailure('a read-only client starts no command', 'leave out one or the other');
    const tags = flags.tag.length > 0 ? pairsOf('--tag', flags.tag) : undefined;
    if (!flags['no-terminal']) {
      if (tags || flags.for !== undefined)
        throw usageFailure('--tag and --for go with -N', 'add it, or leave them out');
      return attachToOne({ ...choices, command, cwd, readOnly });
    }
    if (readOnly || command || cwd) {
      throw usageFailure('-N takes no command, no --cwd and no --read-only', 'leave out one or the other');
    }
    const forMs = flags.for === undefined ? Infinity : durationOf('--for', flags.for);
    await (await import('../../client/commands/unattended')).runUnattended({ ...choices, tags, forMs });
    return 0;
  },
});

const newCommand = command({
  name: 'new',
  usage: '[-A] [-s NAME] [--cwd DIR] [TARGET[#NAME]] [-- COMMAND...]',
  summary: 'start a session and attach to it; it never joins one that runs',
  flags: {
    session: { ...SESSION_FLAG, help: "the session's name, such as api or api/tests (default: the next number)" },
    ...OFFER_FLAGS,
    cwd: { ...CWD_FLAG, short: 'c' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  takesCommand: true,
  run: ({ flags, operands, command }) =>
    attachToOne({
      ...choicesOf(flags, operands[0], flags.session),
      command,
      cwd: flags.cwd,
      create: 'always',
      readOnly: false,
    }),
});

const attachCommand = command({
  name: 'attach',
  usage: '[-A] [-t NAME] [--read-only] [TARGET[#NAME]]',
  summary: 'attach to a workspace or a session; it never creates one',
  flags: {
    to: { ...SESSION_FLAG, short: 't', help: 'the workspace or session (default: the last one used)' },
    session: { ...SESSION_FLAG, help: 'the same as -t' },
    ...OFFER_FLAGS,
    'read-only': { ...READ_ONLY_FLAG, short: 'r' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  run({ flags, operands }) {
    const choices = choicesOf(flags, operands[0], [...flags.to, ...flags.session]);
    return attachToOne({ ...choices, create: 'restored', readOnly: flags['read-only'] });
  },
});

export const ATTACH_COMMANDS = [plainCommand, newCommand, attachCommand];
