// Reads a roster, and checks all of it.
import { realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { placesOf } from '../../../machine/processes/processes';
import { socketPath } from '../../../machine/socket';
import { type Field, readYaml } from '../../../machine/yaml';
import { Failure, hasCode, ignoringErrors } from '../../../protocol/failure';
import { isSessionName, NAME_ADVICE } from '../../../protocol/names';
import { ROSTER_FILE_TAG } from '../../../protocol/session';
import type { SplitTree } from '../../../protocol/workspace/split-tree';
import { localPath } from '../../core/environment';
import type { NewOptions } from '../api';
import { readLayouts } from './roster-layouts';

export interface Roster {
  name: string;
  /** The roster file's real path. */
  file: string;
  /** Undefined for the default. */
  socket: string | undefined;
  sessions: (NewOptions & { name: string; run?: string })[];
  /** The leaves of these trees hold session names, and not ids. */
  layouts: SplitTree[];
}

export interface ReadOptions {
  /** The sessions are for this machine. Otherwise paths are left for the daemon to resolve from its home. */
  local: boolean;
  /** The sessions are about to start, so their folders and programs must exist. */
  starting: boolean;
}

function readName(field: Field): string {
  if (field.text() === '') throw field.wrong('is missing', 'add it');
  const name = field.text().normalize('NFC');
  if (!isSessionName(name)) throw field.wrong('is not a name', NAME_ADVICE);
  return name;
}

function readCommand(field: Field): string[] | undefined {
  if (field.empty) return undefined;
  if (!field.isList) return ['/bin/sh', '-c', field.text()];
  const command = field.list().map((each) => each.text());
  if (!command[0]) throw field.wrong('names no program', 'name one, or leave the command out for the shell');
  return command;
}

function readPairs(field: Field, reserved: string[] = []): Record<string, string> {
  const pairs = [...field.entries()].map(([key, value]) => {
    if (!key || key.includes('=')) throw value.wrong('is not a name', 'write one without "="');
    if (reserved.includes(key)) throw value.wrong('is set by `muxa up`', 'remove it');
    return [key, value.text()];
  });
  return Object.fromEntries(pairs);
}

const statIfExists = (path: string) => ignoringErrors(() => statSync(path));

/** Catches a typo before anything starts. Whether a program that exists can run is for the daemon to find out. */
function checkProgram(field: Field, { command: [program] = [], cwd = '.', env }: NewOptions): void {
  if (!program || placesOf(program, env?.PATH ?? process.env.PATH, cwd).some((path) => statIfExists(path)?.isFile()))
    return;
  const { summary, advice } = field.wrong(
    `names ${program}, which is not there`,
    'check its spelling, or give its path',
  );
  throw new Failure('spawn_failed', summary, advice);
}

function readFolder(field: Field, base: string, { local, starting }: ReadOptions): string | undefined {
  const written = field.empty && field.text() !== '~' ? undefined : field.text();
  if (!local) return written;
  const folder = localPath(written ?? '.', base);
  if (!starting || statIfExists(folder)?.isDirectory()) return folder;
  throw field.wrong(`is ${folder}, which is not a folder`, 'make it, or name another');
}

function readSocket(field: Field, base: string, { local }: ReadOptions): string | undefined {
  if (field.empty) return undefined;
  if (!local) return field.text();
  const socket = field.text().includes('/') ? localPath(field.text(), base) : field.text();
  try {
    socketPath(socket);
  } catch (error) {
    throw hasCode(error, 'usage') ? field.wrong("is too long for a socket's path", 'choose a shorter one') : error;
  }
  return socket;
}

function readSessions(field: Field, base: string, options: ReadOptions): Roster['sessions'] {
  if (field.empty) throw field.wrong('is missing', 'add a list, in which each session has a name');
  const names = new Set<string>();
  return field.list().map((item) => {
    const fields = item.record(['name', 'command', 'run', 'cwd', 'env', 'tags']);
    const name = readName(fields.name);
    if (names.has(name)) throw fields.name.wrong(`is ${name}, as an earlier session's is`, 'give each its own');
    names.add(name);
    if (!fields.run.empty && !fields.command.empty)
      throw fields.run.wrong('is for a login shell', 'remove it or the command');
    const session = {
      name,
      run: fields.run.empty ? undefined : fields.run.text().trimEnd(),
      command: readCommand(fields.command),
      cwd: readFolder(fields.cwd, base, options),
      env: readPairs(fields.env),
      tags: readPairs(fields.tags, ['roster', ROSTER_FILE_TAG]),
    };
    if (options.local && options.starting) checkProgram(fields.command, session);
    return session;
  });
}

export async function readRoster(path: string, options: ReadOptions): Promise<Roster> {
  const fail = (summary: string, advice: string) => new Failure('bad_roster', summary, advice);
  const top = await readYaml(path, fail);
  if (!top) throw fail(`there is no roster at ${path}`, 'check the path');
  const base = dirname(resolve(path));
  const { name, socket, sessions, layouts } = top.record(['name', 'socket', 'sessions', 'layouts']);
  if (name.empty) throw name.wrong('is missing', 'add it');
  const roster = {
    name: name.text(),
    file: statSync(path).isFile() ? realpathSync(path) : resolve(path),
    socket: readSocket(socket, base, options),
    sessions: readSessions(sessions, base, options),
  };
  const names = roster.sessions.map((session) => session.name);
  return { ...roster, layouts: readLayouts(layouts, names) };
}
