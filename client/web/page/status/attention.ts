// Announces new attention by a browser notification, if the user has turned those on, or else by a notice.
import { type HostView, keyOf, type SessionRef } from '../../messages';
import { find, inFocus, onClick, setText } from '../dom';
import { preference } from '../storage';
import { showNotice } from './notices';

/** Attention that the page remembers having seen. Past this, it remembers only what is listed. */
const KNOWN_MAX = 10_000;

export class AttentionAlerts {
  private readonly wanted = preference('notifications');
  /** Kept after a session has left the list, since one that ends may be unlisted for a moment. */
  private known = new Set<string>();
  /** The hosts whose sessions have been listed. Attention that a host has in its first list is not announced. */
  private readonly listed = new Set<number>();

  constructor(private readonly open: (session: SessionRef) => void) {
    onClick('#notify-button', () => this.toggle());
    find('#notify-button').hidden = !('Notification' in window);
    this.showChoice();
  }

  /** `current` is the open session. */
  follow(hosts: HostView[], current: SessionRef | undefined): void {
    const present = new Set<string>();
    for (const [host, { label, state, sessions, gone }] of hosts.entries()) {
      for (const { id, attention } of [...sessions, ...gone]) {
        if (!attention) continue;
        const [session, text] = [{ host, id }, `${label}#${attention.withName}`];
        const mark = `${keyOf(session)} ${attention.at}`;
        const isNew = this.listed.has(host) && !this.known.has(mark);
        present.add(mark);
        this.known.add(mark);
        // A tile shows its own attention, and an ended session has no tile.
        const hasTile = document.body.dataset.view === 'wall' && sessions.some((each) => each.id === id && !each.ended);
        const inSight = hasTile || (current && keyOf(current) === keyOf(session));
        if (isNew && !this.notify(text, session) && !inSight) showNotice(text);
      }
      if (state === 'live' || state === 'empty') this.listed.add(host);
    }
    if (this.known.size > KNOWN_MAX) this.known = present;
  }

  /** Returns false if the page has the focus, or may not notify. A session's next notification replaces this one. */
  notify(text: string, session?: SessionRef): boolean {
    if (!this.allowed || inFocus()) return false;
    try {
      new Notification('mux', { body: text, tag: session ? keyOf(session) : 'request' }).onclick = () => {
        focus();
        if (session) this.open(session);
      };
      return true;
    } catch {
      // A phone's browser notifies only through a service worker.
      return false;
    }
  }

  private get allowed(): boolean {
    return 'Notification' in window && Notification.permission === 'granted' && this.wanted.get() === 'on';
  }

  private async toggle(): Promise<void> {
    const on = !this.allowed && (await Notification.requestPermission()) === 'granted';
    if (Notification.permission === 'denied')
      showNotice("The browser blocks this page's notifications; allow them there");
    this.wanted.set(on ? 'on' : 'off');
    this.showChoice();
  }

  private showChoice(): void {
    setText(find('#notify-name'), `Notifications: ${this.allowed ? 'On' : 'Off'}`);
  }
}
