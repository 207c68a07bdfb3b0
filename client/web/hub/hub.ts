// The hub: links to daemons on one side, and pages that have shown the token on the other.
import { randomId } from '../../../machine/random';
import { Failure } from '../../../protocol/failure';
import { TABS_MAX } from '../limits';
import { CLOSE, type PageSettings } from '../messages';
import { Host, type HostOptions } from './host';
import { type PageEvents, PageLink } from './page-link';
import { ADDRESS, listen } from './server';
import { Tab } from './tab';

const LOOK_MS = 500;

export interface HubOptions {
  /** With 0, a free one. */
  port: number;
  hosts: HostOptions[];
  settings: PageSettings;
  /** Hears what the user should know, whether or not a page is open. */
  warn(text: string): void;
}

export class Hub {
  private readonly hosts: Host[] = [];
  private readonly tabs = new Map<string, Tab>();

  constructor(private readonly options: HubOptions) {}

  /** Resolves to the URL to open. The token is in its fragment, which a browser sends to nobody. */
  async start(): Promise<string> {
    const token = randomId(32, 'base64url');
    const port = await listen(this.options.port, (socket, admit) => {
      new PageLink(socket, token, (tab, link) => {
        admit();
        return this.welcome(tab, link);
      });
    });
    const events = {
      changed: () => this.eachTab((tab) => tab.hostsChanged()),
      notice: (text: string) => {
        this.options.warn(text);
        this.eachTab((tab) => tab.mailbox.notify(text));
      },
    };
    this.hosts.push(...this.options.hosts.map((host) => new Host(host, events)));
    setInterval(() => this.lookForDaemons(), LOOK_MS);
    return `http://${ADDRESS}:${port}/#${token}`;
  }

  /** Sessions go on running. */
  async stop(): Promise<void> {
    this.eachTab((tab) => tab.link?.close(CLOSE.stopped, 'muxweb has stopped; start it again and open its new URL'));
    await Promise.all(this.hosts.map(({ client }) => client.close()));
  }

  private welcome(word: string, link: PageLink): PageEvents {
    const tab = this.tabs.get(word) ?? this.addTab(word);
    link.send({ type: 'welcome', settings: this.options.settings });
    return tab.connect(link);
  }

  private addTab(word: string): Tab {
    if (this.tabs.size >= TABS_MAX) [...this.tabs.values()].find(({ link }) => !link)?.close();
    if (this.tabs.size >= TABS_MAX) throw new Failure('busy', `this hub has ${TABS_MAX} pages open`, 'close one');
    const tab = new Tab(this.hosts, () => this.tabs.delete(word));
    this.tabs.set(word, tab);
    return tab;
  }

  private lookForDaemons(): void {
    if (![...this.tabs.values()].some(({ visible }) => visible)) return;
    for (const host of this.hosts) host.lookForDaemon(Date.now());
  }

  private eachTab(action: (tab: Tab) => void): void {
    for (const tab of this.tabs.values()) action(tab);
  }
}
