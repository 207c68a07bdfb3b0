// Answers an attach: finds, restores or creates the session, and checks that it is not being shown inside itself.

import type { EndedRecord } from '../../machine/session-records';
import { EXIT_USAGE, Failure } from '../../protocol/failure';
import type { Attach } from '../../protocol/messages';
import type { Launch } from '../../protocol/session';
import type { Grant } from '../access/grant';
import { latestToRestore, restore, restoreRestOfSplit } from '../saving/restore';
import { runInTurn } from '../time-slicer';
import type { PeerAttachment } from './attachment';
import { refreshAll } from './listing';
import { enclosingSessions } from './nesting';
import { canEnter } from './program';
import type { Session } from './session';
import { noSuchSession, type Sessions } from './sessions';

/** For a redial to a session that this daemon has never heard of. */
const OF_ANOTHER_DAEMON = new Failure(
  'no_such_session',
  'the daemon of this session has died or was stopped, and another runs now',
  'see `muxd log`',
);

function isWanted({ id, orRestored }: Attach, facts: { id: string; restoredFrom?: string }): boolean {
  return facts.id === id || (orRestored && facts.restoredFrom === id);
}

function existing(request: Attach, sessions: Sessions, grant: Grant): Session | undefined {
  const { token, id, name, create } = request;
  const visible = sessions.kept().filter((session) => grant.sees(session.id));
  // The token finds the session even where the link was lost before the client learnt which one it had made.
  const resumed = visible.find(({ clients }) => clients.knows(token));
  if (resumed || create === 'always') return resumed;
  if (id !== undefined) return visible.find(({ facts, ended }) => isWanted(request, facts) && !ended);
  const named = name === undefined ? sessions.all() : [sessions.lookUp(name)];
  return visible.filter((session) => named.includes(session)).sort((a, b) => b.clients.usedAt - a.clients.usedAt)[0];
}

function ended(request: Attach, { saves }: Sessions, grant: Grant): EndedRecord | undefined {
  const visible = saves.ended.all().filter(({ id }) => grant.sees(id));
  if (request.id !== undefined) return visible.find((record) => isWanted(request, record));
  if (request.name === undefined) return latestToRestore(visible);
  const named = saves.ended.lookUp(request.name);
  return visible.find((record) => record === named);
}

function hasEnded({ name, end }: EndedRecord): Failure {
  const what = end.reason === 'lost' ? 'was lost in a reboot or a stop of its daemon' : 'has ended';
  return new Failure('no_such_session', `session ${name} ${what}`, `\`mux -s ${name}\` restores it`);
}

async function withFolder(launch: Launch, sessions: Sessions): Promise<Launch> {
  const other = sessions.all().find(({ id }) => id === launch.cwdOf);
  if (other) await refreshAll([other]);
  const cwd = other?.activity.cwd;
  if (!cwd) return launch;
  return canEnter(cwd) ? { ...launch, cwd, lostCwd: undefined } : { ...launch, lostCwd: cwd };
}

/** For an attach that has found no session that runs. Undefined where it has been answered instead. */
async function startSession(
  attachment: PeerAttachment,
  sessions: Sessions,
  grant: Grant,
): Promise<Session | undefined> {
  const { request, readOnly, view } = attachment;
  const { id, name, create, launch = {}, probing } = request;
  const record = create === 'always' ? undefined : ended(request, sessions, grant);
  const kept = record && { reason: record.end.reason, exitCode: record.end.exitCode };
  const redial = id !== undefined && view.since !== undefined;
  const status = redial && grant.sees(id) ? sessions.endedStatus(id) : undefined;
  // A redial that comes too late for the last output still learns how its session ended.
  if (status !== undefined) return void attachment.finish({ status, kept });
  if (create === 'never' || readOnly || (id !== undefined && !(record && request.orRestored))) {
    if (record && (id ?? name) !== undefined) return void attachment.refuse(hasEnded(record), kept);
    throw redial ? OF_ANOTHER_DAEMON : noSuchSession(name ?? id ?? 'to attach to');
  }
  const size = { cols: view.cols, rows: view.rows };
  const wanted = { launch: await withFolder(launch, sessions), size, inherited: grant.origin, probing };
  if (!record || launch.command?.length) return sessions.create({ ...wanted, name, sparesLost: true });
  const session = await restore(sessions, record, wanted);
  if (request.splits) await restoreRestOfSplit(sessions, session, wanted, record.end.at);
  return session;
}

export function checkNesting({ place }: PeerAttachment, session: Session, sessions: Sessions): void {
  if (!enclosingSessions(place, sessions.all()).has(session.id)) return;
  throw new Failure(
    'nested',
    `session ${session.name} cannot be attached inside itself`,
    'detach first, or name another with -s',
    EXIT_USAGE,
  );
}

export function attach(attachment: PeerAttachment, sessions: Sessions, grant: Grant): Promise<void> {
  return sessions.serially(async () => {
    if (attachment.peer.link.closed) return;
    const { request, readOnly } = attachment;
    const running = existing(request, sessions, grant);
    const ignoresCommand = running && request.launch?.command?.length && !running.clients.knows(request.token);
    const session = running ?? (await startSession(attachment, sessions, grant));
    if (!session) return;
    checkNesting(attachment, session, sessions);
    if (running && request.splits && request.create === 'missing' && !readOnly) {
      await restoreRestOfSplit(sessions, session, { launch: request.launch ?? {}, inherited: grant.origin });
    }
    if (request.probing && !readOnly) session.expectReport();
    const { clients } = session;
    await runInTurn(() => clients.add(attachment));
    if (ignoresCommand) {
      attachment.notify(
        `session ${session.name} was running already, so the command was not run; name another with -s`,
      );
    }
  });
}
