// The requests that a peer may make, by what its grant allows.
import { logindFacts, logoutProblem } from '../machine/logind';
import { Failure, usageFailure } from '../protocol/failure';
import { DEFAULT_SIZE } from '../protocol/fields';
import * as methods from '../protocol/requests';
import { latestOnly, type Request, Responder } from '../protocol/responder';
import { hasTags } from '../protocol/session';
import { parseAddress } from '../protocol/target';
import { untilAborted } from '../protocol/wait';
import type { LinkAcceptor } from './acceptor';
import type { DirectAccess } from './access/direct';
import type { PublicListeners } from './access/public-listeners';
import type { Lifecycle } from './lifecycle';
import type { Log } from './log';
import type { Peer } from './peer';
import { SerialQueue } from './serial-queue';
import { freshInfo, refreshAll } from './session/listing';
import { enclosingSessions } from './session/nesting';
import { historyPage } from './session/read-lines';
import type { Session } from './session/session';
import { noSuchSession, type Sessions, tagMismatch } from './session/sessions';
import { askClientTo, switchClient } from './session/steer';

/** A list of sessions is sent at most this often. Titles can change at any rate. */
const WATCH_MS = 100;

/** After a long list, the next waits this many times as long as that took to make. */
const WATCH_REST = 20;

function readOnlyFailure({ askedReadOnly }: Peer): Failure {
  return askedReadOnly
    ? new Failure('read_only', 'this link is read-only', 'attach without --read-only')
    : new Failure('read_only', 'this key is read-only', 'ask its owner for one that allows more');
}

/**
 * A responder with no methods yet. For a read-only peer, a missing method or a forwarded connection fails as read-only.
 */
export function responderFor(peer: Peer, log: Log): Responder {
  const { link, readOnly } = peer;
  const refusal = () => readOnlyFailure(peer);
  if (readOnly) link.handle({ port_open: (id) => link.send('port_close', id, { reason: refusal().message }) });
  const tooOld = (method: string) =>
    new Failure('unsupported', `the daemon is too old to know "${method}"`, 'run `muxd upgrade`');
  return new Responder(link, readOnly ? refusal : tooOld, (error) => log.fault('a request', error));
}

/** The requests that change nothing. They show only the sessions that the peer's key may see. */
export function serveQueries(
  responder: Responder,
  { grant, link }: Peer,
  sessions: Sessions,
  status: () => Omit<methods.Status, 'sessions'>,
): void {
  const visible = () => sessions.all().filter(({ id }) => grant.sees(id));
  const listing = () => visible().map((session) => session.info());
  const find = (idOrName: string) => {
    const session = sessions.find(idOrName);
    if (!grant.sees(session.id)) throw noSuchSession(idOrName);
    return session;
  };

  responder.serve(methods.STATUS, async () => {
    await refreshAll(visible());
    return { ...status(), sessions: listing() };
  });

  responder.serve(methods.WATCH, async (_, { emit, signal }: Request<typeof methods.WATCH>) => {
    let timer: NodeJS.Timeout | undefined;
    let tookMs = 0;
    const send = latestOnly(link, () => {
      const began = performance.now();
      timer = undefined;
      emit({ sessions: listing() });
      tookMs = performance.now() - began;
    });
    const changed = () => {
      timer ??= setTimeout(send, Math.max(WATCH_MS, tookMs * WATCH_REST));
    };
    sessions.events.on('change', changed);
    send();
    await untilAborted(signal);
    sessions.events.off('change', changed);
    clearTimeout(timer);
  });

  // One at a time, so that a link holds at most one history in memory.
  const histories = new SerialQueue();
  responder.serve(methods.HISTORY, (params, { signal }) =>
    histories.run(() => historyPage(find(params.session), params, signal)),
  );

  responder.serve(methods.ENCLOSING, ({ session }) => ({
    sessions: [...enclosingSessions({ inside: [find(session).id] }, sessions.all())].slice(1).filter(grant.sees),
  }));
}

