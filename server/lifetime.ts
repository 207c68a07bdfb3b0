// Decides how long a daemon stays.

/** How long a daemon that was started on demand waits for the client that started it. */
const FIRST_CLIENT_MS = 10_000;

/** How long a link that has just come may take to ask for a session. */
const NEWCOMER_MS = 1000;

/** How long a client that lost its link is waited for, to tell it how its session ended. */
const ABSENTEE_MS = 60_000;

export interface Occupancy {
  foreground: boolean;
  listeners: number;
  /** Sessions that run, are being made, or whose last output is still on its way to a client. */
  sessions: number;
  hadSessions: boolean;
  links: number;
  hadLinks: boolean;
  /** The rest are ages in milliseconds, and undefined where there is no such thing. */
  age: number;
  /** Of the newest link that has not asked for a session. */
  newcomerAge: number | undefined;
  /** Of the latest loss of a remote link to a session that has since ended. */
  absenteeAge: number | undefined;
}

/** How much longer to stay if nothing changes: 0 to exit now, or Infinity. */
export function timeToStay(now: Occupancy): number {
  if (now.foreground || now.listeners > 0 || now.sessions > 0) return Number.POSITIVE_INFINITY;
  if (!now.hadSessions && now.links > 0) return Number.POSITIVE_INFINITY;
  const left = (limit: number, age: number | undefined) => (age === undefined ? 0 : limit - age);
  return Math.max(
    0,
    now.hadLinks ? 0 : left(FIRST_CLIENT_MS, now.age),
    left(NEWCOMER_MS, now.newcomerAge),
    left(ABSENTEE_MS, now.absenteeAge),
  );
}
