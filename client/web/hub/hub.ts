// The hub: links to daemons on one side, and pages that have shown the token on the other.
import { EventEmitter } from 'node:events';
import { VERSION } from '../../../machine/installation';
import { randomId } from '../../../machine/random';
import { Failure, messageOf, usageFailure } from '../../../protocol/failure';
import type { Link } from '../../../protocol/link/link';
import { latestOnly, Responder } from '../../../protocol/link/responder';
import { PROTOCOL_FIELDS } from '../../../protocol/messages';
import { stripControls } from '../../../protocol/text';
import { untilAborted } from '../../../protocol/wait';
import { PAGES_MAX } from '../limits';
import * as messages from '../messages';
import { type HostEvents, type HostOptions, HubHost } from './host';
import { PageConsent } from './laptop/consent';
import { ADDRESS, listenForPages } from './server';
import { Tickets } from './tickets';

const POLL_MS = 500;

export interface HubOptions {
  /** With 0, a free one. */
  port: number;
  hosts: HostOptions[];
  settings: messages.PageSettings;
  /** Gets the warnings that the user should see, whether or not a page is open. */
  warn(text: string): void;
}

export class Hub {
  private readonly hosts: HubHost[] = [];
  private readonly events: HostEvents = new EventEmitter().setMaxListeners(0) as HostEvents;
  /** Every page link, with the host that it is for. */
  private readonly links = new Map<Link, number | undefined>();
  private readonly visible = new Set<Link>();
  private readonly consent = new PageConsent(() => this.events.emit('change'));
  private readonly tickets = new Tickets();

  constructor(private readonly options: HubOptions) {}

  /** Resolves to the URL to open. The token is in its fragment, which a browser sends to nobody. */
  async start(): Promise<string> {
    const token = randomId(32, 'base64url');
    const { consent, tickets } = this;
    const port = await listenForPages(this.options.port, { token, tickets }, (link, host) => this.serve(link, host));
    this.events.on('notice', this.options.warn);
    this.hosts.push(...this.options.hosts.map((host) => new HubHost(host, this.events, { consent, tickets })));
    setInterval(() => {
      if (this.links.size > 0) for (const host of this.hosts) host.poll(Date.now());
    }, POLL_MS);
    return `http://${ADDRESS}:${port}/#${token}`;
  }

  /** Sessions go on running. */
  async stop(): Promise<void> {
    const stopped = new Failure('stopped', 'muxweb has stopped', 'start it again and open its new URL');
    const pages = [...this.links.keys()].map((link) => link.close(stopped));
    await Promise.all([...pages, ...this.hosts.map(({ client }) => client.close())]);
  }

  private serve(link: Link, host: number | undefined): void {
    const pages = [...this.links.values()].filter((other) => other === host).length;
    if (pages >= PAGES_MAX) throw new Failure('busy', `this hub has ${PAGES_MAX} pages open`, 'close one');
    this.links.set(link, host);
    link.onClose(() => {
      this.links.delete(link);
      this.setVisible(link, false);
    });
    if (host === undefined) this.serveRequests(link);
    else this.host(host).relay.serve(link);
  }

  private serveRequests(link: Link): void {
    const unknown = (method: string) => usageFailure(`the hub has no request "${method}"`, 'reload the page');
    const responder = new Responder(link, unknown, (error) => this.options.warn(messageOf(error)));
    responder.serve(messages.WATCH_HUB, async (_, { emit, signal }) => {
      const changed = latestOnly(link, () =>
        emit({ hosts: this.hosts.map((host) => host.view()), request: this.consent.view }),
      );
      const notice = (text: string) => emit({ notice: stripControls(text) });
      this.events.on('change', changed).on('notice', notice);
      emit({ settings: this.options.settings });
      changed();
      await untilAborted(signal);
      this.events.off('change', changed).off('notice', notice);
    });
    responder.serve(messages.SET_VISIBLE, ({ visible }) => this.setVisible(link, visible));
    responder.serve(messages.CREATE_SESSION, async ({ host, name, size }) => ({
      host,
      id: await this.host(host).create(name, size),
    }));
    responder.serve(messages.END_SESSION, ({ host, id }) => this.host(host).end(id));
    responder.serve(messages.RENAME_SESSION, ({ host, id, name }) => this.host(host).rename(id, name));
    responder.serve(messages.RESTART_SESSION, async ({ host, id, name }) => ({
      host,
      id: await this.host(host).restart(id, name),
    }));
    responder.serve(messages.MARK_SEEN, ({ host, id }) => this.host(host).markSeen(id));
    responder.serve(messages.SAVED_OUTPUT, async ({ host, id }) => ({ text: await this.host(host).savedOutput(id) }));
    responder.serve(messages.RETRY_HOST, ({ host }) => this.host(host).retry());
    responder.serve(messages.ANSWER, ({ host, question, text }) => this.host(host).questions.answer(question, text));
    this.serveLaptopRequests(responder);
    link.send('hello', 0, { version: VERSION, ...PROTOCOL_FIELDS });
  }

  private serveLaptopRequests(responder: Responder): void {
    responder.serve(messages.ACCEPT, ({ id }, page) => this.consent.accept(id, page));
    responder.serve(messages.DISMISS, ({ id }) => this.consent.dismiss(id));
    responder.serve(messages.FORWARD_PAGE, async ({ host, url }) => ({ url: await this.host(host).forwardPage(url) }));
    responder.serve(messages.UPLOAD_FILE, async ({ host, ...file }, page) => ({
      path: await this.host(host).upload(file, page),
    }));
    responder.serve(messages.PASTE_PATH, ({ host, id, path, followsPath }) =>
      this.host(host).pastePath(id, path, followsPath),
    );
  }

  private setVisible(link: Link, visible: boolean): void {
    this.visible[visible ? 'add' : 'delete'](link);
    for (const host of this.hosts) host.setInView(this.visible.size > 0);
  }

  private host(index: number): HubHost {
    const host = this.hosts[index];
    if (!host) throw usageFailure(`there is no host ${index}`, 'reload the page');
    return host;
  }
}
