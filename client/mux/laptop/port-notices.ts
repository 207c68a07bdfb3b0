// Offers to forward the ports that a far host's sessions listen on. port-offers.ts has the rules.
import { messageOf } from '../../../protocol/failure';
import { LOOPBACK } from '../../../protocol/forwarding';
import { LISTED_PORTS_MAX } from '../../../protocol/limits';
import { askerLabel, type LaptopContext } from '../../core/laptop/context';
import { describeForwarded, type HostPorts } from '../../core/laptop/host-ports';
import type { TileHost } from '../host';
import type { UiState } from '../ui-state';
import { keyOf, type Listening, PortOffers } from './port-offers';

export class PortNotices {
  private readonly offers = new PortOffers();
  /** The offers that are queued or in sight, by `keyOf`. */
  private readonly asking = new Map<string, { port: number; withdrawal: AbortController }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: LaptopContext & { readonly ui: UiState },
    private readonly host: TileHost,
    private readonly ports: HostPorts,
  ) {
    ports.forwards.events.on('change', () => this.review());
  }

  /** Call it when the host's directory may have changed. */
  review(): void {
    const { offers, host } = this;
    const rows = host.client.state.kind === 'closed' ? [] : [...host.directory.rows.values()];
    const listening = rows.flatMap(({ id, portsToOffer = [] }) => portsToOffer.map((port) => ({ session: id, port })));
    offers.update(listening.slice(0, 4 * LISTED_PORTS_MAX), Date.now());
    for (const [key, { port, withdrawal }] of this.asking)
      if (!offers.has(key) || this.isForwarded(port)) withdrawal.abort();
    clearTimeout(this.timer);
    const waitMs = offers.nextDue() - Date.now();
    if (waitMs < Infinity) this.timer = setTimeout(() => this.offerDue(), Math.max(waitMs, 0)).unref();
  }

  private isForwarded(port: number): boolean {
    return this.ports.nearPort({ host: LOOPBACK, port }) !== undefined;
  }

  private offerDue(): void {
    const { context, host, ports } = this;
    const earlier = ports.memory.offered();
    const isKnown = (each: Listening) => earlier.includes(keyOf(each)) || this.isForwarded(each.port);
    const { offers, burst } = this.offers.takeDue(Date.now(), isKnown);
    if (offers.length + burst.length > 0) ports.memory.noteOffered([...burst, ...offers].map(keyOf));
    for (const offer of offers) this.offer(offer).catch((error) => context.notice(messageOf(error)));
    if (burst[0]) {
      const forward = context.ui.keymap.describe('forward');
      context.notice(
        `${askerLabel(host, burst[0].session)} listens on ${burst.length} new ports; ${forward} forwards one`,
      );
    }
    this.review();
  }

  private async offer(listening: Listening): Promise<void> {
    const { context, host } = this;
    const { session, port } = listening;
    const [key, withdrawal] = [keyOf(listening), new AbortController()];
    const text = `${askerLabel(host, session)} listens on port ${port}`;
    this.asking.set(key, { port, withdrawal });
    const { signal } = withdrawal;
    const answer = await context.askConsent({ source: host, text, effect: 'forwards it', minor: true, signal });
    this.asking.delete(key);
    if (answer !== 'accepted') return;
    this.offers.accepted(key);
    const near = await this.ports.forwardOffered({ host: LOOPBACK, port });
    context.notice(describeForwarded(host.label, port, near));
  }
}
