// The page as a whole: what it knows of the hosts, and what each action of the user's does.

import { messageOf } from '../../../protocol/failure';
import type { DraftParams, Method, Result } from '../../../protocol/requests';
import type { Action } from '../../actions';
import type { ClientState } from '../../core/client';
import {
  ANSWER,
  CREATE_SESSION,
  END_SESSION,
  type HostView,
  keyOf,
  RETRY_HOST,
  SET_VISIBLE,
  type SessionRef,
  type Update,
  WATCH_HUB,
} from '../messages';
import { askNewSession, confirmEnd, enableDialogs, LoginDialog, showHelp } from './dialogs';
import { find, onClick } from './dom';
import { type Entry, entriesOf } from './entries';
import { showHeading } from './heading';
import { HubConnection } from './hub-connection';
import { lock, notify } from './notices';
import { SessionPane } from './session-pane';
import { Sidebar } from './sidebar';
import { SHORTCUTS } from './terminal/view';
import { Wall } from './wall';

export class App {
  private hosts: HostView[] = [];
  private entries: Entry[] = [];
  /** The open session as it was last listed, which outlasts its end. */
  private current: Entry | undefined;
  private rung = new Set<string>();
  private readonly hub: HubConnection;
  private readonly pane: SessionPane;
  private readonly login = new LoginDialog((answer) => this.request(ANSWER, answer));
  private readonly wall = new Wall({
    open: (session) => this.go(session),
    end: (entry) => this.askEnd(entry),
    attach: (...args) => this.hub.attach(...args),
    rang: (key) => {
      this.rung.add(key);
      this.render();
    },
  });
  private readonly sidebar = new Sidebar({
    open: (session) => this.go(session),
    create: (host) => this.askNew(host),
    retry: (host) => this.request(RETRY_HOST, { host }),
  });
  private readonly actions: Record<Action<'page'>, (key: string) => void> = {
    leave: () => this.go(undefined),
    list: () => this.sidebar.focus(),
    create: () => this.create(this.pane.open?.session.host ?? 0),
    next: () => this.step(1),
    previous: () => this.step(-1),
    'select-tile': (digit) => this.pick(Number(digit) - 1),
    search: () => this.pane.terminal.search.open(),
    'select-all': () => this.pane.terminal.xterm.selectAll(),
    kill: () => this.askEnd(this.current),
    help: () => this.help(),
  };

  constructor(token: string) {
    this.hub = new HubConnection(token, (state) => this.onState(state));
    this.pane = new SessionPane(this.hub, {
      chord: ({ action, key }) => this.actions[action](key),
      typed: ({ host }) => this.hosts[host]?.state === 'reconnecting' && this.request(RETRY_HOST, { host }),
      listedSize: (session) => this.entries.find(({ key }) => key === keyOf(session))?.session,
      changed: () => this.render(),
    });
    enableDialogs();
    onClick('#wall-button', () => this.go(undefined));
    onClick('#search-button', () => this.pane.terminal.search.open());
    onClick('#end-button', () => this.askEnd(this.current));
    onClick('#help-button', () => this.help());
    onClick('#new-button', () => this.askNew(0));
    document.addEventListener('visibilitychange', () => this.onVisibility());
    // Where the user is lives in the browser's history, so Back works and a reload returns there.
    addEventListener('popstate', () => this.show(history.state ?? undefined, { active: true }));
    if (history.state) this.show(history.state, { active: false });
  }

  private get live(): boolean {
    return this.hub.control.state.kind === 'live';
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
    else {
      this.hosts = update.hosts;
      for (const [index, { state }] of this.hosts.entries()) if (state === 'live') this.hub.retry(index);
      this.render();
    }
  }

  /** A hidden tab's timers may be a minute late, so one that comes back into view dials at once. */
  private onVisibility(): void {
    this.hub.control.retry();
    if (this.live) this.request(SET_VISIBLE, { visible: !document.hidden });
    this.render();
  }

  /** To a session, or with undefined to the wall. */
  private go(session: SessionRef | undefined): void {
    history[this.pane.open && session ? 'replaceState' : 'pushState'](session ?? null, '');
    this.show(session, { active: true });
  }

  private show(session: SessionRef | undefined, { active }: { active: boolean }): void {
    const left = this.current?.key;
    this.current = undefined;
    document.body.dataset.view = session ? 'session' : 'wall';
    this.sidebar.close();
    if (session) this.pane.show(session, active);
    else this.pane.leave();
    this.render();
    if (!session) this.wall.focus(left);
  }

  private render(): void {
    const { hosts } = this;
    const { open } = this.pane;
    const { kind } = this.hub.control.state;
    if (kind === 'closed') return;
    if (open) this.rung.delete(keyOf(open.session));
    const entries = entriesOf(hosts, open?.session, this.rung);
    this.entries = entries;
    this.rung = new Set(entries.filter(({ rang }) => rang).map(({ key }) => key));
    this.current = entries.find(({ current }) => current) ?? this.current;
    this.sidebar.show(hosts, entries);
    this.wall.show(entries, { live: !open && !document.hidden });
    this.login.show(hosts);
    find('#empty').hidden = entries.length > 0 || hosts.every(({ state }) => state === 'dialling');
    showHeading(
      { away: kind === 'reconnecting', entries, open, host: open && hosts[open.session.host], entry: this.current },
      { wall: () => this.go(undefined), claim: () => this.pane.claim() },
    );
  }

  private step(by: 1 | -1): void {
    this.pick((this.entries.findIndex(({ current }) => current) + by) % this.entries.length);
  }

  private pick(index: number): void {
    const entry = this.entries.at(index);
    if (entry) this.go(entry.ref);
  }

  private askNew(host: number): void {
    askNewSession(this.hosts, host, (chosen, name) => this.create(chosen, name));
  }

  private async create(host: number, name?: string): Promise<void> {
    this.pane.holdTyping();
    const session = await this.request(CREATE_SESSION, { host, name, size: this.pane.terminal.size });
    if (session) this.go(session);
    this.pane.releaseTyping({ deliver: session !== undefined });
  }

  private askEnd(entry: Entry | undefined): void {
    if (!entry) return;
    confirmEnd(entry.session.name, () => {
      const { open } = this.pane;
      if (!open?.ended) this.request(END_SESSION, entry.ref);
      if (open) this.go(undefined);
    });
  }

  private help(): void {
    const { keymap } = this.pane;
    const chords = keymap.helpRows().map(([keys, help]): [string, string] => [`${keymap.prefixLabel} ${keys}`, help]);
    showHelp([...chords, ...SHORTCUTS]);
  }

  /** Resolves with undefined after telling the user why it failed. It never waits for a lost link to come back. */
  private async request<M extends Method>(method: M, params: DraftParams<M>): Promise<Result<M> | undefined> {
    try {
      if (this.live) return await this.hub.control.call(method, params);
    } catch (error) {
      if (this.live) return void notify(messageOf(error));
    }
    return void notify('the link to muxweb is down; try again when it is back');
  }
}
