// The commands of `mux`. attach.ts and sessions.ts have the rest.

import { hostDefaults, loadSettings } from '../../machine/settings';
import { usageFailure } from '../../protocol/failure';
import { formatAddress, LOCAL, parseAddress, parseSpec, parseTarget } from '../../protocol/target';
import { command, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';
import { SSH_FLAGS, sshHostOf, targetOf } from '../cli/ssh-flags';
import { jsonLine } from '../cli/values';
import { ATTACH_COMMANDS } from './attach';
import { DESTINATION_FLAGS, destinationsOf, READ_ONLY_FLAG } from './destination';
import { SESSION_COMMANDS } from './sessions';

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
    const specs = (operands.length > 0 ? operands.map(parseTarget) : [LOCAL]).map((target) => ({ target }));
    const choices = { named: destinationsOf(specs, flags), all: flags.all };
    const { listAsJson, listAsTable } = await import('../../client/commands/list/list');
    if (!flags.json) return listAsTable(choices, print);
    const { listing, status } = await listAsJson(choices);
    await print(jsonLine(listing));
    return status;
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
  async run({ flags, operands }) {
    if (flags.agent) {
      throw usageFailure(
        'the wall takes no -A, which would offer your keys to every host on it',
        'use `mux -A TARGET` for the one that needs them',
      );
    }
    const { showWall } = await import('../../client/mux/start');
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
  summary: 'put this version of mux on HOST, over ssh and without root, and upgrade the daemons that run there',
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
    const { doctor } = await import('../../client/commands/doctor/doctor');
    const route = { target, sock: flags.sock ?? defaults.sock, muxd: flags.muxd ?? defaults.muxd };
    return (await doctor({ ...route, firstPrompts: 'terminal' }, defaults, print)) ? 0 : 1;
  },
});

const agentLogCommand = command({
  name: 'agent',
  usage: 'log [--json]',
  summary: 'print each signature, key change and credential that a host has asked of this machine',
  flags: { json: { help: 'print one JSON object a line' } },
  operands: [1, 1],
  completes: ['log'],
  async run({ flags, operands: [word] }) {
    if (word !== 'log') throw usageFailure(`"agent ${word}" is not a command`, 'write `mux agent log`');
    const { readEntries } = await import('../../client/core/agent/log');
    const { formatEntries } = await import('../../client/commands/agent-log');
    return print(flags.json ? readEntries().map(jsonLine).join('') : formatEntries(readEntries()));
  },
});

export const COMMANDS = [
  ...ATTACH_COMMANDS,
  lsCommand,
  ...SESSION_COMMANDS,
  agentLogCommand,
  wallCommand,
  pairCommand,
  installCommand,
  doctorCommand,
];
