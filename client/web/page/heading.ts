// The bar above the wall or the terminal, and the banner that says how things stand.
import { plural } from '../../../protocol/text';
import type { HostView, WorkView } from '../messages';
import { find, setText } from './dom';
import type { Entry } from './entries';
import { type Banner, showBanner } from './notices';

export interface Standing {
  /** The page has lost its link to the hub. */
  away: boolean;
  entries: Entry[];
  /** While a session is open to work in. `entry` is how it was last listed. */
  work?: { view: WorkView; host: HostView | undefined; entry: Entry | undefined };
}

export interface BannerActions {
  wall(): void;
  claim(): void;
}

function bannerFor({ away, work }: Standing, actions: BannerActions): Banner | undefined {
  if (away) return { tone: 'warning', text: 'Reconnecting to muxweb…' };
  if (!work) return undefined;
  const { view, host, entry } = work;
  if (view.ended) return { tone: 'plain', text: view.ended, action: ['Back to the wall', actions.wall] };
  if (host?.state === 'reconnecting') return { tone: 'warning', text: `Reconnecting to ${host.label}…` };
  if (!view.cropped || !entry) return undefined;
  const text = `this session is ${entry.session.cols}×${entry.session.rows}, sized for another window`;
  return { tone: 'plain', text, action: ['Fit to this one', actions.claim] };
}

export function showStanding(standing: Standing, actions: BannerActions): void {
  const { away, entries, work } = standing;
  const session = work?.entry?.session;
  const about = work ? [work.host?.label, session?.title] : [plural(entries.length, 'session')];
  const offers = !away && (work?.view.offers ?? false);
  document.title = session ? `${session.name} · mux` : 'mux';
  setText(find('#heading'), work ? (session?.name ?? 'Session') : 'Wall');
  setText(find('#subheading'), about.filter(Boolean).join(' · '));
  Object.assign(find('#offer'), { hidden: !offers, title: `Requests go to ${session?.signer ?? 'this hub'}` });
  showBanner(bannerFor(standing, actions));
}
