// Turns a new pipe into a peer: waits for its hello, checks its key, and replaces or moves its client's earlier link.

import { EventEmitter } from 'node:events';
import { hostname } from 'node:os';
import { VERSION } from '../../machine/installation';
import { Failure, hasTrait } from '../../protocol/failure';
import type { Origin } from '../../protocol/inheritance';
import { UNAUTHENTICATED_BYTES_MAX, UNAUTHENTICATED_MS } from '../../protocol/limits';
import { Link } from '../../protocol/link/link';
import type { Pipe } from '../../protocol/link/pipe';
import { type Hello, PROTOCOL, PROTOCOL_FIELDS } from '../../protocol/messages';
import { borrowStdio } from '../../transport/lent';
import { fullGrant, type Grant } from '../access/grant';
import type { Authenticator } from '../access/listener';
import { descriptorShortage, SPARE_FOR_LINK } from '../descriptors';
import type { Lifecycle, Usage } from '../lifecycle';
import type { Services } from '../services';
import { REPLACED } from '../session/clients/clients';
import { hasRead } from '../session/clients/link-read';
import { runSliced } from '../time-slicer';
import { Peer } from './peer';

/** How long a hello may take on the unix socket, where it may have to come through ssh first. */
const LOCAL_HELLO_MS = 30_000;

/** Links at once. A fleet of scripts keeps a few hundred. */
export const LINKS_MAX = 4096;

const RETURNED = new Failure('closed', "the daemon is done with the proxy's pipes");
const NOTHING_TO_MOVE = new Failure('lost', 'the link that was to move has ended');

const STOPPED = new Failure('stopped', 'the daemon has stopped', [['mux'], ' starts another']);

const OLD_CLIENT = new Failure(
  'old_client',
  `the daemon is mux ${VERSION}, which is too new for this client`,
  'update mux on this machine, and run it again',
);

interface AcceptorEvents {
  /** A link has been admitted, and its requests are yet to be served. */
  peer: [Peer];
  /** The client with this id has no link any more. */
  left: [client: string, failure: Failure];
}

export class LinkAcceptor {
  readonly events = new EventEmitter<AcceptorEvents>();
  /** Every open link, with when it came by the wall clock, and its peer once it has been admitted. */
  private readonly links = new Map<Link, { at: number; peer?: Peer }>();
  /** Pipes that came while the daemon was frozen. They have not been read. */
  private readonly held: [Pipe, Authenticator | undefined][] = [];
  private readonly lifecycle: Lifecycle;
  private hadLinks = false;

  constructor(
    private readonly socket: string,
    private readonly services: Services,
  ) {
    this.lifecycle = services.lifecycle;
    this.lifecycle.events.on('change', () => {
      for (const [pipe, authenticator] of this.held.splice(0)) this.accept(pipe, authenticator);
    });
  }

  usage(): Pick<Usage, 'links' | 'hadLinks' | 'newLinkAt'> {
    const arrivals = [...this.links.values()].map(({ at, peer }) => (peer?.askedForSession ? 0 : at));
    return { links: this.links.size, hadLinks: this.hadLinks, newLinkAt: Math.max(0, ...arrivals) };
  }

