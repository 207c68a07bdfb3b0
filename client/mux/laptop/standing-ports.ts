// Starts a host's configured and remembered forwards, and the offers of its ports, once the user works on that host.
// A host that the picker only lists, or that this client only watches, gets none of them.
import type { Settings } from '../../../machine/settings';
import { messageOf } from '../../../protocol/failure';
import type { LaptopContext } from '../../core/laptop/context';
import type { TileHost } from '../host';
import type { UiState } from '../ui-state';
import type { PortNotices } from './port-notices';

/** A local session's history is drawn within this time, and loading the code for ports would hold that up. */
const LOCAL_DELAY_MS = 50;

export class StandingPorts {
  private readonly started = new WeakMap<TileHost, PortNotices | undefined>();

  constructor(private readonly context: LaptopContext & { readonly settings: Settings; readonly ui: UiState }) {}

  sync(): void {
    for (const { host, session, readOnly } of this.context.ui.tiles) {
      if (!session || readOnly || this.started.has(host)) continue;
      this.started.set(host, undefined);
      const start = () => this.start(host).catch((error) => this.context.notice(messageOf(error)));
      setTimeout(start, host.target.kind === 'local' ? LOCAL_DELAY_MS : 0);
    }
  }

  hostChanged(host: TileHost): void {
    this.started.get(host)?.review();
  }

  private async start(host: TileHost): Promise<void> {
    const ports = await host.openPorts();
    // A local session's ports are on this machine already.
    if (host.target.kind !== 'local') {
      const { PortNotices } = await import('./port-notices');
      this.started.set(host, new PortNotices(this.context, host, ports));
      this.hostChanged(host);
    }
    await ports.addStanding(this.context.settings);
  }
}
