// Decides which sessions of one daemon this client offers its ssh agent to.
//
// An offer covers a whole workspace: each one in which a tile has `wantsOffer`, unless the user has withdrawn it there.
// With `-A` or `agent: true`, every tile that the user turns to wants one. `agent: all` covers the other workspaces too.
// Tiles carry the offer themselves, and the remaining sessions get standing offers.
import type { AgentChoice } from '../../machine/settings';
import { messageOf } from '../../protocol/failure';
import { HOLD } from '../../protocol/requests';
import type { Target } from '../../protocol/target';
import { type Place, sessionsOf, type Workspace } from '../../protocol/workspace/workspace';
import { describeEntry } from '../core/agent/entry';
import { findAgent } from '../core/agent/find';
import type { Attachments } from '../core/attachment/attachments';
import { type StandingOffer, StandingOffers } from '../core/attachment/standing-offers';
import type { Client } from '../core/client';
import type { HostWorkspaces } from './workspaces/host-workspaces';

interface OfferingHost {
  readonly target: Target;
  readonly label: string;
  readonly client: Pick<Client, 'use'>;
  readonly attachments: Attachments;
  readonly workspaces: HostWorkspaces;
}

interface OfferedTile {
  wantsOffer: boolean;
  readonly readOnly: boolean;
  readonly place: Place | undefined;
  readonly session: { id: string } | undefined;
  offer(agent: string | undefined): void;
}

export class HostOffer {
  /** The agent is being looked for. A tile that wants an offer waits, so that its first program has the ssh keys. */
  searching = false;
  private searched = false;
  private agent: string | undefined;
  private holding = false;
  /** Workspace ids. */
  private readonly withdrawn = new Set<number>();
  private readonly standing: StandingOffers;

  constructor(
    private readonly host: OfferingHost,
    /** From `-A`, `-a` or the settings. */
    readonly choice: AgentChoice,
    private readonly events: { changed(): void; notice(text: string): void },
  ) {
    this.standing = new StandingOffers(host.attachments, (name) => ({
      notice: (text) => events.notice(`${host.label}#${name()}: ${text}`),
      signed: (entry) => entry.signed && events.notice(`${host.label}#${name()} ${describeEntry(entry)}`),
    }));
  }

  /** Offers the agent to this tile's workspace. Rejects if there is no agent. */
  async grant(tile: OfferedTile): Promise<void> {
    this.agent = await findAgent(this.host.target);
    this.searched = tile.wantsOffer = true;
    if (tile.place) this.withdrawn.delete(tile.place.workspace.id);
  }

  withdraw(tile: OfferedTile): void {
    tile.wantsOffer = false;
    if (tile.place) this.withdrawn.add(tile.place.workspace.id);
  }

  /** Brings every offer in line with the host's tiles. */
  sync(tiles: OfferedTile[]): void {
    const allowed = (id: number | undefined) => id === undefined || !this.withdrawn.has(id);
    const wanting = tiles.filter((tile) => tile.wantsOffer && !tile.readOnly && allowed(tile.place?.workspace.id));
    const chosen = new Set(wanting.flatMap(({ place }) => place?.workspace.id ?? []));
    if (wanting.length > 0) this.search();
    const everywhere = this.choice === 'all' && tiles.some((tile) => tile.wantsOffer && !tile.readOnly);
    for (const tile of tiles) {
      const id = tile.place?.workspace.id;
      tile.wantsOffer ||= id !== undefined && chosen.has(id);
      const offers = (tile.wantsOffer || everywhere) && allowed(id) && !this.isAgentOf(tile.session?.id);
      tile.offer(offers ? this.agent : undefined);
    }
    const { agent } = this;
    if (!agent) return;
    if (everywhere) this.holdNewSessions();
    const held = new Set(tiles.map(({ session }) => session?.id));
    const offersIn = (workspace: Workspace): StandingOffer[] => {
      const kind = chosen.has(workspace.id) ? 'workspace' : everywhere && allowed(workspace.id) && 'daemon';
      if (!kind) return [];
      const sessions = sessionsOf(workspace).filter((id) => !held.has(id) && !this.isAgentOf(id));
      return sessions.map((id) => ({ id, name: this.host.workspaces.nameOf(id), kind, agent }));
    };
    this.standing.set(this.host.workspaces.all().flatMap(offersIn));
  }

  /** A terminal that a session has started inherits that session's socket. Offered back, it would ask itself without end. */
  private isAgentOf(session: string | undefined): boolean {
    return this.agent?.endsWith(`/${session}.sock`) ?? false;
  }

  private search(): void {
    if (this.searched) return;
    this.searched = this.searching = true;
    void findAgent(this.host.target)
      .catch((error) => void this.events.notice(messageOf(error)))
      .then((agent) => {
        this.agent ??= agent;
        this.searching = false;
        this.events.changed();
      });
  }

  /** Has the first agent requests of each new session wait for this client's offer. */
  private holdNewSessions(): void {
    if (this.holding) return;
    this.holding = true;
    this.host.client.use({ connect: ({ caller }) => void caller.call(HOLD, { tags: {} }).catch(() => {}) });
  }
}
