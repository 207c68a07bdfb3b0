// Turns new attention into a notification of the browser's, if the user has asked for those, or else into a notice.
import type { SessionRef } from '../messages';
import { find, onClick, setText } from './dom';
import type { Entry } from './entries';
import { notify } from './notices';
import { preference } from './storage';

export class AttentionAlerts {
  private readonly wanted = preference('notifications');
  /** By entry: when its attention was raised, or 0. What a session has when it is first listed is not news. */
  private known = new Map<string, number>();

  constructor(private readonly open: (session: SessionRef) => void) {
    onClick('#notify-button', () => this.toggle());
    find('#notify-button').hidden = !('Notification' in window);
    this.showChoice();
  }

  follow(entries: Entry[]): void {
    for (const { key, ref, host, session, current } of entries) {
      const { attention } = session;
      if (!attention || attention.at === (this.known.get(key) ?? attention.at)) continue;
      const text = `${host.label}#${attention.text}`;
      if (this.allowed && !document.hasFocus()) this.show(text, key, ref);
      else if (!current && document.body.dataset.view === 'session') notify(text);
    }
    this.known = new Map(entries.map(({ key, session }) => [key, session.attention?.at ?? 0]));
  }

  private get allowed(): boolean {
    return 'Notification' in window && Notification.permission === 'granted' && this.wanted.get() === 'on';
  }

  /** The tag lets a session's next one replace it. A phone's browser throws, since it shows them only for a worker. */
  private show(text: string, tag: string, session: SessionRef): void {
    try {
      new Notification('mux', { body: text, tag }).onclick = () => {
        focus();
        this.open(session);
      };
    } catch {
      notify(text);
    }
  }

  private async toggle(): Promise<void> {
    const on = !this.allowed && (await Notification.requestPermission()) === 'granted';
    if (Notification.permission === 'denied') notify("the browser blocks this page's notifications; allow them there");
    this.wanted.set(on ? 'on' : 'off');
    this.showChoice();
  }

  private showChoice(): void {
    setText(find('#notify-name'), `Notifications: ${this.allowed ? 'On' : 'Off'}`);
  }
}
