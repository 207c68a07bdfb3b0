// Keeps a session from being shown inside itself, where its output would feed back for ever.

export interface Shown {
  id: string;
  tty: string;
  /** Each attachment says where its client runs. */
  attachments: Iterable<{ request: Place }>;
}

export interface Place {
  inside: string[];
  tty?: string | undefined;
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
    for (const { request } of sessions.find((session) => session.id === id)?.attachments ?? []) visit(request);
  }
  return found;
}
