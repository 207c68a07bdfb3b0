// Decides which of a host's listening ports to offer, and when. It has no I/O and no clock.
//
// A port is offered once, after it has been open for `SETTLE_MS`, so the short-lived ports of a test run are never
// mentioned. Many ports of one session get one plain notice in place of offers.

/** Longer than the daemon takes to see that a port has closed again. */
export const SETTLE_MS = 1500;

/** A dev server has a few ports: its page, its reloader and a debugger. More at once are no use as offers. */
export const BURST_MAX = 4;

/** Offers that were not accepted, and notices of bursts, are limited for each host within this time. */
export const WINDOW_MS = 60_000;
export const UNACCEPTED_MAX = 4;

export interface Listening {
  session: string;
  port: number;
}

export const keyOf = ({ session, port }: Listening) => `${session}:${port}`;

export class PortOffers {
  /** By `keyOf`. `since` is Infinity for a port that has been dealt with. */
  private open = new Map<string, Listening & { since: number }>();
  /** The offers within the last `WINDOW_MS` that have not been accepted. */
  private recent: { key: string; at: number }[] = [];
  private burstAt = -Infinity;

  /** Takes the whole list of what listens now. */
  update(listening: Listening[], now: number): void {
    const before = this.open;
    this.open = new Map(listening.map((each) => [keyOf(each), before.get(keyOf(each)) ?? { ...each, since: now }]));
  }

  has(key: string): boolean {
    return this.open.has(key);
  }

  /** When `takeDue` next has something, or Infinity. */
  nextDue(): number {
    const settled = [...this.open.values()].reduce((first, { since }) => Math.min(first, since + SETTLE_MS), Infinity);
    return Math.max(settled, (this.recent.at(-UNACCEPTED_MAX)?.at ?? -Infinity) + WINDOW_MS);
  }

  /** The ports to offer now, and any burst to mention. `isKnown` picks out the ports that need neither. */
  takeDue(now: number, isKnown: (port: Listening) => boolean): { offers: Listening[]; burst: Listening[] } {
    const due = { offers: [] as Listening[], burst: [] as Listening[] };
    this.recent = this.recent.filter(({ at }) => now < at + WINDOW_MS);
    const waiting = () => [...this.open.values()].filter(({ since }) => since < Infinity);
    for (const entry of waiting()) if (isKnown(entry)) entry.since = Infinity;
    for (const entry of waiting()) {
      if (now < entry.since + SETTLE_MS || this.recent.length >= UNACCEPTED_MAX) continue;
      const together = waiting().filter(({ session }) => session === entry.session);
      const taken = together.length > BURST_MAX ? together : [entry];
      for (const each of taken) each.since = Infinity;
      if (taken.length === 1) {
        due.offers.push(entry);
        this.recent.push({ key: keyOf(entry), at: now });
      } else if (now >= this.burstAt + WINDOW_MS) {
        due.burst = taken;
        this.burstAt = now;
      }
    }
    return due;
  }

  accepted(key: string): void {
    this.recent = this.recent.filter((each) => each.key !== key);
  }
}
