// The clients that offer gpg or git credentials to this daemon, and the rule for which of them answers.
import type { Channel } from '../../protocol/channels/channel';
import type { OFFER_SIGNING } from '../../protocol/channels/signing';
import { AGENT_SILENCE_MS } from '../../protocol/limits';
import type { Params } from '../../protocol/requests';
import { Condition, pause } from '../../protocol/wait';
import { chooseSigner } from '../agent/signer';
import type { Lifecycle } from '../lifecycle';
import type { Peer } from '../link/peer';
import { hasRead } from '../session/clients/link-read';
import type { Session } from '../session/session';

/** How often a client is pinged while a program waits for its answer. */
const PING_MS = 500;

export class SigningOffer {
  private readonly activeAtFirst: number;
  /** The link's count of received bytes when it was found silent. */
  private silentAt: number | undefined;

  constructor(
    readonly peer: Peer,
    readonly terms: Params<typeof OFFER_SIGNING>,
  ) {
    this.activeAtFirst = peer.link.now() - terms.idleMs;
  }

  get activeAt(): number {
    return Math.max(this.activeAtFirst, this.peer.typedAt || -Infinity);
  }

  get silent(): boolean {
    return this.peer.link.closed || this.silentAt === this.peer.link.received;
  }

  /** Closes the channel if the client falls silent. An answer has no time limit, since a person may be typing a PIN. */
  async watch(channel: Channel): Promise<void> {
    const { link } = this.peer;
    while (!channel.closed) {
      const { received } = link;
      if ((await hasRead(link, AGENT_SILENCE_MS)) || link.received !== received) {
        await pause(PING_MS);
      } else {
        this.silentAt = received;
        channel.close('it does not answer');
      }
    }
  }
}

export class SigningOffers {
  private readonly offers = new Set<SigningOffer>();
  /** The ids of the clients whose offers an upgrade or a crash has cut off, and that have yet to return. */
  private readonly due: Set<string>;
  private readonly changed = new Condition();

  constructor(
    private readonly lifecycle: Lifecycle,
    saved: string[] = [],
  ) {
    this.due = new Set(saved);
    lifecycle.events.on('change', () => {
      if (!lifecycle.reconnecting.clients) this.due.clear();
      this.changed.notify();
    });
  }

  save(): string[] {
    return [...this.due, ...this.all.flatMap(({ peer }) => peer.client ?? [])];
  }

  get all(): SigningOffer[] {
    return [...this.offers];
  }

  add(offer: SigningOffer): void {
    this.offers.add(offer);
    this.due.delete(offer.peer.client ?? '');
    // A client attaches again right behind its offer, and the attachment has a say in who answers.
    setImmediate(this.changed.notify);
  }

  remove(offer: SigningOffer): void {
    this.offers.delete(offer);
    if (this.lifecycle.rules.frozen && offer.peer.client) this.due.add(offer.peer.client);
  }

  /** Resolves when no upgrade is under way and no client is due back, or when another daemon has taken over. */
  settled(): Promise<void> {
    const { lifecycle, due } = this;
    return this.changed.until(() => lifecycle.phase === 'retired' || (!lifecycle.rules.holdsAgents && due.size === 0));
  }

  /**
   * The offer that answers now. Clients that are attached to the asking session come first, by the ssh agent's rule.
   * Then comes the client whose user was active last, and then `mux -N`.
   */
  choose(session: Session | undefined, fits: (offer: SigningOffer) => boolean): SigningOffer | undefined {
    const able = this.all.filter((offer) => fits(offer) && !offer.silent);
    const attached = [...(session?.clients.attachments ?? [])].flatMap(({ peer, readOnly, rank, standing }) => {
      const offer = able.find((each) => each.peer === peer);
      if (!offer || readOnly) return [];
      return { offer, offers: true, silent: false, rank, standing, clientTypedAt: offer.activeAt };
    });
    const last = ({ terms }: SigningOffer) => Number(terms.unattended);
    return chooseSigner(attached)?.offer ?? able.sort((a, b) => last(a) - last(b) || b.activeAt - a.activeAt)[0];
  }

  /** Yields each offer that `choose` would give if those before it had failed. */
  *inOrder(session: Session | undefined, fits: (offer: SigningOffer) => boolean): Generator<SigningOffer> {
    const tried = new Set<SigningOffer>();
    for (;;) {
      const offer = this.choose(session, (each) => fits(each) && !tried.has(each));
      if (!offer) return;
      tried.add(offer);
      yield offer;
    }
  }
}

/** All that the client writes before it closes the channel. Rejects with the reason if the channel is cut short. */
export function readWhole(channel: Channel, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let length = 0;
    channel.handle({
      data(bytes) {
        chunks.push(bytes);
        length += bytes.length;
        if (length > limit) channel.close(`its answer has more than ${limit} bytes`);
        else channel.consume(bytes.length);
      },
      closed: (reason) => (reason === undefined ? resolve(Buffer.concat(chunks)) : reject(new Error(reason))),
    });
  });
}
