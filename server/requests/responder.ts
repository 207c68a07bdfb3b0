// The requests that a peer may make, by what its grant allows.

import pLimit from 'p-limit';
import { isAnchored, logindFacts, logoutProblem } from '../../machine/logind';
import { Failure, usageFailure } from '../../protocol/failure';
import { DEFAULT_SIZE } from '../../protocol/fields';
import { Responder } from '../../protocol/link/responder';
import * as methods from '../../protocol/requests';
import { hasTags } from '../../protocol/session';
import { parseAddress } from '../../protocol/target';
import { untilAborted } from '../../protocol/wait';
import type { DirectAccess } from '../access/direct';
import type { PublicListeners } from '../access/public-listeners';
import type { LinkAcceptor } from '../link/acceptor';
import type { Peer } from '../link/peer';
import type { Log } from '../log';
import type { Services } from '../services';
import { withFolder } from '../session/clients/attach';
import { enclosingSessions } from '../session/clients/nesting';
import { historyPage } from '../session/output/read-lines';
import { refreshAll } from '../session/refresh';
import type { Session } from '../session/session';
import { noSuchSession, tagMismatch } from '../session/sessions';
import { askClientTo, focusNewTile, switchClient } from './steer';

/** A responder with no methods yet. */
export function responderFor(peer: Peer, log: Log): Responder {
  const refusal = (method: string) => peer.refusal(`make the request "${method}"`);
  return new Responder(peer.link, refusal, (error) => log.fault('a request', error));
}

/** The requests that change nothing. They show only the sessions that the peer's key may see. */
export function serveQueries(
  responder: Responder,
  { grant }: Peer,
  { sessions, ports }: Services,
  status: () => Omit<methods.Status, 'sessions'>,
): void {
  const visible = () => sessions.all().filter(({ id }) => grant.sees(id));
  const find = (idOrName: string) => {
    const session = sessions.find(idOrName);
    if (!grant.sees(session.id)) throw noSuchSession(idOrName);
    return session;
  };

  responder.serve(methods.STATUS, async () => {
    await Promise.all([refreshAll(visible()), ports.refresh()]);
    return { ...status(), sessions: visible().map((session) => session.info()) };
  });

  // One at a time, so that a link holds at most one history in memory.
  const histories = pLimit(1);
  responder.serve(methods.HISTORY, (params, { signal }) =>
    histories(() => historyPage(find(params.session), params, signal)),
  );

  responder.serve(methods.ENCLOSING, ({ session }) => ({
    sessions: [...enclosingSessions({ inside: [find(session).id] }, sessions.all())].slice(1).filter(grant.sees),
    pid: find(session).pid,
  }));
}

export function serveSessions(responder: Responder, peer: Peer, services: Services): void {
  const { sessions, changes, naming } = services;
  responder.serve(methods.CREATE, ({ name, launch, placement, size = DEFAULT_SIZE }, { signal }) =>
    changes.inTurn(async (turn) => {
      peer.askedForSession = true;
      const session = await turn.create({
        name,
        launch: await withFolder(launch, sessions),
        size,
        placement,
        inherited: peer.grant.origin,
      });
      if (placement?.kind === 'split') focusNewTile(services, session, placement.session);
      peer.workspaceFeed?.flush();
      return session.info();
    }, signal),
  );

  responder.serve(methods.RENAME, async ({ session: idOrName, name, inWorkspace }, { signal }) => {
    await refreshAll([sessions.lookUp(idOrName) ?? []].flat());
    return changes.inTurn(() => {
      const session = sessions.find(idOrName);
      naming.renameSession(session, name, { inWorkspace });
      peer.workspaceFeed?.flush();
      return session.info();
    }, signal);
  });
  responder.serve(methods.SWITCH, (params, { signal }) => switchClient(services, params, signal));
  responder.serve(methods.DO, (params) => askClientTo(services, params));
  responder.serve(methods.LOGOUT, () => ({ problem: logoutProblem({ ...logindFacts(), anchored: isAnchored() }) }));

  responder.serve(methods.KILL, async ({ session: idOrName, tags, from }, { signal }) => {
    // The kill starts in a turn, so an upgrade either waits for it or refuses it unstarted.
    const { session, done } = await changes.inTurn((turn) => {
      const session = sessions.find(idOrName);
      if (!hasTags(session.facts, tags)) throw tagMismatch(session.facts, tags);
      return { session, ...turn.kill(session, { client: peer.client, fromInside: from === session.id }) };
    }, signal);
    await done;
    return { id: session.id, status: session.ending?.status ?? null };
  });
}

/** For `mux -N`. */
export function serveHold(responder: Responder, { sessions, lifecycle }: Services): void {
  responder.serve(methods.HOLD, async ({ tags }, { signal }) => {
    const onCreate = ({ facts, clients }: Session) => tags && hasTags(facts, tags) && clients.expectOffer();
    sessions.events.on('added', onCreate);

    await untilAborted(signal).finally(lifecycle.hold());
    sessions.events.off('added', onCreate);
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
  { sessions, endings }: Services,
  acceptor: LinkAcceptor,
): void {
  responder.serve(methods.EXITED, ({ id, status }) => endings.exited(id, status));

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
