// The daemon's end of gpg and of git's credentials: serves the offers, and carries them through an upgrade or a crash.
// protocol/channels/signing.ts has the requests and channels.
import * as v from 'valibot';
import { runGpg } from '../../machine/gpg';
import { GET_CREDENTIAL, GPG_KEYS, GPG_KEYS_MAX, OFFER_SIGNING, SIGNING_STATUS } from '../../protocol/channels/signing';
import { messageOf } from '../../protocol/failure';
import type { Responder } from '../../protocol/link/responder';
import { untilAborted, within } from '../../protocol/wait';
import type { Peer } from '../link/peer';
import { logFaults } from '../log';
import type { Services } from '../services';
import { Credentials, offersForge } from './credentials';
import { GpgConnections, offersGpg } from './gpg-connections';
import { findGpgHome, GpgHome, GpgSocket } from './gpg-socket';
import { readWhole, SigningOffer, SigningOffers } from './offers';

/** How long new sessions wait for gpg's socket and the public keys, so that `mux box -- git commit -S` finds them. */
const SET_UP_MS = 3000;

/** How often the daemon checks that gpg's socket is still its own, and that the host still has no secret key. */
const REVIEW_MS = 2000;

export const SavedSigning = v.object({
  /** `gpg` is there only while the daemon holds gpg's socket. `offerers` are the ids of clients. */
  signing: v.optional(
    v.object({ gpg: v.optional(GpgHome), forges: v.array(v.string()), offerers: v.array(v.string()) }),
  ),
});
type SavedSigning = v.InferOutput<typeof SavedSigning>;

export class Signing {
  readonly gpgConnections: GpgConnections;
  private readonly offers: SigningOffers;
  private readonly credentials: Credentials;
  private readonly gpg: GpgSocket;
  private reviewTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: Services,
    paths: { socket: string; agentFolder: string },
    /** What `save` returns has changed. */
    private readonly changed: () => void,
    private readonly saved?: SavedSigning,
  ) {
    this.offers = new SigningOffers(services.lifecycle, saved?.signing?.offerers);
    this.credentials = new Credentials(this.offers, paths.socket, paths.agentFolder, saved?.signing?.forges);
    this.gpgConnections = new GpgConnections(this.offers, services);
    this.gpg = new GpgSocket(this.gpgConnections.accept, (error) => services.log.fault("gpg's socket", error));
  }

  save(): SavedSigning {
    const { gpg, credentials, offers } = this;
    return { signing: { gpg: gpg.bound ? gpg.place : undefined, forges: credentials.forges, offerers: offers.save() } };
  }

  /** Takes over what the daemon before this one had. With `inherited`, that daemon still listens. Never rejects. */
  async resume({ inherited }: { inherited: boolean }): Promise<void> {
    const { log } = this.services;
    const place = this.saved?.signing?.gpg;
    logFaults(log, "writing git's configuration", () => this.credentials.add([]));
    if (place) await this.claimGpg(place, inherited).catch((error) => log.note(`gpg: ${messageOf(error)}`));
  }

  /** After an upgrade that failed, the new daemon may have bound gpg's socket and named itself in git's configuration. */
  async reclaim(): Promise<void> {
    logFaults(this.services.log, "writing git's configuration", () => this.credentials.add([]));
    if (this.gpg.place) await this.gpg.claim(this.gpg.place).catch(() => {});
  }

  /** `forGood` is false where another daemon goes on with the same sessions. */
  close({ forGood }: { forGood: boolean }): void {
    clearInterval(this.reviewTimer);
    this.gpg.release();
    if (forGood) this.credentials.removeFile();
  }

  /** For a peer that may type. */
  serve(responder: Responder, peer: Peer): void {
    const { offers, credentials } = this;
    const sessionOf = (id: string | undefined) => (id === undefined ? undefined : this.services.sessions.get(id));

    responder.serve(OFFER_SIGNING, async (terms, { signal, emit }) => {
      const offer = new SigningOffer(peer, terms);
      offers.add(offer);
      signal.addEventListener('abort', () => {
        offers.remove(offer);
        if (this.services.lifecycle.phase === 'serving') this.changed();
      });
      try {
        if (terms.forges.length > 0) credentials.add(terms.forges);
      } catch (error) {
        emit({ problem: `git cannot use your credentials: ${messageOf(error)}` });
      }
      this.changed();
      if (terms.gpg) {
        const isFirst = !this.gpg.bound;
        const ready = this.setUpGpg(offer).catch((error) => emit({ problem: `gpg: ${messageOf(error)}` }));
        if (isFirst) void this.services.changes.inTurn(() => within(SET_UP_MS, ready));
      }
      await untilAborted(signal);
    });

    responder.serve(SIGNING_STATUS, async ({ session: id, checkGpg }) => {
      const by = (fits: (offer: SigningOffer) => boolean) => offers.choose(sessionOf(id), fits)?.peer.label;
      const check = async () => this.gpg.check(await findGpgHome(peer.grant.origin.env));
      const problem = checkGpg ? await check().then(() => undefined, messageOf) : undefined;
      return {
        gpg: { socket: this.gpg.bound ? this.gpg.place?.socket : undefined, problem, by: by(offersGpg) },
        forges: credentials.forges.map((forge) => ({ forge, by: by(offersForge(forge)) })),
      };
    });

    if (peer.remote) return;
    responder.serve(GET_CREDENTIAL, ({ session, ...query }, { signal }) =>
      credentials.get(sessionOf(session), query, signal),
    );
  }

  /** gpg signs only with a key whose public half is in the host's keyring. */
  private async setUpGpg({ peer }: SigningOffer): Promise<void> {
    const place = await findGpgHome(peer.grant.origin.env);
    if (this.services.lifecycle.rules.refusesLinks) return;
    await this.claimGpg(place, false);
    const input = await readWhole(peer.channels.open(GPG_KEYS, {}), GPG_KEYS_MAX);
    await runGpg(['gpg', '--batch', '--quiet', '--import'], { env: place.env, input });
  }

  private async claimGpg(place: GpgHome, inherited: boolean): Promise<void> {
    this.reviewTimer ??= setInterval(() => this.review(), REVIEW_MS).unref();
    await this.gpg.claim(place, { inherited });
    this.changed();
  }

  private review(): void {
    const { gpg, offers, services } = this;
    const { bound, place } = gpg;
    if (!place || gpg.busy || services.lifecycle.phase !== 'serving' || !(bound || offers.all.some(offersGpg))) return;
    void gpg
      .claim(place)
      .catch(() => {})
      .then(() => gpg.bound !== bound && this.changed());
  }
}
