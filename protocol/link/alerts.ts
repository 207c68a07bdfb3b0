// An attachment's bell, notification and clipboard write, waiting for room on its link. Only the latest of each is kept.
import type { Link } from './link';

export class PendingAlerts {
  clipboard: Uint8Array | undefined;
  notification: string | undefined;
  bell = false;

  /** Returns whether there was anything to send. */
  flush(link: Link, id: number): boolean {
    const { clipboard: sequence, notification: text, bell } = this;
    this.clipboard = this.notification = undefined;
    this.bell = false;
    if (sequence) link.send('clipboard', id, { sequence });
    if (text) link.send('notification', id, { text });
    if (bell) link.sendRaw('bell', id);
    return Boolean(bell || sequence || text);
  }
}