  /** Without an authenticator, the pipe came in by the unix socket, which only the daemon's own user can open. */
  accept(pipe: Pipe, authenticator?: Authenticator, sshLogin?: Origin): void {
    const { frozen, refusesLinks } = this.lifecycle.rules;
    if (frozen && !refusesLinks) {
      return void (this.held.length < LINKS_MAX ? this.held.push([pipe, authenticator]) : pipe.destroy());
    }
    const link = new Link(pipe);
    link.schedule = runSliced;
    const full =
      this.links.size >= LINKS_MAX && new Failure('busy', `the daemon has ${LINKS_MAX} links`, 'end some clients');
    const refusal = refusesLinks ?? (full || descriptorShortage(SPARE_FOR_LINK));
    if (refusal) return void link.close(refusal);

    const late = () => link.close(new Failure('unreachable', 'no hello came in time', 'try again'));
    const timer = setTimeout(late, authenticator ? UNAUTHENTICATED_MS : LOCAL_HELLO_MS);
    this.links.set(link, { at: Date.now() });
    link.onClose((failure) => {
      clearTimeout(timer);
      this.links.delete(link);
      if (hasTrait(failure, 'logged')) this.services.log.note(`closed a link: ${failure.message}`);
      this.lifecycle.review();
    });

    if (authenticator) link.limitReceived(UNAUTHENTICATED_BYTES_MAX);
    link.handle({
      proxy: (_, { lent, ...origin }) => {
        if (authenticator || sshLogin) return;
        sshLogin = origin;
        const borrowed = lent && !this.lifecycle.rules.frozen && borrowStdio(lent, () => link.destroy(RETURNED));
        if (!borrowed) return;
        clearTimeout(timer);
        this.links.delete(link);
        link.sendRaw('borrowed', 0);
        this.accept(borrowed, undefined, origin);
      },
      hello: (_, hello) => {
        link.handle({ hello: () => {}, proxy: () => {} });
        const grant = authenticator ? authenticator.admit(hello.secret ?? '') : fullGrant(sshLogin);
        if (!grant)
          throw new Failure('bad_key', 'the daemon does not know this key', 'get a new one from `muxd listen`');
        clearTimeout(timer);
        link.limitReceived(Infinity);
        const readOnly = grant.readOnly || hello.readOnly;
        const transport = authenticator?.transport ?? (sshLogin ? 'ssh' : 'unix');
        this.admit(link, { ...hello, client: grant.client ?? hello.client }, transport, { ...grant, readOnly });
      },
    });
    this.lifecycle.review();
  }

  /** Closes the chosen links with this reason, and resolves when it has been sent. */
  async closeLinks(failure: Failure, chosen: (link: Link, peer?: Peer) => boolean = () => true): Promise<void> {
    await Promise.all([...this.links].map(([link, { peer }]) => chosen(link, peer) && link.close(failure)));
  }

  /** Call it before an exit, which can discard what a peer has yet to read. */
  async closeWhenRead(limitMs: number): Promise<void> {
    const close = async ({ link }: Peer) => {
      await hasRead(link, limitMs);
      await link.close(STOPPED);
    };
    await Promise.all(this.peers.map(close));
    await this.closeLinks(STOPPED);
  }

  private get peers(): Peer[] {
    return [...this.links.values()].flatMap(({ peer }) => peer ?? []);
  }

  private admit(link: Link, hello: Hello, transport: string, grant: Grant): void {
    const { client } = hello;
    // A supervisor and a retired daemon send no client id. They outlive upgrades, and use only what every protocol has.
    if (client && hello.protocol < PROTOCOL) throw OLD_CLIENT;
    const earlier = this.peers.find((peer) => client && peer.client === client && peer.grant.keyId === grant.keyId);
    if (earlier && (hello.dial ?? 0) < earlier.dial) throw REPLACED;
    if (hello.move && !earlier) {
      if (client) this.events.emit('left', client, NOTHING_TO_MOVE);
      throw NOTHING_TO_MOVE;
    }
    const self = { version: VERSION, ...PROTOCOL_FIELDS, host: hostname(), socket: this.socket, pid: process.pid };
    const outputKeys = transport === 'unix' || grant.readOnly ? undefined : this.services.saves.shareKey();
    link.send('hello', 0, { ...self, readOnly: grant.readOnly, outputKeys });
    // The client has work to do at this answer, and can do it while the daemon deals with what followed the hello.
    link.flush();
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
    const peer = new Peer(link, hello, transport, grant, this.services);
    if (hello.ahead && outputKeys?.missing.length) peer.awaitKeys();
    Object.assign(this.links.get(link) ?? {}, { peer });
    this.hadLinks = true;
    link.onClose((failure) => {
      if (client && failure.code !== 'replaced') this.events.emit('left', client, failure);
    });
    this.events.emit('peer', peer);
    link.ping();
  }
}
