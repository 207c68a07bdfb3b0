// The page's current view. It is stored in the browser's history, so that Back works and a reload returns to it.
import type { TypeAhead } from '../../core/attachment/type-ahead';
import type { HostView, SessionRef } from '../messages';

/** A session that the user has requested, and that has not started yet. */
export interface Starting {
  host: number;
  name?: string;
  /** What the user typed while the page showed this session as starting. */
  typed?: TypeAhead;
  /** Set if the session failed to start. The page stays on it, so that the rest of a typed line goes nowhere else. */
  failure?: { text: string; retry(): void };
}

/** Undefined is the wall. A session keeps the name that it was last listed by. */
export type Place = { session: SessionRef; name: string } | { starting: Starting } | undefined;

/** Names the host by label and not by index, since a restarted hub may have other hosts, or another order. */
interface SavedPlace {
  host: string;
  id: string;
  name: string;
}

export function savePlace(place: Place, hosts: HostView[], how: 'pushState' | 'replaceState'): void {
  const open = place && 'session' in place ? place : undefined;
  const saved: SavedPlace | undefined = open && {
    host: hosts[open.session.host]?.label ?? '',
    id: open.session.id,
    name: open.name,
  };
  history[how](saved ?? null, '');
}

/** `missing` names a host that the hub does not show. */
export function savedPlace(hosts: HostView[]): { place?: Place; missing?: string } {
  const saved: SavedPlace | null = history.state;
  if (typeof saved?.host !== 'string') return {};
  const host = hosts.findIndex(({ label }) => label === saved.host);
  return host < 0 ? { missing: saved.host } : { place: { session: { host, id: saved.id }, name: saved.name } };
}
