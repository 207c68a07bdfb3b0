// The page's top level: holds the list of hosts and the current view, and carries out the user's actions.
import type { Size } from '../../../protocol/fields';
import type { ChordAction } from '../../chords';
import { TypeAhead } from '../../core/attachment/type-ahead';
import type { ClientState } from '../../core/client';
import {
  ANSWER,
  type HostView,
  MARK_SEEN,
  RETRY_HOST,
  SET_VISIBLE,
  type SessionRef,
  type Update,
  WATCH_HUB,
} from '../messages';
import { closeDialogs, enableDialogs, showHelp } from './dialogs/dialogs';
import { LoginDialog } from './dialogs/login-dialog';
import { find, inFocus, onClick } from './dom';
import { type Entry, entriesOf, matches } from './entries';
import { keepFocusIn } from './focus';
import { HubConnection } from './hub-connection';
import { openFromHost, PortButtons } from './laptop/ports';
import { HostRequests } from './laptop/requests';
import { PageUploads } from './laptop/uploads';
import { inTurn, longestWaiting } from './list/choices';
import { type Place, type Starting, savedPlace, savePlace } from './place';
import { NOT_RUNNING, SessionPane } from './session-pane';
import { type RequestContext, SessionRequests } from './session-requests';
import { Sidebar } from './sidebar';
import { AttentionAlerts } from './status/attention';
import { type BannerActions, showBanner } from './status/banner';
import { showHeading } from './status/heading';
import { lock, reportLossAtReload, showLastingNotice, showNotice } from './status/notices';
import { pasteImage } from './terminal/clipboard';
import { SHORTCUTS } from './terminal/shortcuts';
import { Wall } from './wall';

export class App implements RequestContext {
  readonly hub: HubConnection;
  hosts: HostView[] = [];
  place: Place;
  private entries: Entry[] = [];
  /** The key of the ended session whose attention the hub was last asked to clear. */
  private markedSeen: string | undefined;
  private readonly pane: SessionPane;
  private readonly hostRequests: HostRequests;
  private readonly uploads: PageUploads;
  private readonly ports: PortButtons;
  private readonly requests = new SessionRequests(this);
  private readonly login = new LoginDialog((answer) => this.hub.request(ANSWER, answer));
  private readonly alerts = new AttentionAlerts((session) => this.open(session));
  private readonly wall = new Wall({
    open: (session) => this.open(session),
    end: (entry) => this.requests.askEnd(entry),
    attach: (...args) => this.hub.attach(...args),
    reach: (host) => this.reach(host),
  });
  private readonly sidebar = new Sidebar({
    open: (session) => this.open(session),
    create: (host, name) => this.requests.askNew({ host, name }),
    reach: (host) => this.reach(host),
    filtered: () => this.render(),
    left: () => (this.place ? this.pane.terminal.xterm.focus() : this.wall.focus()),
  });
  private readonly actions: Record<ChordAction<'page'>, (key: string) => void> = {
    leave: () => this.go(undefined),
    list: () => this.sidebar.focus(),
    pick: () => this.sidebar.focusFilter(),
    'next-attention': () => this.openWanting(),
    create: () => this.requests.create({ host: this.shownHost ?? 0 }),
    next: () => this.step(1),
    previous: () => this.step(-1),
    'select-tile': (digit) => this.open(inTurn(this.entries)[Number(digit) - 1]?.ref),
    search: () => this.pane.terminal.search.open(),
    'select-all': () => this.pane.terminal.xterm.selectAll(),
    rename: () => this.current && !this.current.session.ended && this.requests.askRename(this.current),
    kill: () => this.current && this.requests.askEnd(this.current),
    accept: () => this.hostRequests.accept(),
    decline: () => this.hostRequests.dismiss(),
    'paste-image': () => pasteImage((files) => this.uploads.add(files)),
    upload: () => {
      this.sidebar.close();
      this.render();
      this.uploads.pick();
    },
    help: () => this.help(),
  };
  private readonly bannerActions: BannerActions = {
    wall: () => this.go(undefined),
    fit: () => this.pane.claim(),
    restart: () => this.session && this.requests.restart(this.session.session, this.session.name),
    reopen: () => this.show(this.place, { active: true }),
    reach: (host) => this.reach(host),
  };

