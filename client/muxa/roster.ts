// Brings a roster's sessions up, and takes them down.
import { existsSync } from 'node:fs';
import { asFailure, Failure, hasCode, hasTrait } from '../../protocol/failure';
import { ARRANGE, FORGET, KILL } from '../../protocol/requests';
import { ROSTER_FILE_TAG } from '../../protocol/session';
import { leavesOf, renamed } from '../../protocol/split-tree';
import { pause } from '../../protocol/wait';
import type { Killed, Row, Up } from './api';
import { create } from './create';
import { type DaemonAddress, type DaemonClient, withDaemon } from './daemon';
import { listWithEnded } from './ended';
import { type Roster, readRoster } from './roster-file';

/** How long `up` waits for a daemon that a service manager is starting. Ample for a machine that is booting. */
const DAEMON_WAIT_MS = 30_000;
const DAEMON_POLL_MS = 50;

/** Two files may use one name. A session whose file is gone belongs to a roster that lists it: the file was moved. */
function owns({ name, file, sessions }: Roster, row: Row): boolean {
  if (row.tags.roster !== name || row.roster === null) return false;
  return row.roster === file || (!existsSync(row.roster) && sessions.some((session) => session.name === row.name));
}

function checkOwned(roster: Roster, row: Row): Row {
  if (owns(roster, row)) return row;
  throw new Failure(
    'exists',
    `there is a session ${row.name} that this roster did not start`,
    'kill it, or rename one',
  );
}

/** Undefined where no daemon runs. */
function rowsIfAny(daemon: DaemonClient): Promise<Row[] | undefined> {
  return daemon.rows().catch((error) => (hasTrait(error, 'noDaemon') ? undefined : Promise.reject(error)));
}

async function awaitRows(daemon: DaemonClient): Promise<Row[]> {
  for (const deadline = Date.now() + DAEMON_WAIT_MS; Date.now() < deadline; await pause(DAEMON_POLL_MS)) {
    const rows = await rowsIfAny(daemon);
    if (rows) return rows;
  }
  return daemon.rows();
}

async function startOrKeep(daemon: DaemonClient, roster: Roster, session: Roster['sessions'][number], start: boolean) {
  const tags = { ...session.tags, roster: roster.name, [ROSTER_FILE_TAG]: roster.file };
  try {
    return { row: await create(daemon, { ...session, tags }, { start }), started: true };
  } catch (error) {
    // Another `up` of this roster may have been quicker.
    if (hasCode(error, 'exists')) return { row: checkOwned(roster, await daemon.find(session.name)), started: false };
    const { code, summary, advice } = asFailure(error);
    throw new Failure(code, `session ${session.name} did not start, and those before it run on: ${summary}`, advice);
  }
}

/** A split that someone has since resized or rearranged is left as it is, unless one of its sessions was missing. */
async function arrange(daemon: DaemonClient, { layouts }: Roster, { sessions, started }: Up): Promise<Row[]> {
  const ids = new Map(sessions.map(({ name, id }) => [name, id]));
  const due = layouts.filter((layout) => {
    const members = sessions.filter(({ name }) => leavesOf(layout).includes(name));
    return members.some(({ id }) => started.includes(id)) || members.every(({ split }) => split === null);
  });
  if (due.length === 0) return sessions;
  for (const layout of due) await daemon.call(ARRANGE, { tree: renamed(layout, ids) });
  const splits = new Map((await daemon.rows()).map(({ id, split }) => [id, split]));
  return sessions.map((row) => ({ ...row, split: splits.get(row.id) ?? null }));
}

/** `where.sock` is the caller's own choice, which wins over the roster's. `defaultSock` is used without either. */
async function withRoster<Value>(
  { where, defaultSock, path, starting }: RosterAt & { starting: boolean },
  action: (daemon: DaemonClient, roster: Roster) => Promise<Value>,
): Promise<Value> {
  const roster = await readRoster(path, { local: where.target.kind === 'local', starting });
  return withDaemon({ ...where, sock: where.sock || roster.socket || defaultSock }, (daemon) => action(daemon, roster));
}

export interface RosterAt {
  path: string;
  where: DaemonAddress;
  defaultSock: string | undefined;
}

export function up(at: RosterAt, { start = true } = {}): Promise<Up> {
  return withRoster({ ...at, starting: true }, async (daemon, roster) => {
    const rows = start ? ((await rowsIfAny(daemon)) ?? []) : await awaitRows(daemon);
    const listed = rows.filter((row) => roster.sessions.some(({ name }) => name === row.name));
    const running = new Map(listed.map((row) => [row.name, checkOwned(roster, row)]));
    const result: Up = { started: [], kept: [], sessions: [] };
    for (const session of roster.sessions) {
      const kept = running.get(session.name);
      const { row, started } = kept ? { row: kept, started: false } : await startOrKeep(daemon, roster, session, start);
      (started ? result.started : result.kept).push(row.id);
      result.sessions.push(row);
    }
    return { ...result, sessions: await arrange(daemon, roster, result) };
  });
}

export function down(at: RosterAt): Promise<Killed> {
  return withRoster({ ...at, starting: false }, async (daemon, roster) => {
    const kill = ({ id }: Row) =>
      daemon.call(KILL, { session: id, tags: { roster: roster.name } }).then(
        () => [id],
        (error) => (hasCode(error, 'no_such_session') ? [] : Promise.reject(error)),
      );
    const { sessions, ended } = await listWithEnded(daemon);
    // Or `muxa restore` would bring back what was taken down.
    for (const { id } of ended.filter((row) => owns(roster, row))) {
      await daemon
        .callStarting(FORGET, { session: id }, 'saved')
        .catch((error) => hasCode(error, 'no_such_session') || Promise.reject(error));
    }
    return { killed: (await Promise.all(sessions.filter((row) => owns(roster, row)).map(kill))).flat() };
  });
}
