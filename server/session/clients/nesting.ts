// Keeps a session from being shown inside itself, where its output would feed back for ever.
import type { Place } from '../../../protocol/messages';

export interface Shown {
  id: string;
  tty: string;
  /** Each attachment says where its client runs. */
  clients: { attachments: Iterable<{ place: Place }> };
}

/** Drops the client's tty unless it is one of this machine's. Where the client cannot name its set of ptys, a local link is the proof. */
export function placeOf({ inside, tty, ptys }: Place, remote: boolean, ownPtys: string | undefined): Place {
  const here = ptys === undefined ? !remote : ptys === ownPtys;
  return { inside, tty: here ? tty : undefined };
}

/** The ids of the sessions that show whatever a client at this place shows. Some may be other daemons' sessions. */
export function enclosingSessions(place: Place, sessions: Shown[]): Set<string> {
  const found = new Set<string>();
  const visit = ({ inside, tty }: Place) => {
    for (const id of inside) found.add(id);
    for (const session of sessions) if (session.tty === tty) found.add(session.id);
  };
  visit(place);
  for (const id of found) {
    for (const each of sessions.find((session) => session.id === id)?.clients.attachments ?? []) visit(each.place);
  }
  return found;
}
