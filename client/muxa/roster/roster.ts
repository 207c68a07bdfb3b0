// Brings a roster's sessions up, and takes them down.
import { existsSync } from 'node:fs';
import { asFailure, Failure, hasCode, hasTrait } from '../../../protocol/failure';
import { toWorkspaceName } from '../../../protocol/names';
import { FORGET, KILL, REARRANGE } from '../../../protocol/requests';
import { SEND, WAIT_IDLE } from '../../../protocol/script';
import { ROSTER_FILE_TAG } from '../../../protocol/session';
import { pause } from '../../../protocol/wait';
import { leavesOf, renamed } from '../../../protocol/workspace/split-tree';
import type { Killed, Row, Up } from '../api';
import { create } from '../create';
import { type DaemonAddress, type DaemonClient, withDaemon } from '../daemon';
import { listWithEnded } from '../ended';
import { type Roster, readRoster } from './roster-file';

/** How long `up` waits for a daemon that a service manager is starting. Ample for a machine that is booting. */
const DAEMON_WAIT_MS = 30_000;
const DAEMON_POLL_MS = 50;

/** How long `run` waits for a shell's first prompt. After that it is typed ahead. */
const PROMPT_WAIT_MS = 15_000;

/**
 * Ownership goes by file, since two rosters may have one name. If a session's roster file is gone, that file was moved,
 * and a roster of the same name that lists the session owns it.
 */
function owns({ name, file, sessions }: Roster, row: Row): boolean {
  if (row.tags.roster !== name || row.roster === null) return false;
  return row.roster === file || (!existsSync(row.roster) && sessions.some((session) => session.name === row.name));
}

function checkOwned(roster: Roster, row: Row): Row {
  if (owns(roster, row)) return row;
  const summary = `there is a session ${row.name} that this roster did not start`;
  throw new Failure('exists', summary, 'kill it, or rename one');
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
    return {
      row: await create(daemon, { ...session, tags, workspace: toWorkspaceName(roster.name) }, { start }),
      started: true,
    };
  } catch (error) {
    // Another `up` of this roster may have been quicker.
    if (hasCode(error, 'exists')) return { row: checkOwned(roster, await daemon.find(session.name)), started: false };
    const { code, summary, advice } = asFailure(error);
    throw new Failure(code, `session ${session.name} did not start, and those before it run on: ${summary}`, advice);
  }
}

/** Waits for the prompt first, since a start-up file may read the terminal or discard what was typed ahead. */
async function typeCommand(daemon: DaemonClient, session: string, text: string): Promise<void> {
  await daemon.ask(WAIT_IDLE, { session }, { signal: AbortSignal.timeout(PROMPT_WAIT_MS) }).catch(() => {});
  await daemon.call(SEND, { session, text, paste: true, enter: true });
}

/** A split that someone has since resized or rearranged is left as it is, unless one of its sessions was missing. */
async function arrange(daemon: DaemonClient, { layouts }: Roster, { sessions, started }: Up): Promise<Row[]> {
  const ids = new Map(sessions.map(({ name, id }) => [name, id]));
  const due = layouts.filter((layout) => {
    const members = sessions.filter(({ name }) => leavesOf(layout).includes(name));
    return members.some(({ id }) => started.includes(id)) || members.every(({ split }) => split === null);
  });
  if (due.length === 0) return sessions;
  for (const layout of due) await daemon.call(REARRANGE, { kind: 'arrange', tree: renamed(layout, ids) });
  const arranged = new Map((await daemon.rows()).map((row) => [row.id, row]));
  return sessions.map((row) => arranged.get(row.id) ?? row);
}

/** `where.sock` is the caller's own choice, which wins over the roster's. `defaultSock` is used without either. */
interface RosterAt {
  path: string;
  where: DaemonAddress;
  defaultSock: string | undefined;
}

async function locate({ path, where, defaultSock }: RosterAt, { starting }: { starting: boolean }) {
  const roster = await readRoster(path, { local: where.target.kind === 'local', starting });
  return { roster, where: { ...where, sock: where.sock || roster.socket || defaultSock } };
}

export async function up(at: RosterAt, { start = true } = {}): Promise<Up> {
  const { roster, where } = await locate(at, { starting: true });
  return withDaemon(where, async (daemon) => {
    const rows = start ? ((await rowsIfAny(daemon)) ?? []) : await awaitRows(daemon);
    const listed = rows.filter((row) => roster.sessions.some(({ name }) => name === row.name));
    const running = new Map(listed.map((row) => [row.name, checkOwned(roster, row)]));
    const result: Up = { started: [], kept: [], sessions: [] };
    const typing: Promise<void>[] = [];
    try {
      for (const session of roster.sessions) {
        const kept = running.get(session.name);
        const { row, started } = kept
          ? { row: kept, started: false }
          : await startOrKeep(daemon, roster, session, start);
        (started ? result.started : result.kept).push(row.id);
        result.sessions.push(row);
        if (started && session.run) typing.push(typeCommand(daemon, row.id, session.run));
        typing.at(-1)?.catch(() => {});
      }
    } finally {
      // The next `up` keeps these sessions, so their commands must be typed even if a later session has failed.
      await Promise.allSettled(typing);
    }
    await Promise.all(typing);
    return { ...result, sessions: await arrange(daemon, roster, result) };
  });
}

export async function down(at: RosterAt): Promise<Killed> {
  const { roster, where } = await locate(at, { starting: false });
  return withDaemon(where, async (daemon) => {
    const kill = ({ id }: Row) =>
      daemon.call(KILL, { session: id, tags: { roster: roster.name } }).then(
        () => [id],
        (error) => (hasCode(error, 'no_such_session') ? [] : Promise.reject(error)),
      );
    const { sessions, ended } = await listWithEnded(daemon);
    // Erase the roster's ended sessions too, or `muxa restore` would bring back what was taken down.
    for (const { id } of ended.filter((row) => owns(roster, row))) {
      await daemon
        .callStarting(FORGET, { session: id }, 'saved')
        .catch((error) => hasCode(error, 'no_such_session') || Promise.reject(error));
    }
    return { killed: (await Promise.all(sessions.filter((row) => owns(roster, row)).map(kill))).flat() };
  });
}
