// The commands of `mux`.

import { readEntries } from '../../client/core/agent/log';
import { attach, showWall } from '../../client/mux/start';
import { hostDefaults, loadSettings } from '../../machine/settings';
import { usageFailure } from '../../protocol/failure';
import { parseForward } from '../../protocol/forwarding';
import { PROGRAM_ACTIONS } from '../../protocol/requests';
import { formatAddress, LOCAL, parseAddress, parseSpec, parseTarget } from '../../protocol/target';
import { checkSessionName } from '../../protocol/text';
import { command, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';
import { SSH_FLAGS, sshHostOf, targetOf } from '../cli/ssh-flags';
import { durationOf, jsonLine, pairsOf } from '../cli/values';
import { DESTINATION_FLAGS, destinationOf, destinationsOf, READ_ONLY_FLAG } from './destination';

const CWD_FLAG = {
  value: 'DIR',
  nonEmpty: true,
  help: 'the folder of a session that this creates',
  completes: 'folder',
} as const;

/** A session on this machine, or `TARGET#SESSION`. */
function sessionSpec(word: string) {
  const { target, name = '' } = parseSpec(word.includes('#') ? word : `local#${word}`);
  return { target, name };
}

const attachCommand = command({
  name: '',
  usage:
    '[-A] [-N] [-s SESSION] [--cwd DIR] [--sock VALUE] [--read-only] [-L SPEC]... [-R SPEC]... [TARGET] [-- COMMAND...]',
  summary: 'attach to a session',
  flags: {
    agent: { short: 'A', help: 'offer your ssh agent to the session, for as long as you are attached' },
    'no-agent': { short: 'a', help: 'offer no agent, even where the settings would' },
    session: {
      short: 's',
      value: 'SESSION',
      multiple: true,
      help: 'attach to this session, creating it if it is missing (default: the last one used)',
      completes: 'session',
    },
    cwd: CWD_FLAG,
    'read-only': READ_ONLY_FLAG,
    local: { short: 'L', value: 'SPEC', multiple: true, help: 'forward a port from here to there, as ssh -L does' },
    remote: { short: 'R', value: 'SPEC', multiple: true, help: 'forward a port from there to here, as ssh -R does' },
    'no-terminal': { short: 'N', help: 'attach no terminal and start no session: only hold the offer and the ports' },
    tag: { value: 'K=V', multiple: true, help: 'with -N: offer to every session that has this tag, now or later' },
    for: { value: 'DURATION', help: 'with -N: end after this long, such as 90s, 20m or 8h' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  takesCommand: true,
  async run({ flags, operands, command }) {
    const readOnly = flags['read-only'];
    if (flags.agent && flags['no-agent']) throw usageFailure('-A and -a contradict each other', 'give one of them');
    if (readOnly && command) throw usageFailure('a read-only client starts no command', 'leave out one or the other');
    const sessions = flags.session.map(checkSessionName);
    const choices = {
      destination: destinationOf(parseTarget(operands[0]), flags),
      agent: flags['no-agent'] ? false : flags.agent || undefined,
      forwards: [
        ...flags.local.map((spec) => parseForward('L', spec)),
        ...flags.remote.map((spec) => parseForward('R', spec)),
      ],
    };
    const tags = flags.tag.length > 0 ? pairsOf('--tag', flags.tag) : undefined;
    if (!flags['no-terminal']) {
      if (tags || flags.for !== undefined)
        throw usageFailure('--tag and --for go with -N', 'add it, or leave them out');
      if (sessions.length > 1) throw usageFailure('-s is given twice', 'attach to one session, or use `mux wall`');
      return attach({ ...choices, session: sessions[0], command, cwd: flags.cwd, readOnly });
    }
    if (readOnly || command || flags.cwd)
      throw usageFailure('-N takes no command, no --cwd and no --read-only', 'leave out one or the other');
    const forMs = flags.for === undefined ? Infinity : durationOf('--for', flags.for);
    await (await import('../../client/mux/unattended')).runUnattended({ ...choices, sessions, tags, forMs });
    return 0;
  },
});

const lsCommand = command({
  name: 'ls',
  usage: '[--all] [--json] [TARGET]...',
  summary: 'list sessions: what each is doing, its clients, and who would sign',
  flags: {
    all: { help: 'also this machine, and every host that you have attached to' },
    json: { help: 'print what `muxa ls` does' },
    ...DESTINATION_FLAGS,
  },
  operands: [0, Infinity],
  completes: 'target',
  async run({ flags, operands }) {
    const targets = operands.length > 0 ? operands.map(parseTarget) : [LOCAL];
    const choices = {
      named: destinationsOf(
        targets.map((target) => ({ target })),
        flags,
      ),
      all: flags.all,
    };
    const { listAsJson, listAsTable } = await import('../../client/mux/list/list');
    if (!flags.json) return listAsTable(choices, print);
    const { listing, status } = await listAsJson(choices);
    await print(jsonLine(listing));
    return status;
  },
});

const killCommand = command({
  name: 'kill',
  usage: '[--ended] [TARGET#]SESSION...',
  summary: 'end sessions, or forget ones that have ended',
  flags: { ended: { help: 'only forget an ended one, even where one of that name runs' }, ...DESTINATION_FLAGS },
  operands: [1, Infinity],
  needsOperand: true,
  completes: 'session',
  async run({ flags, operands }) {
    const named = destinationsOf(operands.map(sessionSpec), flags);
    const { killSessions } = await import('../../client/mux/session-commands');
    await killSessions(named, flags);
  },
});

const renameCommand = command({
  name: 'rename',
  usage: '[TARGET#]SESSION NAME',
  summary: 'give a session another name',
  flags: DESTINATION_FLAGS,
  operands: [2, 2],
  needsOperand: true,
  completes: 'session',
  async run({ flags, operands: [spec = '', newName = ''] }) {
    const { target, name } = sessionSpec(spec);
    const { renameSession } = await import('../../client/mux/session-commands');
    await renameSession(destinationOf(target, flags), name, checkSessionName(newName));
  },
});

const switchCommand = command({
  name: 'switch',
  usage: '[--cwd DIR] SESSION',
  summary: 'inside a session: turn its client to another, which is created if it is missing',
  flags: { cwd: CWD_FLAG },
  operands: [1, 1],
  needsOperand: true,
  completes: 'session',
  async run({ flags, operands: [session = ''] }) {
    const { switchTo } = await import('../../client/mux/session-commands');
    await switchTo(checkSessionName(session), flags.cwd);
  },
});

const doCommand = command({
  name: 'do',
  usage: 'ACTION',
  summary: 'inside a session: have its client move the focus, split or zoom',
  flags: {},
  operands: [1, 1],
  needsOperand: true,
  completes: [...PROGRAM_ACTIONS],
  async run({ operands: [word] }) {
    const action = PROGRAM_ACTIONS.find((each) => each === word);
    if (!action) throw usageFailure(`a program cannot ask for "${word}"`, `use one of ${PROGRAM_ACTIONS.join(', ')}`);
    await (await import('../../client/mux/session-commands')).askClientTo(action);
  },
});

const wallCommand = command({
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
    return showWall(destinationsOf(operands.map(parseSpec), flags), flags['read-only']);
  },
});

const pairCommand = command({
  name: 'pair',
  usage: '[--forget] URL | --list',
  summary: 'read a key on stdin and remember it for URL',
  flags: {
    list: { help: 'print the URLs that have a key' },
    forget: { help: 'remove the key for URL' },
  },
  operands: [0, 1],
  completes: 'target',
  async run({ flags, operands: [url] }) {
    if (flags.list ? flags.forget || url !== undefined : url === undefined) {
      throw usageFailure('write `mux pair URL`, `mux pair --forget URL` or `mux pair --list`');
    }
    const paired = await import('../../client/hosts/paired');
    if (url === undefined) return print(paired.pairedUrls().reduce((text, each) => `${text}${each}\n`, ''));
    const address = parseAddress(url);
    if (!flags.forget) {
      const { readKey } = await import('../../client/hosts/read-key');
      await paired.storeKey(address, await readKey(address));
    } else if (!(await paired.forgetKey(address))) {
      throw usageFailure(`no key is stored for ${formatAddress(address)}`, 'see `mux pair --list`');
    }
  },
});

const installCommand = command({
  name: 'install',
  usage: '[--node FILE] HOST',
  summary: 'put this version of mux on HOST, over ssh and without root, and a Node if it has none',
  flags: {
    node: {
      value: 'FILE',
      nonEmpty: true,
      help: 'the Node to bring to a host without one: the program, or an official archive',
      completes: 'file',
    },
    ...SSH_FLAGS,
  },
  operands: [1, 1],
  completes: 'target',
  async run({ flags, operands: [word = ''] }) {
    const host = sshHostOf(word, flags);
    const { install } = await import('../../client/hosts/install/send');
    await install(host, flags.node);
  },
});

const doctorCommand = command({
  name: 'doctor',
  usage: '[TARGET]',
  summary: 'check the path that `git push` needs, and say how to fix the first fault',
  flags: {
    sock: SOCK_FLAG,
    muxd: { value: 'PATH', help: 'the far muxd, where it is not found by itself' },
    ...SSH_FLAGS,
  },
  operands: [0, 1],
  completes: 'target',
  async run({ flags, operands }) {
    const target = targetOf(operands[0], flags);
    const defaults = hostDefaults(await loadSettings(), target);
    const { doctor } = await import('../../client/mux/doctor/doctor');
    const route = { target, sock: flags.sock ?? defaults.sock, muxd: flags.muxd ?? defaults.muxd };
    return (await doctor({ ...route, firstPrompts: 'terminal' }, print)) ? 0 : 1;
  },
});

const agentLogCommand = command({
  name: 'agent',
  usage: 'log [--json]',
  summary: "print what this machine's agents were asked to sign through mux",
  flags: { json: { help: 'print one JSON object a line' } },
  operands: [1, 1],
  needsOperand: true,
  completes: ['log'],
  async run({ flags, operands: [word] }) {
    if (word !== 'log') throw usageFailure(`"agent ${word}" is not a command`, 'write `mux agent log`');
    const { formatEntries } = await import('../../client/mux/agent-log');
    return print(flags.json ? readEntries().map(jsonLine).join('') : formatEntries(readEntries()));
  },
});

export const COMMANDS = [
  attachCommand,
  lsCommand,
  renameCommand,
  killCommand,
  switchCommand,
  doCommand,
  agentLogCommand,
  wallCommand,
  pairCommand,
  installCommand,
  doctorCommand,
];
