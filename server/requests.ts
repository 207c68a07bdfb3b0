// The requests that a peer may make, by what its grant allows.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Failure, usageFailure } from '../protocol/failure';
import * as methods from '../protocol/requests';
import { type Request, Responder, untilAborted } from '../protocol/responder';
import { parseAddress } from '../protocol/target';
import type { Daemon } from './daemon';
import type { Peer } from './peer';
import { servePorts } from './ports';
import { linesOf } from './script/observe';
import { serveScript } from './script/serve';
import { SerialQueue } from './serial-queue';
import { enclosingSessions } from './session/nesting';
import type { Session } from './session/session';
import { noSuchSession } from './session/sessions';

/** The size of a session that nobody has attached to. */
const DEFAULT_SIZE = { cols: 80, rows: 24 };

/** A list of sessions is sent at most this often. Titles can change at any rate. */
const WATCH_MS = 100;

const READ_ONLY = new Failure(
  'read_only',
  'this link is read-only',
  'attach without --read-only, with a key that allows more',
);

export function serveRequests(peer: Peer, daemon: Daemon): void {
  const { link, grant } = peer;
  const explainMissing = (method: string) =>
    grant.readOnly
      ? READ_ONLY
      : new Failure('unsupported', `the daemon is too old to know "${method}"`, 'run `muxd upgrade` on its host');
  const responder = new Responder(link, explainMissing, (error) => daemon.options.log.fault('a request', error));
  serveLooking(responder, peer, daemon);
  if (peer.transport === 'ssh') serveDirect(responder, peer, daemon);
  if (grant.readOnly) {
    link.handle({ port_open: (id) => link.send('port_close', id, { reason: READ_ONLY.message }) });
    return;
  }
  serveSessions(responder, peer, daemon);
  servePorts(link, responder);
  serveScript(responder, daemon.sessions, daemon.runs, link);
  if (!peer.remote) serveAdministration(responder, peer, daemon);
}

function serveLooking(responder: Responder, { grant, link }: Peer, daemon: Daemon): void {
  const { sessions } = daemon;
  const visible = () =>
    sessions
      .all()
      .filter(({ id }) => grant.sees(id))
      .map((session) => session.info());
  const find = (word: string) => {
    const session = sessions.find(word);
    if (!grant.sees(session.id)) throw noSuchSession(word);
    return session;
  };

  responder.serve(methods.STATUS, () => ({ ...daemon.status(), sessions: visible() }));

  responder.serve(methods.WATCH, async (_, { emit, signal }: Request<typeof methods.WATCH>) => {
    let timer: NodeJS.Timeout | undefined;
    // As a source it waits for room on the link, so a client that is not reading has no lists pile up for it.
    const source = {
      lane: 'output' as const,
      pull: () => {
        timer = undefined;
        emit({ sessions: visible() });
        return false;
      },
    };
    const changed = () => {
      timer ??= setTimeout(() => link.wake(source), WATCH_MS);
    };
    sessions.events.on('change', changed);
    link.wake(source);
    await untilAborted(signal);
    sessions.events.off('change', changed);
    clearTimeout(timer);
    return {};
  });

  // A long history takes tens of milliseconds, so a burst of these is spread out and other clients get in between.
  const histories = new SerialQueue();
  responder.serve(methods.HISTORY, ({ session: word }, { signal }) =>
    histories.run(async () => {
      await nextTurn(undefined, { signal });
      const session = find(word);
      return { size: session.model.size, ...linesOf(session, { history: true, ansi: true }) };
    }),
  );

  responder.serve(methods.ENCLOSING, ({ session }) => ({
    sessions: [...enclosingSessions({ inside: [find(session).id] }, sessions.all())].slice(1).filter(grant.sees),
  }));
}

function serveSessions(responder: Responder, peer: Peer, { sessions }: Daemon): void {
  responder.serve(methods.CREATE, ({ name, launch, size = DEFAULT_SIZE }, { signal }) =>
    sessions.serially(async () => {
      signal.throwIfAborted();
      peer.settled = true;
      return (await sessions.create({ name, launch, size, inherited: peer.grant.env })).info();
    }),
  );

  responder.serve(methods.KILL, async ({ session: word, tags }, { signal }) => {
    // It begins in a turn, so that an upgrade either waits for it or sends it away undone. It ends outside one.
    const { session, killing } = await sessions.serially(async () => {
      signal.throwIfAborted();
      const session = checkTags(sessions.find(word), tags);
      return { session, killing: sessions.kill(session, { whole: true }) };
    });
    await killing;
    return { id: session.id, status: session.status };
  });
}

function checkTags(session: Session, tags: Record<string, string>): Session {
  const [key] = Object.entries(tags).find(([name, value]) => session.facts.tags[name] !== value) ?? [];
  if (key === undefined) return session;
  throw new Failure(
    'tag_mismatch',
    `session ${session.name} does not have the tag ${key}=${tags[key]}, and was left running`,
    'see `muxa ls`',
  );
}

function serveDirect(responder: Responder, { client, grant }: Peer, { direct }: Daemon): void {
  if (!client) return;
  responder.serve(methods.DIRECT, ({ scheme }) => direct.offer(client, scheme, grant));
  responder.serve(methods.RELEASE_DIRECT, () => {
    direct.release(client);
    return {};
  });
}

/** What `muxd` itself asks, on the daemon's own machine. */
function serveAdministration(responder: Responder, { link }: Peer, daemon: Daemon): void {
  const { listeners, acceptor, sessions } = daemon;

  responder.serve(methods.STOP, async () => ({ sessions: await daemon.stop() }));

  responder.serve(methods.UPGRADE, (installation) => daemon.upgrade(installation, link));

  responder.serve(methods.EXITED, ({ id, status }) => {
    sessions.exited(id, status);
    return {};
  });

  responder.serve(methods.LISTEN, ({ url, readOnly, session }) => {
    if (session !== undefined && !readOnly) {
      throw usageFailure('a key for one session must be --read-only, since a shell can reach every other');
    }
    return listeners.listen(parseAddress(url), {
      readOnly,
      session: session === undefined ? undefined : sessions.find(session).id,
    });
  });

  responder.serve(methods.UNLISTEN, async ({ url }) => {
    await listeners.unlisten(parseAddress(url));
    return {};
  });

  responder.serve(methods.KEYS, () => ({ keys: listeners.keyring.list() }));

  responder.serve(methods.REVOKE, async ({ id }) => {
    const revoked = listeners.keyring.revoke(id);
    const links = [...acceptor.peers].filter(({ grant }) => grant.keyId === revoked).map(({ link }) => link);
    await acceptor.dismiss(new Failure('bad_key', 'the key was revoked', 'get a new one from `muxd listen`'), links);
    return {};
  });
}
