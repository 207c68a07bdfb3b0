// The bar above the wall or the terminal, and the status banner.
import { plural } from '../../../protocol/text';
import type { HostView } from '../messages';
import { find, setText } from './dom';
import type { Entry } from './entries';
import { type Banner, showBanner } from './notices';
import type { OpenSession } from './open-session';

export interface PageStatus {
  /** The page has lost its link to the hub. */
  away: boolean;
  entries: Entry[];
  /** The session that is open to work in, its host, and how it was last listed. */
  open: OpenSession | undefined;
  host: HostView | undefined;
  entry: Entry | undefined;
}

export interface BannerActions {
  wall(): void;
  claim(): void;
}

function bannerFor({ away, open, host, entry }: PageStatus, actions: BannerActions): Banner | undefined {
  if (away) return { tone: 'warning', text: 'Reconnecting to muxweb…' };
  if (!open) return undefined;
  if (open.ended) return { tone: 'plain', text: open.ended, action: ['Back to the wall', actions.wall] };
  if (host?.state === 'reconnecting') return { tone: 'warning', text: `Reconnecting to ${host.label}…` };
  if (!open.cropped || !entry) return undefined;
  const text = `this session is ${entry.session.cols}×${entry.session.rows}, sized for another window`;
  return { tone: 'plain', text, action: ['Fit to this one', actions.claim] };
}

export function showHeading(status: PageStatus, actions: BannerActions): void {
  const { away, entries, open, host, entry } = status;
  const session = open && entry?.session;
  const about = open ? [host?.label, session?.title] : [plural(entries.length, 'session')];
  const offers = !away && host?.offers && !open?.ended && !open?.readOnly;
  document.title = session ? `${session.name} · mux` : 'mux';
  setText(find('#heading'), open ? (session?.name ?? 'Session') : 'Wall');
  setText(find('#subheading'), about.filter(Boolean).join(' · '));
  Object.assign(find('#offer'), { hidden: !offers, title: `Requests go to ${session?.signer ?? 'this hub'}` });
  showBanner(bannerFor(status, actions));
}
