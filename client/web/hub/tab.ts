// One loaded page: what it looks at, what it works in, and what it asks for. It outlives the page's link for a while.
import { messageOf, usageFailure } from '../../../protocol/failure';
import { AWAY_MS } from '../limits';
import type { PageMessage, SessionRef } from '../messages';
import type { Host } from './host';
import { Mailbox } from './mailbox';
import type { PageEvents, PageLink } from './page-link';
import { Tiles } from './tiles';
import { type Open, Work } from './work';

export class Tab {
  link: PageLink | undefined;
  visible = false;
  readonly mailbox = new Mailbox();
  private readonly tiles: Tiles;
  private work: Work | undefined;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    private readonly hosts: Host[],
    private readonly onClose: () => void,
  ) {
    this.tiles = new Tiles(hosts, this.mailbox);
  }

  connect(link: PageLink): PageEvents {
    this.link?.drop();
    clearTimeout(this.expiry);
    this.link = link;
    this.hostsChanged();
    this.mailbox.connect((news) => link.send({ type: 'update', news }));
    return {
      message: (message) => this.receive(message, link),
      input: (work, piece) => this.numbered(work)?.type(piece),
      closed: (forGood) => {
        this.disconnect();
        if (forGood) this.close();
        else this.expiry = setTimeout(() => this.close(), AWAY_MS);
      },
    };
  }

  hostsChanged(): void {
    this.mailbox.post('hosts', () => ({ type: 'hosts', hosts: this.hosts.map((host) => host.view()) }));
    this.tiles.refresh();
  }

  /** For a tab that has no link. */
  close(): void {
    clearTimeout(this.expiry);
    this.leave();
    this.onClose();
  }

  private disconnect(): void {
    this.link = undefined;
    this.visible = false;
    this.mailbox.connect(undefined);
    this.tiles.show([]);
    this.work?.disconnect();
  }

  private receive(message: PageMessage, link: PageLink): unknown {
    switch (message.type) {
      case 'ping':
        return link.send({ type: 'pong' });
      case 'updated':
        return this.mailbox.answered();
      case 'look':
        this.visible = message.visible;
        return this.tiles.show(message.tiles);
      case 'create':
        return this.reportFailure(this.create(this.host(message.host), message));
      case 'end':
        return this.reportFailure(this.host(message.session.host).end(message.session.id));
      case 'retry':
        return this.host(message.host).retry();
      case 'answer':
        return this.host(message.host).questions.answer(message.question, message.text);
      case 'open':
        return this.open(message, link);
      case 'leave':
        return this.leave();
      case 'resize':
        return this.work?.resize(message.size, message.active);
      case 'report':
        return this.work?.report(message.terminal);
      case 'drawn':
        return this.numbered(message.work)?.drawn(message.offset);
    }
  }

  private async create(host: Host, request: Extract<PageMessage, { type: 'create' }>): Promise<void> {
    let session: SessionRef | undefined;
    try {
      session = { host: request.host, id: (await host.create(request.name, request.size)).id };
    } finally {
      this.mailbox.post('created', () => ({ type: 'created', session }));
    }
  }

  private open(request: Open, link: PageLink): void {
    const kept = this.numbered(request.work);
    if (!kept) this.leave();
    this.work = kept ?? new Work(this.host(request.session.host), this.mailbox, request);
    this.work.connect(link, request, kept !== undefined);
  }

  private leave(): void {
    this.work?.close();
    this.work = undefined;
  }

  private numbered(number: number): Work | undefined {
    return this.work?.number === number ? this.work : undefined;
  }

  private host(index: number): Host {
    const host = this.hosts[index];
    if (!host) throw usageFailure(`there is no host ${index}`, 'reload the page');
    return host;
  }

  private reportFailure(request: Promise<unknown>): void {
    request.catch((error) => this.mailbox.notify(messageOf(error)));
  }
}
