// Answers an attach: finds, restores or creates the session, and checks that it is not being shown inside itself.

import type { EndedRecord } from '../../../machine/saved/records';
import { EXIT_USAGE, Failure, SEE_LOG } from '../../../protocol/failure';
import type { Attach } from '../../../protocol/messages';
import type { Launch } from '../../../protocol/session';
import type { Grant } from '../../access/grant';
import type { Services } from '../../services';
import { runInTurn } from '../../time-slicer';
import type { Turn } from '../change-queue';
import { canEnter } from '../launch/program';
import { refreshAll } from '../refresh';
import { latestToRestore } from '../saving/restore';
import type { Session } from '../session';
import { noSuchSession, type Sessions } from '../sessions';
import { lostWith, sessionOfWorkspace } from './attach-workspace';
import type { PeerAttachment } from './attachment';
import { enclosingSessions } from './nesting';

/** For a redial to a session that this daemon has never heard of. */
const OF_ANOTHER_DAEMON = new Failure(
  'no_such_session',
  'the daemon of this session has died or was stopped, and another runs now',
  SEE_LOG,
);

function isWanted({ id, orRestored }: Attach, facts: { id: string; restoredFrom?: string }): boolean {
  return facts.id === id || (orRestored && facts.restoredFrom === id);
}

/** Turns a request for a workspace into one for a session of it. */
function resolved({ request, readOnly, peer }: PeerAttachment, services: Services): Attach {
  const { name, orWorkspace, create, launch } = request;
  if (name === undefined || !orWorkspace || create === 'always') return request;
  const mayRestore = create !== 'never' && !readOnly && !launch?.command?.length;
  const id = sessionOfWorkspace(name, services, { sees: peer.grant.sees, mayRestore });
  return id === undefined ? request : { ...request, id, orRestored: true };
}

export function mostRecent(sessions: Session[]): Session | undefined {
  return sessions.toSorted((a, b) => b.clients.usedAt - a.clients.usedAt)[0];
}

function existing(request: Attach, { sessions, endings }: Services, grant: Grant): Session | undefined {
  const { token, id, name, create } = request;
  const visible = endings.inMemory().filter((session) => grant.sees(session.id));
  // The token finds the session even where the link was lost before the client learnt which one it had made.
  const resumed = visible.find(({ clients, facts }) => clients.knows(token) || facts.launchToken === token);
  if (resumed || create === 'always') return resumed;
  if (id !== undefined) return visible.find(({ facts, ended }) => isWanted(request, facts) && !ended);
  const named = name === undefined ? sessions.all() : [sessions.lookUp(name)];
  return mostRecent(visible.filter((session) => named.includes(session)));
}

function ended(request: Attach, { saves }: Services, grant: Grant): EndedRecord | undefined {
  const visible = saves.ended.all().filter(({ id }) => grant.sees(id));
  if (request.id !== undefined) return visible.find((record) => isWanted(request, record));
  if (request.name === undefined) return latestToRestore(visible);
  const named = saves.ended.lookUp(request.name);
  return visible.find((record) => record === named);
}

function hasEnded({ name, end }: EndedRecord): Failure {
  const what = end.reason === 'lost' ? 'was lost in a reboot or a stop of its daemon' : 'has ended';
  return new Failure('no_such_session', `session ${name} ${what}`, [['mux', '-s', name], ' restores it']);
}

/** Puts the folder of the session that `cwdOf` names in place of `cwd`. */
export async function withFolder(launch: Launch, sessions: Sessions): Promise<Launch> {
  const other = sessions.all().find(({ id }) => id === launch.cwdOf);
  if (other) await refreshAll([other]);
  const { cwd, folder } = other?.activity ?? {};
  if (!cwd) return launch;
  // A name that is not UTF-8 cannot be passed to the system as text, but the shell's link in /proc leads there too.
  const ways = folder && cwd.includes('\ufffd') ? [cwd, `/proc/${folder.pid}/cwd`] : [cwd];
  const way = ways.find(canEnter);
  if (!way) return { ...launch, lostCwd: cwd };
  return { ...launch, cwd: way, lostCwd: undefined, extraEnv: { ...launch.extraEnv, PWD: way } };
}

/** A session that cannot be restored stays listed. */
async function restoreOne(turn: Turn, { id }: EndedRecord, { request, peer }: PeerAttachment, { saves }: Services) {
  const record = saves.ended.get(id);
  const wanted = { launch: request.launch ?? {}, inherited: peer.grant.origin };
  if (record) await turn.restore(record, { ...wanted, size: record.size }).catch(() => {});
}