  constructor(token: string) {
    this.hub = new HubConnection(token, (state) => this.onState(state));
    this.hostRequests = new HostRequests(this.hub, (text) => this.alerts.notify(text));
    this.uploads = new PageUploads({
      hub: this.hub,
      target: () => (this.pane.open?.takesInput ? this.pane.open.session : undefined),
    });
    this.ports = new PortButtons(this.hub);
    this.pane = new SessionPane(this.hub, {
      chord: ({ action, key }) => this.actions[action](key),
      typed: (bytes) => this.onTyped(bytes),
      pastedFiles: (files) => this.uploads.add(files),
      link: (url) => openFromHost(this.hub, this.shownHost ?? 0, url),
      changed: () => this.render(),
      recoloured: (palette) => this.wall.recolour(palette),
    });
    enableDialogs();
    keepFocusIn(find('#terminal textarea'));
    reportLossAtReload(() => this.hub.hasUnconfirmedTyping || [...this.requests.starting].some(({ typed }) => typed));
    const buttons = {
      wall: 'leave',
      search: 'search',
      rename: 'rename',
      end: 'kill',
      upload: 'upload',
      help: 'help',
    } as const;
    for (const [button, action] of Object.entries(buttons))
      onClick(`#${button}-button`, () => this.actions[action](''));
    onClick('#new-button', () => this.requests.askNew({ host: 0 }));
    document.addEventListener('visibilitychange', () => this.onVisibility());
    for (const type of ['focus', 'blur']) addEventListener(type, () => this.onFocus());
    addEventListener('popstate', () => {
      closeDialogs();
      this.returnToSavedPlace({ active: true });
    });
  }

  get size(): Size {
    return this.pane.terminal.windowSize;
  }

  go(place: Place, { byUser } = { byUser: true }): void {
    if (place || this.place) savePlace(place, this.hosts, this.place && place ? 'replaceState' : 'pushState');
    this.show(place, { active: true, takesFocus: byUser });
  }

  expectLogin(host: number): void {
    this.login.expect(host);
  }

  deliver(session: SessionRef, { typed }: Starting): void {
    const pieces = typed?.take(Date.now());
    if (pieces) this.pane.deliver(session, pieces);
    else if (typed)
      showLastingNotice('Dropped what was typed while the session was starting; type it again if you want it');
  }

  render(): void {
    const { hosts, session, pane, place } = this;
    const hub = this.hub.control.state;
    if (hub.kind === 'closed' || hosts.length === 0) return;
    this.entries = entriesOf(hosts, session?.session);
    const { entries, current, shownHost } = this;
    if (session && current && session.name !== current.session.name) {
      session.name = current.session.name;
      savePlace(place, hosts, 'replaceState');
    }
    const host = hosts[shownHost ?? -1];
    const reachable = hub.kind === 'live' && (host?.state === 'live' || host?.state === 'empty');
    pane.listed(current?.session, reachable);
    this.markSeen(reachable ? current : undefined);
    const filter = this.sidebar.filter;
    const shown = entries.filter((entry) => matches(entry, filter));
    const starting = place && 'starting' in place ? place.starting : undefined;
    document.body.classList.toggle('away', hub.kind === 'reconnecting');
    this.sidebar.show(hosts, shown, [...this.requests.starting]);
    this.wall.show(hosts, shown, { live: !place && !document.hidden, filter });
    this.ports.show(current);
    this.login.update(hosts);
    this.alerts.follow(hosts, session?.session);
    showHeading({
      entries,
      shown: place && { name: session?.name ?? starting?.name ?? 'New session', host, entry: current },
      offers: hub.kind === 'live' && host?.state === 'live' && host.offers && Boolean(pane.open?.takesInput),
    });
    const problem = pane.problem(session?.name ?? '');
    const status = { hub, hosts, shown: shownHost === undefined ? undefined : { host: shownHost, starting, problem } };
    showBanner(status, this.bannerActions);
  }

  private get session() {
    return this.place && 'session' in this.place ? this.place : undefined;
  }

  private get shownHost(): number | undefined {
    return this.place && ('session' in this.place ? this.place.session : this.place.starting).host;
  }

  private get current(): Entry | undefined {
    return this.entries.find(({ current }) => current);
  }

  /** Clears the attention of an ended session that the user is looking at. A read-only link cannot, and says nothing. */
  private markSeen(entry: Entry | undefined): void {
    const seen = entry?.session.ended && entry.session.attention && inFocus() ? entry : undefined;
    if (seen && seen.key !== this.markedSeen) this.hub.call(MARK_SEEN, seen.ref).catch(() => {});
    this.markedSeen = seen?.key;
  }

