// The last output and the exit status of sessions that have just ended. The daemon forgets them once the hub has
// them, but the page's link may have been down at that moment, so the hub keeps them for its redial.

import type { Link } from '../../../protocol/link';
import type { Attach, Draft } from '../../../protocol/messages';
import type { OutputFrame } from './relay-queue';

/** As long as a page is likely to be away, and more sessions than end in that time. */
export const KEPT_MS = 120_000;
export const KEPT_MAX = 16;

interface KeptEnding {
  attached: Draft<'attached'>;
  /** The frames that the page has not acknowledged. */
  frames: OutputFrame[];
  status: number | null;
}

export class RecentEndings {
  private readonly byToken = new Map<string, KeptEnding>();

  get any(): boolean {
    return this.byToken.size > 0;
  }

  keep(token: string, ending: KeptEnding): void {
    this.byToken.set(token, ending);
    for (const oldest of [...this.byToken.keys()].slice(0, -KEPT_MAX)) this.byToken.delete(oldest);
    setTimeout(() => this.byToken.delete(token), KEPT_MS);
  }

  /** Answers an attach as the daemon would have. Returns false where nothing is kept under its token. */
  replay(page: Link, id: number, { token, view: { serial, since = -1 } }: Attach): boolean {
    const ending = this.byToken.get(token);
    if (!ending) return false;
    page.send('attached', id, ending.attached);
    // The page itself skips output that it has drawn, and snapshot data without a header.
    for (const frame of ending.frames) {
      if ('payload' in frame) page.sendRaw(frame.name, id, frame.payload);
      else if (frame.name === 'snapshot' && frame.message.offset > since)
        page.send('snapshot', id, { ...frame.message, serial });
    }
    page.send('exit', id, { status: ending.status });
    return true;
  }
}
