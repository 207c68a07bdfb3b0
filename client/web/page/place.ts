// Where in the page the user is. It lives in the browser's history, so Back works and a reload returns there.
import type { TypeAhead } from '../../core/type-ahead';
import type { HostView, SessionRef } from '../messages';

/** A session that has been asked for, and is not there yet. */
export interface Starting {
  host: number;
  name?: string;
  /** What was typed while the heading named it. */
  typed?: TypeAhead;
  /** It did not start. The page stays here, so that the rest of a line goes nowhere else. */
  failure?: { text: string; retry(): void };
}

/** Undefined is the wall. A session keeps the name that it was last listed by. */
export type Place = { session: SessionRef; name: string } | { starting: Starting } | undefined;

/** By the host's label: a hub that is started again may have other hosts, or the same in another order. */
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