  private onState(state: ClientState): void {
    if (state.kind === 'live') {
      this.hub.control.call(WATCH_HUB, {}, { onEvent: (update) => this.onUpdate(update) }).catch(() => {});
      this.onVisibility();
    }
    if (state.kind === 'closed') lock(state.failure?.message ?? '');
    else this.render();
  }

  private onUpdate(update: Update): void {
    if ('settings' in update) this.pane.configure(update.settings);
    else if ('notice' in update) showNotice(update.notice);
    else {
      this.onHosts(update.hosts);
      this.hostRequests.show(update.request);
    }
  }

  private onHosts(hosts: HostView[]): void {
    const before = this.hosts;
    this.hosts = hosts;
    for (const [index, { state }] of hosts.entries()) if (state === 'live') this.hub.retry(index);
    const index = this.shownHost ?? -1;
    const isBack = hosts[index]?.state === 'live' && before[index]?.state !== 'live';
    if (before.length === 0) this.returnToSavedPlace({ active: false });
    else if (isBack && this.pane.problem('')?.kind === 'failed')
      this.show(this.place, { active: false, takesFocus: false });
    else this.render();
  }

  /** A hidden tab's timers may be a minute late, so one that comes back into view dials at once. */
  private onVisibility(): void {
    this.hub.control.retry();
    if (this.hub.live) void this.hub.request(SET_VISIBLE, { visible: !document.hidden });
    this.onFocus();
  }

  private onFocus(): void {
    this.pane.open?.updateView();
    this.render();
  }

  private onTyped(bytes: Uint8Array): void {
    const { place, shownHost: host = -1 } = this;
    this.login.expect(undefined);
    if (this.session) this.uploads.typed(this.session.session);
    if (place && 'starting' in place) {
      if (place.starting.failure) return void showNotice(NOT_RUNNING);
      place.starting.typed ??= new TypeAhead(Date.now());
      place.starting.typed.add(bytes);
    } else if (this.hosts[host]?.state === 'reconnecting' && this.hub.live) void this.hub.request(RETRY_HOST, { host });
  }

  private returnToSavedPlace(how: { active: boolean }): void {
    const { place, missing } = savedPlace(this.hosts);
    if (missing) {
      showNotice(`This muxweb does not show ${missing}; name that host when you start it`);
      savePlace(undefined, this.hosts, 'replaceState');
    }
    this.show(place, how);
  }

  /** Without `active`, the session keeps its size until the user acts in it. */
  private show(place: Place, { active, takesFocus = true }: { active: boolean; takesFocus?: boolean }): void {
    const left = this.current?.key;
    // Send a word that an input method is still composing to the session that the user is leaving.
    this.pane.terminal.keyRow.finish();
    this.place = place;
    this.login.expect(undefined);
    document.body.dataset.view = place ? 'session' : 'wall';
    if (takesFocus) this.sidebar.close();
    const { session } = this;
    const listed = session && this.hosts[session.session.host]?.sessions.find(({ id }) => id === session.session.id);
    if (session) this.pane.show(session.session, listed, active);
    else if (place) this.pane.clear();
    else this.pane.leave();
    if (place && takesFocus) this.pane.terminal.xterm.focus();
    this.render();
    if (!place) this.wall.focus(left);
  }

  private open(session: SessionRef | undefined): void {
    const name = session && this.hosts[session.host]?.sessions.find(({ id }) => id === session.id)?.name;
    if (session && name) this.go({ session, name });
  }

  private openWanting(): void {
    const wanting = longestWaiting(this.entries);
    if (wanting) this.open(wanting.ref);
    else showNotice('No session wants you');
  }

  private step(by: 1 | -1): void {
    const running = inTurn(this.entries);
    const index = running.findIndex(({ current }) => current);
    this.open(running.at((Math.max(index, by < 0 ? 0 : -1) + by) % running.length)?.ref);
  }

  private reach(host: number): void {
    if (!this.hosts[host]?.question) void this.hub.request(RETRY_HOST, { host });
    this.login.begin(host);
  }

  private help(): void {
    const { keymap } = this.pane;
    const chords = keymap.helpRows().map(([keys, help]): [string, string] => [`${keymap.prefixLabel} ${keys}`, help]);
    showHelp([...chords, ...SHORTCUTS]);
  }
}