/**
 * Restores the sessions that were lost with this one. It resolves once those of its own window run. The other windows
 * follow, each session in a turn of its own, so that no attach waits behind hundreds.
 */
async function restoreWorkspace(session: Session, attachment: PeerAttachment, services: Services, endedAt?: number) {
  const { changes, log } = services;
  const { inWindow, elsewhere } = lostWith(session.id, services, endedAt);
  const restoreEach = async (records: EndedRecord[]) => {
    for (const record of records) await changes.inTurn((turn) => restoreOne(turn, record, attachment, services));
  };
  await restoreEach(inWindow);
  if (elsewhere.length > 0)
    changes.inSeries(() => restoreEach(elsewhere)).catch((error) => log.fault('a restore', error));
}

interface Found {
  session: Session;
  /** The ended session that it has just been restored from. */
  restored?: EndedRecord;
  created?: boolean;
}

/** For an attach that has found no session that runs. Undefined where it has been answered instead. */
async function startSession(
  request: Attach,
  attachment: PeerAttachment,
  services: Services,
  turn: Turn,
): Promise<Found | undefined> {
  const { sessions, endings } = services;
  const { grant } = attachment.peer;
  const { readOnly, view } = attachment;
  const { id, name, create, launch = {}, probing, token, placement } = request;
  const record = create === 'always' ? undefined : ended(request, services, grant);
  const kept = record && { reason: record.end.reason, exitCode: record.end.exitCode };
  const redial = id !== undefined && view.since !== undefined;
  const status = redial && grant.sees(id) ? endings.statusOf(id) : undefined;
  // A redial that comes too late for the last output still learns how its session ended.
  if (status !== undefined) return void attachment.finish({ status, kept });
  if (
    create === 'never' ||
    (create === 'restored' && !record) ||
    readOnly ||
    (id !== undefined && !(record && request.orRestored))
  ) {
    if (record && (id ?? name) !== undefined) return void attachment.refuse(hasEnded(record), kept);
    throw redial ? OF_ANOTHER_DAEMON : noSuchSession(name ?? id ?? 'to attach to');
  }
  const size = { cols: view.cols, rows: view.rows };
  const wanted = { launch: await withFolder(launch, sessions), size, inherited: grant.origin, probing, token };
  if (record && !launch.command?.length) return { session: await turn.restore(record, wanted), restored: record };
  return { session: await turn.create({ ...wanted, name, placement }), created: true };
}

/** A mistyped name creates a session, so the user is told, unless there was no other name to mistype. */
async function announceCreation(attachment: PeerAttachment, session: Session, { naming }: Services): Promise<void> {
  const nearest = await naming.nearestTo(session);
  if (nearest) attachment.notify(`created ${session.name}; the nearest existing name is ${nearest}`);
}

export function checkNesting({ place }: PeerAttachment, session: Session, sessions: Sessions): void {
  if (!enclosingSessions(place, sessions.all()).has(session.id)) return;
  const summary = `session ${session.name} cannot be attached inside itself`;
  throw new Failure('nested', summary, 'detach first, or name another with -s', EXIT_USAGE);
}

/** An attach to a session that runs changes nothing, and so waits for no other. */
export function attach(attachment: PeerAttachment, services: Services): Promise<void> {
  const { sessions, changes, endings } = services;
  const { request, readOnly, peer } = attachment;
  const { token, launch = {} } = request;
  return endings.keepingLingering(async () => {
    const running = (): Found | undefined => {
      const session = existing(resolved(attachment, services), services, peer.grant);
      return session && { session };
    };
    const start = (turn: Turn) => startSession(resolved(attachment, services), attachment, services, turn);
    const found =
      running() ?? (await changes.inTurn((turn) => (peer.link.closed ? undefined : (running() ?? start(turn)))));
    if (!found) return;
    const { session, restored, created } = found;
    const ignoresCommand =
      launch.command?.length && session.facts.launchToken !== token && !session.clients.knows(token);
    checkNesting(attachment, session, sessions);
    const { showsWindows, create, orWorkspace, name } = request;
    const mayRestore = showsWindows && !readOnly && (create === 'missing' || create === 'restored');
    if (mayRestore) await restoreWorkspace(session, attachment, services, restored?.end.at);
    if (request.probing && !readOnly) session.expectReport();
    const { clients } = session;
    await runInTurn(() => clients.add(attachment));
    const byName = orWorkspace && name !== undefined && create === 'missing' && !launch.command?.length;
    if (created && byName) await announceCreation(attachment, session, services);
    if (ignoresCommand) {
      attachment.notify(
        `session ${session.name} was running already, so the command was not run; name another with -s`,
      );
    }
  });
}
