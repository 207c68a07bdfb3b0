// muxa's commands. Each is one call of the library.

import type { Patience, Several } from '../../client/muxa/api';
import { usageFailure } from '../../protocol/failure';
import { STATES } from '../../protocol/status';
import { pairsOf } from '../cli/values';
import {
  ANSI_FLAG,
  SESSION_FLAG,
  selectionFlags,
  selectionOf,
  sessionOf,
  TIMEOUT_FLAG,
  tagFlag,
  timeoutOf,
  verb,
} from './flags';

const ENDED_FLAG = { ended: { help: 'the latest ended session of that name or id, and not one that runs' } } as const;

function sizeOf(text: string | undefined) {
  if (text === undefined) return undefined;
  const [, cols, rows] = /^(\d+)x(\d+)$/.exec(text) ?? [];
  return { cols: Number(cols), rows: Number(rows) };
}

export const COMMANDS = [
  verb({
    name: 'new',
    usage: '[-s NAME] [--workspace NAME] [--cwd DIR] [--env K=V]... [--tag K=V]... [-- COMMAND...]',
    summary: 'start a session, and reply once its program is running',
    flags: {
      session: { short: 's', value: 'NAME', help: 'its name (default: the next number)' },
      workspace: {
        value: 'NAME',
        nonEmpty: true,
        help: 'the workspace to join (default: what its name has before any /)',
      },
      cwd: { value: 'DIR', help: 'its folder', completes: 'folder' },
      env: { value: 'K=V', multiple: true, help: 'a variable for its program' },
      ...tagFlag('a tag that the daemon keeps with it'),
      size: { value: 'COLSxROWS', help: 'its size until a client attaches' },
    },
    takesCommand: true,
    act: (mux, { flags, command }) =>
      mux.create({
        name: flags.session,
        workspace: flags.workspace,
        command,
        cwd: flags.cwd,
        env: pairsOf('--env', flags.env),
        tags: pairsOf('--tag', flags.tag),
        size: sizeOf(flags.size),
      }),
  }),
  verb({
    name: 'ls',
    usage: '[--all] [--ended] [--tag K=V]...',
    summary: 'list sessions',
    flags: {
      all: { help: 'ask every daemon of this user' },
      ended: { help: 'also list those that have ended, or were lost in a reboot' },
      ...tagFlag('only sessions with this tag'),
    },
    act: (mux, { flags }) => mux.ls({ all: flags.all, ended: flags.ended, tags: pairsOf('--tag', flags.tag) }),
  }),
  verb({
    name: 'restore',
    usage: '[-s S | --workspace NAME]',
    summary: 'start a new shell for an ended session, or for every lost one',
    flags: {
      ...SESSION_FLAG,
      workspace: { value: 'NAME', nonEmpty: true, help: 'only the lost sessions of this workspace' },
    },
    act(mux, { flags: { session, workspace } }) {
      if (session !== undefined && workspace)
        throw usageFailure('-s and --workspace contradict each other', 'give one of them');
      return workspace ? mux.restore({ workspace }) : mux.restore(session);
    },
  }),
  verb({
    name: 'run',
    usage: '-s S [--timeout SECONDS] COMMAND',
    summary: 'run a command in an idle shell, and reply with its output and exit code',
    flags: { ...SESSION_FLAG, ...TIMEOUT_FLAG, ...ANSI_FLAG },
    operands: [1, 1],
    act: (mux, { flags, operands: [command = ''] }) =>
      mux.run(sessionOf(flags), command, { timeout: timeoutOf(flags), ansi: flags.ansi }),
  }),
  verb({
    name: 'send',
    usage: '(-s S | --tag K=V)... [--enter] TEXT',
    summary: 'type text, exactly as it is',
    flags: {
      ...selectionFlags('every session with this tag; with -s, only if those have it'),
      enter: { help: 'press Enter after it' },
    },
    operands: [1, 1],
    act: (mux, { flags, operands: [text = ''] }) => mux.send(selectionOf(flags) as Several, text, flags),
  }),
  verb({
    name: 'keys',
    usage: '-s S KEY...',
    summary: 'press keys, spelled as in tmux',
    flags: SESSION_FLAG,
    operands: [1, Infinity],
    completes: ['Enter', 'Escape', 'Tab', 'Space', 'BSpace', 'Up', 'Down', 'Left', 'Right', 'C-c', 'C-d', 'C-z'],
    act: (mux, { flags, operands }) => mux.keys(sessionOf(flags), ...operands),
  }),
  verb({
    name: 'capture',
    usage: '-s S [--history] [--lines N] [--ansi] [--ended]',
    summary: 'reply with the screen as text',
    flags: {
      ...SESSION_FLAG,
      history: { help: 'begin with what has scrolled off' },
      lines: { value: 'N', help: 'only the last N lines, of the history and the screen' },
      ...ENDED_FLAG,
      ...ANSI_FLAG,
    },
    act: (mux, { flags }) =>
      mux.capture(sessionOf(flags), { ...flags, lines: flags.lines === undefined ? undefined : Number(flags.lines) }),
  }),
  verb({
    name: 'wait',
    usage: '(-s S | --tag K=V)... (--for REGEX | --idle | --exit | --attention | --status STATE) [--timeout SECONDS]',
    summary: 'wait for a pattern, a prompt or an exit in all of them, or for attention or a status in any',
    flags: {
      ...selectionFlags('also every session with this tag'),
      for: { value: 'REGEX', help: 'until this is on the screen or in the output' },
      idle: { help: 'until nothing is running' },
      exit: { help: 'until the session ends' },
      attention: { help: 'until one has attention, and reply with its row' },
      status: {
        value: 'STATE',
        help: 'until one reports idle, working, blocked, done or error, and reply with its row',
        completes: STATES,
      },
      ...TIMEOUT_FLAG,
    },
    // The library checks that exactly one of the five is given.
    act: (mux, { flags }) =>
      mux.wait(selectionOf(flags), { ...flags, timeout: timeoutOf(flags) } as Patience & { attention: true }),
  }),
  verb({
    name: 'ack',
    usage: '-s S',
    summary: "clear a session's attention",
    flags: SESSION_FLAG,
    act: (mux, { flags }) => mux.ack(sessionOf(flags)),
  }),
  verb({
    name: 'tail',
    usage: '-s S [--ansi]',
    summary: 'print output and events as they happen, one a line',
    flags: { ...SESSION_FLAG, ...ANSI_FLAG },
    act: (mux, { flags }) => mux.tail(sessionOf(flags), flags),
  }),
  verb({
    name: 'kill',
    usage: '(-s S | --tag K=V)... [--ended]',
    summary: 'end sessions, and reply once their processes are gone',
    flags: { ...selectionFlags('every session with this tag; with -s, only if those have it'), ...ENDED_FLAG },
    act: (mux, { flags }) => mux.kill(selectionOf(flags), { ended: flags.ended }),
  }),
  verb({
    name: 'rename',
    usage: '-s S NAME',
    summary: 'give a session another name; its id stays',
    flags: SESSION_FLAG,
    operands: [1, 1],
    act: (mux, { flags, operands: [name = ''] }) => mux.rename(sessionOf(flags), name),
  }),
  verb({
    name: 'notify',
    usage: 'TEXT',
    summary: 'raise attention on the session that this runs in',
    flags: {},
    operands: [1, 1],
    act: (mux, { operands: [text = ''] }) => mux.notify(text),
  }),
  verb({
    name: 'resume-with',
    usage: '-- COMMAND...',
    summary: 'set what a restore of this session leaves typed, while this job runs',
    flags: {},
    takesCommand: true,
    act: (mux, { command = [] }) => mux.resumeWith(command),
  }),
  verb({
    name: 'whoami',
    usage: '',
    summary: 'reply with the session that this runs in',
    flags: {},
    act: (mux) => mux.whoami(),
  }),
  verb({
    name: 'tell',
    usage: '-s S [--from LABEL] TEXT',
    summary: 'type one message that names its sender; at a shell, only show it',
    flags: { ...SESSION_FLAG, from: { value: 'LABEL', help: 'the sender (default: the session that this runs in)' } },
    operands: [1, 1],
    act: (mux, { flags, operands: [text = ''] }) => mux.tell(sessionOf(flags), text, flags),
  }),
  verb({
    name: 'up',
    usage: 'ROSTER',
    summary: "start those of a roster's sessions that are not running",
    flags: { 'no-start': { help: 'wait for a daemon, and never start one' } },
    operands: [1, 1],
    completes: 'file',
    act: (mux, { flags, operands: [roster = ''] }) => mux.up(roster, { start: !flags['no-start'] }),
  }),
  verb({
    name: 'down',
    usage: 'ROSTER',
    summary: 'end the sessions that a roster started',
    flags: {},
    operands: [1, 1],
    completes: 'file',
    act: (mux, { operands: [roster = ''] }) => mux.down(roster),
  }),
];
