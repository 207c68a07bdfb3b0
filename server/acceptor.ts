// Turns a new pipe into a peer: waits for its hello, checks its key, and replaces or moves its client's earlier link.
import { hostname } from 'node:os';
import { VERSION } from '../machine/installation';
import { Failure, hasTrait } from '../protocol/failure';
import { UNAUTHENTICATED_BYTES_MAX, UNAUTHENTICATED_MS } from '../protocol/limits';
import { Link } from '../protocol/link';
import { FEATURES, type Hello } from '../protocol/messages';
import type { Pipe } from '../protocol/pipe';
import { borrowStdio } from '../transport/lent';
import { fullGrant, type Grant } from './access/grant';
import type { Authenticator } from './access/listener';
import { descriptorShortage, SPARE_FOR_LINK } from './descriptors';
import type { Log } from './log';
import { Peer } from './peer';
import { REPLACED } from './session/attachment';
import type { Environment } from './session/program';
import type { Sessions } from './session/sessions';

/** How long a hello may take on the unix socket, where it may have to come through ssh first. */
const LOCAL_HELLO_MS = 30_000;

/** Links at once. A fleet of scripts keeps a few hundred. */
const LINKS_MAX = 4096;

const RETURNED = new Failure('closed', "the daemon is done with the proxy's pipes");
const NOTHING_TO_MOVE = new Failure('lost', 'the link that was to move has ended');

export interface AcceptorEvents {
  /** A link has been let in. Its requests are yet to be served. */
  arrived(peer: Peer): void;
  /** A client has no link any more. */
  left(client: string, failure: Failure): void;
  /** A link has come or gone. */
  changed(): void;
}

export class LinkAcceptor {
  /** Every open link, with when it came. */
  readonly links = new Map<Link, number>();
  readonly peers = new Set<Peer>();
  /** While there is one, every new link is closed with it. */
  refusal: Failure | undefined;
  /** Pipes that came during a handover. */
  private held: [Pipe, Authenticator | undefined][] | undefined;

  constructor(
    private readonly socket: string,
    private readonly sessions: Sessions,
    private readonly log: Log,
    private readonly events: AcceptorEvents,
  ) {}

  /** Without an entrance, the pipe came in by the unix socket, which only the daemon's own user can open. */
  accept(pipe: Pipe, authenticator?: Authenticator, sshEnv?: Environment): void {
    if (this.held) return void (this.held.length < LINKS_MAX ? this.held.push([pipe, authenticator]) : pipe.destroy());
    const link = new Link(pipe);
    const full =
      this.links.size >= LINKS_MAX && new Failure('busy', `the daemon has ${LINKS_MAX} links`, 'end some clients');
    const refusal = this.refusal ?? (full || descriptorShortage(SPARE_FOR_LINK));
    if (refusal) return void link.close(refusal);

    const late = () => link.close(new Failure('unreachable', 'no hello came in time', 'try again'));
    const timer = setTimeout(late, authenticator ? UNAUTHENTICATED_MS : LOCAL_HELLO_MS);
    this.links.set(link, link.now());
    link.onClose((failure) => {
      clearTimeout(timer);
      this.links.delete(link);
      if (hasTrait(failure, 'logged')) this.log.note(`closed a link: ${failure.message}`);
      this.events.changed();
    });

    if (authenticator) link.limitReceived(UNAUTHENTICATED_BYTES_MAX);
    link.handle({
      proxy: (_, { env, lent }) => {
        if (authenticator || sshEnv) return;
        sshEnv = env;
        const borrowed = lent && !this.held && borrowStdio(lent, () => link.destroy(RETURNED));
        if (!borrowed) return;
        clearTimeout(timer);
        this.links.delete(link);
        link.sendRaw('borrowed', 0);
        this.accept(borrowed, undefined, env);
      },
      hello: (_, hello) => {
        link.handle({ hello: () => {}, proxy: () => {} });
        const grant = authenticator ? authenticator.admit(hello.secret ?? '') : fullGrant(sshEnv);
        if (!grant)
          throw new Failure('bad_key', 'the daemon does not know this key', 'get a new one from `muxd listen`');
        clearTimeout(timer);
        link.limitReceived(Number.POSITIVE_INFINITY);
        const readOnly = grant.readOnly || hello.readOnly;
        const transport = authenticator?.transport ?? (sshEnv ? 'ssh' : 'unix');
        this.welcome(link, { ...hello, client: grant.client ?? hello.client }, transport, { ...grant, readOnly });
      },
    });
    this.events.changed();
  }

  /** New pipes wait, unread, until `release`. */
  hold(): void {
    this.held ??= [];
  }

  release(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const [pipe, authenticator] of held) this.accept(pipe, authenticator);
  }

  /** Closes links with this reason, and resolves when it has been sent. */
  async dismiss(failure: Failure, links: Iterable<Link> = this.links.keys()): Promise<void> {
    await Promise.all([...links].map((link) => link.close(failure)));
  }

  private welcome(link: Link, hello: Hello, transport: string, grant: Grant): void {
    const { client } = hello;
    const earlier = [...this.peers].find(
      (peer) => client && peer.client === client && peer.grant.keyId === grant.keyId,
    );
    if (earlier && (hello.dial ?? 0) < earlier.dial) throw REPLACED;
    if (hello.move && !earlier) {
      if (client) this.events.left(client, NOTHING_TO_MOVE);
      throw NOTHING_TO_MOVE;
    }
    const self = { version: VERSION, features: [...FEATURES], host: hostname(), socket: this.socket, pid: process.pid };
    link.send('hello', 0, { ...self, readOnly: grant.readOnly });
    if (earlier && hello.move) {
      earlier.link.adopt(link);
      earlier.link.onMoved = () => {
        earlier.transport = transport;
        earlier.link.ping();
      };
      return;
    }
    // The client has given that link up. Ending it now frees its ports and its place in the count of clients.
    earlier?.link.destroy(REPLACED);
    const peer = new Peer(link, hello, transport, grant, this.sessions, this.log);
    this.peers.add(peer);
    link.onClose((failure) => {
      this.peers.delete(peer);
      if (client && failure.code !== 'replaced') this.events.left(client, failure);
    });
    this.events.arrived(peer);
    link.ping();
  }
}