export function serveSessions(responder: Responder, peer: Peer, sessions: Sessions): void {
  responder.serve(methods.CREATE, ({ name, launch, size = DEFAULT_SIZE }, { signal }) =>
    sessions.serially(async () => {
      signal.throwIfAborted();
      peer.askedForSession = true;
      return (await sessions.create({ name, launch, size, inherited: peer.grant.origin })).info();
    }),
  );

  responder.serve(methods.RENAME, ({ session: idOrName, name }, { signal }) =>
    sessions.serially(async () => {
      const session = sessions.find(idOrName);
      const info = await freshInfo(session);
      signal.throwIfAborted();
      sessions.rename(sessions.find(session.id), name);
      return { ...info, name: session.name };
    }),
  );

  responder.serve(methods.SWITCH, (params, { signal }) => switchClient(sessions, params, signal));

  responder.serve(methods.DO, (params) => askClientTo(sessions, params));

  responder.serve(methods.ARRANGE, ({ tree }, { signal }) =>
    sessions.serially(async () => {
      signal.throwIfAborted();
      sessions.splits.arrange(tree);
    }),
  );

  responder.serve(methods.LOGOUT, () => ({ problem: logoutProblem(logindFacts()) }));

  responder.serve(methods.KILL, async ({ session: idOrName, tags }, { signal }) => {
    // The kill starts in the sessions' queue, so an upgrade either waits for it or refuses it unstarted. It is awaited
    // outside the queue.
    const { session, killing } = await sessions.serially(async () => {
      signal.throwIfAborted();
      const session = sessions.find(idOrName);
      if (!hasTags(session.facts, tags)) throw tagMismatch(session.facts, tags);
      return { session, killing: sessions.kill(session) };
    });
    await killing;
    return { id: session.id, status: session.status };
  });
}

/** For `mux -N`. */
export function serveHold(responder: Responder, sessions: Sessions, lifecycle: Lifecycle): void {
  responder.serve(methods.HOLD, async ({ tags }, { signal }) => {
    const onCreate = ({ facts, clients }: Session) => tags && hasTags(facts, tags) && clients.expectOffer();
    sessions.events.on('create', onCreate);

    await untilAborted(signal).finally(lifecycle.hold());
    sessions.events.off('create', onCreate);
  });
}

export function serveDirect(responder: Responder, { client, grant }: Peer, direct: DirectAccess): void {
  if (!client) return;
  responder.serve(methods.DIRECT, ({ scheme }) => direct.offer(client, scheme, grant));
  responder.serve(methods.RELEASE_DIRECT, () => direct.release(client));
}

/** What `muxd` itself asks, on the daemon's own machine. */
export function serveAdministration(
  responder: Responder,
  listeners: PublicListeners,
  sessions: Sessions,
  acceptor: LinkAcceptor,
): void {
  responder.serve(methods.EXITED, ({ id, status }) => sessions.exited(id, status));

  responder.serve(methods.LISTEN, ({ url, readOnly, session }) => {
    if (session !== undefined && !readOnly) {
      throw usageFailure('a key for one session must be --read-only, since a shell can reach every other');
    }
    return listeners.listen(parseAddress(url), {
      readOnly,
      session: session === undefined ? undefined : sessions.find(session).id,
    });
  });

  responder.serve(methods.UNLISTEN, ({ url }) => listeners.unlisten(parseAddress(url)));

  responder.serve(methods.KEYS, () => ({ keys: listeners.keyring.list() }));

  responder.serve(methods.REVOKE, async ({ id }) => {
    const revoked = listeners.keyring.revoke(id);
    const failure = new Failure('bad_key', 'the key was revoked', 'get a new one from `muxd listen`');
    await acceptor.closeLinks(failure, (_, peer) => peer?.grant.keyId === revoked.id);
    if (revoked.failure) throw revoked.failure;
  });
}
