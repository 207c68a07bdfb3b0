// The page as a whole: what it knows of the hosts, where the user is, and what each action of the user's does.
import type { Size } from '../../../protocol/fields';
import type { Action } from '../../actions';
import type { ClientState } from '../../core/client';
import { TypeAhead } from '../../core/type-ahead';
import { ANSWER, type HostView, RETRY_HOST, SET_VISIBLE, type SessionRef, type Update, WATCH_HUB } from '../messages';
import { AttentionAlerts } from './attention';
import { type BannerActions, showBanner } from './banner';
import { enableDialogs, showHelp } from './dialogs';
import { onClick } from './dom';
import { type Entry, entriesOf, matches } from './entries';
import { showHeading } from './heading';
import { HubConnection } from './hub-connection';
import { LoginDialog } from './login-dialog';
import { lock, notify } from './notices';
import { type Place, type Starting, savedPlace, savePlace } from './place';
import { NOT_RUNNING, SessionPane } from './session-pane';
import { type RequestContext, SessionRequests } from './session-requests';
import { Sidebar } from './sidebar';
import { tabValue } from './storage';
import { SHORTCUTS } from './terminal/shortcuts';
import { Wall } from './wall';

export class App implements RequestContext {
  readonly hub: HubConnection;
  hosts: HostView[] = [];
  place: Place;
  private entries: Entry[] = [];
  private readonly pane: SessionPane;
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
    create: (host) => this.requests.askNew({ host }),
    reach: (host) => this.reach(host),
    filtered: () => this.render(),
    left: () => (this.place ? this.pane.terminal.xterm.focus() : this.wall.focus()),
  });
  private readonly actions: Record<Action<'page'>, (key: string) => void> = {
    leave: () => this.go(undefined),
    list: () => this.sidebar.focus(),
    pick: () => this.sidebar.focusFilter(),
    'next-attention': () => this.openWanting(),
    create: () => this.requests.create({ host: this.shownHost ?? 0 }),
    next: () => this.step(1),
    previous: () => this.step(-1),
    'select-tile': (digit) => this.open(this.running[Number(digit) - 1]?.ref),
    search: () => this.pane.terminal.search.open(),
    'select-all': () => this.pane.terminal.xterm.selectAll(),
    rename: () => this.current && !this.current.session.ended && this.requests.askRename(this.current),
    kill: () => this.current && this.requests.askEnd(this.current),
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
    this.pane = new SessionPane(this.hub, {
      chord: ({ action, key }) => this.actions[action](key),
      typed: (bytes) => this.onTyped(bytes),
      changed: () => this.render(),
      recoloured: (palette) => this.wall.recolour(palette),
    });
    enableDialogs();
    this.returnFocusToTerminal();
    this.reportLossAtReload();
    const buttons = { wall: 'leave', search: 'search', rename: 'rename', end: 'kill', help: 'help' } as const;
    for (const [button, action] of Object.entries(buttons))
      onClick(`#${button}-button`, () => this.actions[action](''));
    onClick('#new-button', () => this.requests.askNew({ host: 0 }));
    document.addEventListener('visibilitychange', () => this.onVisibility());
    addEventListener('popstate', () => this.returnToSavedPlace({ active: true }));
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
    else if (typed) notify('dropped what was typed while the session was starting; type it again if you want it');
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
    pane.listed(current?.session);
    const filter = this.sidebar.filter;
    const shown = entries.filter((entry) => matches(entry, filter));
    const starting = place && 'starting' in place ? place.starting : undefined;
    const host = hosts[shownHost ?? -1];
    document.body.classList.toggle('away', hub.kind === 'reconnecting');
    this.sidebar.show(hosts, shown, [...this.requests.starting]);
    this.wall.show(hosts, shown, { live: !place && !document.hidden, filter });
    this.login.update(hosts);
    this.alerts.follow(entries);
    showHeading({
      entries,
      shown: place && { name: session?.name ?? starting?.name ?? 'New session', host, entry: current },
      offers: hub.kind === 'live' && host?.state === 'live' && host.offers && pane.takesInput,
    });
    const problem = pane.problem(session?.name ?? '');
    showBanner(
      { hub, hosts, shown: shownHost === undefined ? undefined : { host: shownHost, starting, problem } },
      this.bannerActions,
    );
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

  private get running(): Entry[] {
    return this.entries.filter(({ session }) => !session.ended);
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
    else if ('notice' in update) notify(update.notice);
    else this.onHosts(update.hosts);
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
    this.pane.open?.updateView();
    this.render();
  }

  private onTyped(bytes: Uint8Array): void {
    const { place, shownHost: host = -1 } = this;
    this.login.expect(undefined);
    if (place && 'starting' in place) {
      if (place.starting.failure) return void notify(NOT_RUNNING);
      place.starting.typed ??= new TypeAhead(Date.now());
      place.starting.typed.add(bytes);
    } else if (this.hosts[host]?.state === 'reconnecting' && this.hub.live) void this.hub.request(RETRY_HOST, { host });
  }

  /**
   * A button that was clicked would otherwise keep the focus, also after a dialog that it opened, and the next space
   * would press it again. This comes before the button's own action, which may move the focus on.
   */
  private returnFocusToTerminal(): void {
    const onButton = ({ target, detail }: MouseEvent) => {
      const button = (target as Element).closest('button');
      const opensDialog = button?.matches('#rename-button, #end-button, #help-button, #banner-button, .add, .retry');
      const isSetting = detail > 0 && button?.matches('#theme-button, #notify-button');
      if (this.place && (opensDialog || isSetting)) this.pane.terminal.xterm.focus();
    };
    addEventListener('click', onButton, { capture: true });
  }

  private reportLossAtReload(): void {
    const lost = tabValue('lost-input');
    if (lost.get()) notify('dropped what was typed before the reload, while the link was down');
    lost.set('');
    addEventListener('pagehide', () => {
      const held = [...this.requests.starting].some(({ typed }) => typed);
      lost.set(held || this.hub.hasUnsent ? 'yes' : '');
    });
  }

  private returnToSavedPlace(how: { active: boolean }): void {
    const { place, missing } = savedPlace(this.hosts);
    if (missing) {
      notify(`this muxweb does not show ${missing}; name that host when you start it`);
      savePlace(undefined, this.hosts, 'replaceState');
    }
    this.show(place, how);
  }

  /** Without `active` a session is only shown, and takes this window's size when the user acts in it. */
  private show(place: Place, { active, takesFocus = true }: { active: boolean; takesFocus?: boolean }): void {
    const left = this.current?.key;
    // A word that is still being composed belongs to the place that is being left.
    this.pane.terminal.finishInput();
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
    const wanting = this.entries.find(({ session, current }) => session.attention && !current);
    if (wanting) this.open(wanting.ref);
    else notify('no session wants you');
  }

  private step(by: 1 | -1): void {
    const { running } = this;
    const index = running.findIndex(({ current }) => current);
    this.open(running.at((Math.max(index, by < 0 ? 0 : -1) + by) % running.length)?.ref);
  }

  private reach(host: number): void {
    if (!this.hosts[host]?.question) void this.hub.request(RETRY_HOST, { host });
    this.login.expect(host);
  }

  private help(): void {
    const { keymap } = this.pane;
    const chords = keymap.helpRows().map(([keys, help]): [string, string] => [`${keymap.prefixLabel} ${keys}`, help]);
    showHelp([...chords, ...SHORTCUTS]);
  }
}
