// Answers an attach: finds or creates the session, and checks that it is not being shown inside itself.
import { EXIT_USAGE, Failure } from '../../protocol/failure';
import type { Attach } from '../../protocol/messages';
import type { Grant } from '../access/grant';
import { runInTurn } from '../time-slicer';
import type { PeerAttachment } from './attachment';
import { enclosingSessions } from './nesting';
import type { Session } from './session';
import { noSuchSession, type Sessions } from './sessions';

/** For a redial to a session that this daemon has never heard of. */
const OF_ANOTHER_DAEMON = new Failure(
  'no_such_session',
  'the daemon of this session has died or was stopped, and another runs now',
  'see `muxd log`',
);

function existing({ token, id, name, create }: Attach, sessions: Sessions, grant: Grant): Session | undefined {
  const visible = sessions.kept().filter((session) => grant.sees(session.id));
  // The token finds the session even where the link was lost before the client learnt which one it had made.
  const resumed = visible.find(({ clients }) => clients.knows(token));
  if (resumed || create === 'always') return resumed;
  if (id !== undefined) return visible.find((session) => session.id === id && !session.ended);
  const named = name === undefined ? sessions.all() : [sessions.lookUp(name)];
  return visible.filter((session) => named.includes(session)).sort((a, b) => b.clients.usedAt - a.clients.usedAt)[0];
}

function checkNesting({ place }: PeerAttachment, session: Session, sessions: Sessions): void {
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
    const { request, readOnly, view } = attachment;
    const { id, name, create, launch = {} } = request;
    let session = existing(request, sessions, grant);
    const status = session || id === undefined ? undefined : sessions.endedStatus(id);
    // A redial that comes too late for the last output still learns how its session ended.
    if (status !== undefined && view.since !== undefined && grant.sees(id ?? '')) return attachment.finish(status);
    if (!session && id !== undefined && view.since !== undefined) throw OF_ANOTHER_DAEMON;
    if (!session && (create === 'never' || readOnly || id !== undefined))
      throw noSuchSession(name ?? id ?? 'to attach to');
    session ??= await sessions.create({
      name,
      launch,
      size: { cols: view.cols, rows: view.rows },
      inherited: grant.env,
      probing: request.probing,
    });
    checkNesting(attachment, session, sessions);
    if (request.probing && !readOnly) session.expectReport();
    const { clients } = session;
    await runInTurn(() => clients.add(attachment));
  });
}
