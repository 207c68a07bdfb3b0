// The commands of `mux` that change sessions, and those that a program runs inside one.
import { usageFailure } from '../../protocol/failure';
import { checkSessionName, checkWorkspaceName } from '../../protocol/names';
import { PROGRAM_ACTIONS } from '../../protocol/program-actions';
import { parseSpec } from '../../protocol/target';
import { command } from '../cli/command';
import { CWD_FLAG, DESTINATION_FLAGS, destinationOf, destinationsOf } from './destination';

const SPLITS = { 'split-right': 'columns', 'split-down': 'rows' } as const;
const DO_WORDS = [...PROGRAM_ACTIONS, ...Object.keys(SPLITS)];

/** A name on this machine, or `TARGET#NAME`. */
function sessionSpec(word: string) {
  const { target, name = '' } = parseSpec(word.includes('#') ? word : `local#${word}`);
  return { target, name };
}

const changing = () => import('../../client/commands/session-commands');
const inside = () => import('../../client/commands/inside-session');

const killCommand = command({
  name: 'kill',
  usage: '[--ended | --workspace] [TARGET#]NAME...',
  summary: 'end sessions or whole workspaces, or forget sessions that have ended',
  flags: {
    ended: { help: 'only forget an ended one, even where one of that name runs' },
    workspace: { help: 'end every session of the workspace with that name' },
    ...DESTINATION_FLAGS,
  },
  operands: [1, Infinity],
  completes: 'session',
  async run({ flags, operands }) {
    if (flags.ended && flags.workspace) throw usageFailure('--ended is for sessions', 'leave it or --workspace out');
    const named = destinationsOf(operands.map(sessionSpec), flags);
    await (await changing()).killSessions(named, flags);
  },
});

const renameCommand = command({
  name: 'rename',
  usage: '[--workspace] [TARGET#]NAME NEW',
  summary: 'give a session or a workspace another name',
  flags: { workspace: { help: 'rename the workspace, and its sessions with it' }, ...DESTINATION_FLAGS },
  operands: [2, 2],
  completes: 'session',
  async run({ flags, operands: [spec = '', wanted = ''] }) {
    const { target, name } = sessionSpec(spec);
    const newName = flags.workspace ? checkWorkspaceName(wanted) : checkSessionName(wanted);
    await (await changing()).rename(destinationOf(target, flags), name, newName, flags);
  },
});

const moveCommand = command({
  name: 'move',
  usage: '[--window] [TARGET#]SESSION WORKSPACE[:WINDOW]',
  summary: 'move a session to a workspace, or into one of its windows',
  flags: { window: { help: "move all of the session's window, or join it to the other" }, ...DESTINATION_FLAGS },
  operands: [2, 2],
  completes: 'session',
  async run({ flags, operands: [spec = '', place = ''] }) {
    const { target, name } = sessionSpec(spec);
    await (await changing()).moveSession(destinationOf(target, flags), name, place, { wholeWindow: flags.window });
  },
});

const switchCommand = command({
  name: 'switch',
  usage: '[--cwd DIR] [TARGET#]NAME',
  summary: 'inside a session: turn its client to a workspace or a session, which is created if it is missing',
  flags: { cwd: CWD_FLAG },
  operands: [1, 1],
  completes: 'session',
  async run({ flags: { cwd }, operands: [word = ''] }) {
    const { target, name } = sessionSpec(word);
    await (await inside()).switchTo(name, { target: word.indexOf('#') > 0 ? target : undefined, cwd });
  },
});

const doCommand = command({
  name: 'do',
  usage: 'ACTION [-- COMMAND...]',
  summary: 'inside a session: split it, or have its client move the focus or zoom',
  flags: {},
  operands: [1, 1],
  completes: DO_WORDS,
  takesCommand: true,
  async run({ operands: [word], command }) {
    if (word === 'split-right' || word === 'split-down') return (await inside()).split(SPLITS[word], command);
    const action = PROGRAM_ACTIONS.find((each) => each === word);
    if (!action) throw usageFailure(`a program cannot ask for "${word}"`, `use one of ${DO_WORDS.join(', ')}`);
    if (command) throw usageFailure(`${action} takes no command`, 'leave it out');
    await (await inside()).requestAction(action);
  },
});

const popupCommand = command({
  name: 'popup',
  usage: '[-- COMMAND...]',
  summary: 'inside a session: run a command in a popup, wait for it, and exit with its status',
  flags: {},
  takesCommand: true,
  run: async ({ command }) => (await inside()).popup(command),
});

const downloadCommand = command({
  name: 'download',
  usage: 'FILE...',
  summary: "inside a session: send files or folders to its client's downloads folder",
  completes: 'file',
  flags: {},
  operands: [1, Infinity],
  run: async ({ operands }) => (await import('../../client/commands/laptop/download')).download(operands),
});

const openCommand = command({
  name: 'open',
  usage: '[--] URL',
  summary: "inside a session: ask its client to open an http or https URL in that machine's browser",
  flags: {},
  operands: [1, 1],
  run: async ({ operands: [url = ''] }) => (await import('../../client/commands/laptop/open')).openUrl(url),
});

export const SESSION_COMMANDS = [
  renameCommand,
  moveCommand,
  killCommand,
  switchCommand,
  doCommand,
  popupCommand,
  downloadCommand,
  openCommand,
];
