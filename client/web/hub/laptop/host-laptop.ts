// What one client of the hub does on this machine for its host: it answers `mux open` and `mux download`, and forwards
// ports. A page needs a click to open a tab, so the hub always asks, whatever the host's `open` setting says.
import type { DOWNLOAD, OPEN_URL } from '../../../../protocol/channels/laptop';
import { formatTarget, type Target } from '../../../../protocol/target';
import type { Client } from '../../../core/client';
import type { ConsentRequest } from '../../../core/laptop/consent';
import type { LaptopHost, LaptopRequest } from '../../../core/laptop/context';
import { askToSave, receiverFor } from '../../../core/laptop/download';
import { HostPorts } from '../../../core/laptop/host-ports';
import { addressOn, askToOpen, forwardAddress } from '../../../core/laptop/open-url';
import { serveLaptop } from '../../../core/laptop/services';
import type { Destination } from '../../../core/route/destination';
import type { Tickets } from '../tickets';
import type { Acceptance, PageConsent } from './consent';
import { download } from './download';

/** What all hosts of a hub share. */
export interface PageServices {
  consent: PageConsent;
  tickets: Tickets;
}

interface HostLaptopContext extends PageServices {
  notice(text: string): void;
  nameOf(session: string): string;
  /** A page has one of the host's sessions open, and may type there. */
  inUse(): boolean;
}

export class HostLaptop implements LaptopHost {
  readonly target: Target;
  readonly label: string;
  readonly nameOf: (session: string) => string;
  private ports: HostPorts | undefined;

  constructor(
    readonly client: Client,
    private readonly destination: Destination,
    private readonly context: HostLaptopContext,
  ) {
    this.target = destination.target;
    this.label = formatTarget(this.target);
    this.nameOf = context.nameOf;
    serveLaptop(this, {
      mayAsk: context.inUse,
      download: (request) => this.answerDownload(request),
      openUrl: (request) => this.answerOpenUrl(request),
    });
  }

  async openPorts(): Promise<HostPorts> {
    this.ports ??= new HostPorts(this.client, this.destination, this.context.notice);
    return this.ports;
  }

  /** For a URL that the user has clicked. Only the port that the URL itself names is forwarded. */
  async forwardPage(url: string): Promise<string> {
    return (await forwardAddress(this.context, this, { ...addressOn(this, url), callback: undefined })).href;
  }

  private asking(acceptance: Acceptance) {
    return { askConsent: (request: ConsentRequest) => this.context.consent.ask(request, acceptance) };
  }

  private async answerOpenUrl(request: LaptopRequest<typeof OPEN_URL>): Promise<void> {
    const address = addressOn(this, request.params.url);
    const run = async () => ({ url: (await forwardAddress(this.context, this, address)).href });
    await askToOpen(this.asking({ verb: 'Open', run }), request, address);
  }

  private async answerDownload(request: LaptopRequest<typeof DOWNLOAD>): Promise<void> {
    const receiver = receiverFor(request);
    if (!receiver) return;
    const run: Acceptance['run'] = (page) => download(receiver, page, this.context.tickets).then(() => ({}));
    await askToSave(this.asking({ verb: 'Download', run }), request, { receiver, effect: 'downloads it' });
  }
}
