// An attachment's bell and clipboard write, waiting for room on its link. Only the latest of each is kept.
import type { Link } from './link';

export class PendingAlerts {
  clipboard: Uint8Array | undefined;
  bell = false;

  /** Returns whether there was anything to send. */
  flush(link: Link, id: number): boolean {
    const { clipboard: sequence, bell } = this;
    this.clipboard = undefined;
    this.bell = false;
    if (sequence) link.send('clipboard', id, { sequence });
    if (bell) link.sendRaw('bell', id);
    return bell || sequence !== undefined;
  }
}
