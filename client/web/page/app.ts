// The page as a whole: what it knows of the hosts, and what each action of the user's and each message does.
import { type HostView, type HubMessage, keyOf, type News, type PageMessage, type SessionRef } from '../messages';
import { Chords } from './chords';
import { askNewSession, confirmEnd, enableDialogs, LoginDialog, showHelp } from './dialogs';
import { find, onClick } from './dom';
import { type Entry, entriesOf } from './entries';
import { showStanding } from './heading';
import { HubLink } from './hub-link';
import { lock, notify } from './notices';
import { SessionPane } from './session-pane';
import { Sidebar } from './sidebar';
import { copyForSession } from './terminal/clipboard';
import { SHORTCUTS } from './terminal/view';
import { Wall } from './wall';

/** Tiles and lists change at most this often, which leaves the page time for everything else. */
const UPDATE_MS = 80;

export class App {
  private hosts: HostView[] = [];
  private entries: Entry[] = [];
  /** The open session as it was last listed, which outlasts its end. */
  private current: Entry | undefined;
  private rung = new Set<string>();
  private readonly link: HubLink;
  private readonly bench: SessionPane;
  private readonly login = new LoginDialog((message) => this.link.send(message));
  private readonly wall = new Wall({
    open: (session) => this.go(session),
    end: (entry) => this.askEnd(entry),
    scrolled: () => this.look(),
  });
  private readonly sidebar = new Sidebar({
    open: (session) => this.go(session),
    create: (host) => this.askNew(host),
    retry: (host) => this.request({ type: 'retry', host }),
  });
  private readonly chords: Chords = new Chords({
    wall: () => this.go(undefined),
    list: () => this.sidebar.focus(),
    create: () => this.create(this.bench.work?.session.host ?? 0),
    step: (by) => this.pick((this.entries.findIndex(({ current }) => current) + by) % this.entries.length),
    pick: (index) => this.pick(index),
    search: () => this.bench.terminal.search.open(),
    selectAll: () => this.bench.terminal.xterm.selectAll(),
    end: () => this.askEnd(this.current),
    help: () => this.help(),
  });

  constructor(token: string) {
    this.link = new HubLink(token, {
      message: (message) => this.receive(message),
      output: (work, piece) => this.bench.numbered(work)?.onOutput(piece),
      lost: (heardAt) => {
        this.bench.work?.onLost(heardAt);
        this.bench.releaseTyping({ deliver: false });
        this.render();
      },
      refused: lock,
    });
    this.bench = new SessionPane(this.link, this.chords);
    enableDialogs();
    onClick('#wall-button', () => this.go(undefined));
    onClick('#search-button', () => this.bench.terminal.search.open());
    onClick('#end-button', () => this.askEnd(this.current));
    onClick('#help-button', () => this.help());
    onClick('#new-button', () => this.askNew(0));
    document.addEventListener('visibilitychange', () => this.look());
    // Where the user is lives in the browser's history, so Back works and a reload returns there.
    addEventListener('popstate', () => this.show(history.state ?? undefined, { active: true }));
    if (history.state) this.show(history.state, { active: false });
  }

  private receive(message: HubMessage): void {
    if (message.type === 'welcome') {
      this.chords.prefix = message.settings.prefix;
      this.bench.connect(message.settings);
      this.look();
    } else if (message.type === 'update') {
      setTimeout(() => this.link.send({ type: 'updated' }), UPDATE_MS);
      for (const news of message.news) this.learn(news);
      if (message.news.some(({ type }) => type !== 'tile')) this.render();
    } else if (message.type === 'opened') {
      this.bench.numbered(message.work)?.onOpened(message, Date.now());
    } else if (message.type === 'taken') {
      this.bench.numbered(message.work)?.onTaken(message.offset);
    }
  }

  private learn(news: News): void {
    if (news.type === 'hosts') this.hosts = news.hosts;
    else if (news.type === 'tile') this.wall.paint(news.key, news.update);
    else if (news.type === 'work') this.bench.numbered(news.work)?.onView(news.view);
    else if (news.type === 'created') this.created(news.session);
    else if (news.type === 'notice') notify(news.text);
    else if (news.type === 'clipboard') copyForSession(news.base64);
    else this.rung.add(news.key);
  }

  /** To a session, or with undefined to the wall. */
  private go(session: SessionRef | undefined): void {
    history[this.bench.work && session ? 'replaceState' : 'pushState'](session ?? null, '');
    this.show(session, { active: true });
  }

  /** Without `active` the session is only shown, and takes this window's size when the user acts in it. */
  private show(session: SessionRef | undefined, { active }: { active: boolean }): void {
    const left = this.current?.key;
    this.current = undefined;
    document.body.dataset.view = session ? 'work' : 'wall';
    this.sidebar.close();
    if (session) this.bench.open(session, active);
    else this.bench.leave();
    this.render();
    this.look();
    if (!session) this.wall.focus(left);
  }

  private look(): void {
    const visible = !document.hidden;
    this.link.send({ type: 'look', visible, tiles: visible && !this.bench.work ? this.wall.visible : [] });
  }

  private render(): void {
    const { hosts, link } = this;
    const { work } = this.bench;
    if (work) this.rung.delete(keyOf(work.session));
    const entries = entriesOf(hosts, work?.session, this.rung);
    this.entries = entries;
    this.rung = new Set(entries.filter(({ rang }) => rang).map(({ key }) => key));
    this.current = entries.find(({ current }) => current) ?? this.current;
    this.sidebar.show(hosts, entries);
    this.wall.show(entries);
    this.login.show(hosts);
    find('#empty').hidden = entries.length > 0 || hosts.every(({ state }) => state === 'dialling');
    const open = work && { view: work.view, host: hosts[work.session.host], entry: this.current };
    showStanding(
      { away: link.awaySince !== undefined, entries, work: open },
      { wall: () => this.go(undefined), claim: () => this.bench.claim() },
    );
  }

  private pick(index: number): void {
    const entry = this.entries.at(index);
    if (entry) this.go(entry.ref);
  }

  private askNew(host: number): void {
    askNewSession(this.hosts, host, (chosen, name) => this.create(chosen, name));
  }

  private create(host: number, name?: string): void {
    this.request({ type: 'create', host, name, size: this.bench.terminal.size });
    if (this.link.live) this.bench.holdTyping();
  }

  private created(session: SessionRef | undefined): void {
    if (session) this.go(session);
    this.bench.releaseTyping({ deliver: session !== undefined });
  }

  private askEnd(entry: Entry | undefined): void {
    if (!entry) return;
    confirmEnd(entry.session.name, () => {
      const { work } = this.bench;
      if (!work?.view.ended) this.request({ type: 'end', session: entry.ref });
      if (work) this.go(undefined);
    });
  }

  private help(): void {
    showHelp([...this.chords.help, ...SHORTCUTS]);
  }

  private request(message: PageMessage): void {
    if (this.link.live) this.link.send(message);
    else notify('the link to muxweb is down; try again when it is back');
  }
}
