// What a session remembers of each attachment across redials: its rank, and how much of its input has arrived.
import * as v from 'valibot';
import { count } from '../../protocol/fields';

/** Seats whose link is lost, per session. Each is a few bytes, and only a client that was killed leaves one for good. */
const VACANT_MAX = 256;

export const ResumeState = v.object({
  token: v.string(),
  rank: count,
  input: count,
  /** The model's `resizeMark` when its terminal was last in step. Rows that later resizes push out are news to it. */
  resizeMark: v.optional(v.number()),
  /** The most rows that its terminal has had since then, and how far that has taken back rows of its scrollback. */
  rows: v.optional(count),
  pulledTo: v.optional(v.number()),
  /** It is reached over a network, so a lost link does not mean a client that has gone. */
  remote: v.boolean(),
  /** When its link was lost, by the wall clock. Absent while it is attached. */
  vacatedAt: v.optional(count),
  /** An upgrade sent its client away, and it has yet to return. `offers`: it was offering an agent. */
  expected: v.optional(v.object({ offers: v.boolean() })),
});
export type ResumeState = v.InferOutput<typeof ResumeState>;

export class ResumeStates {
  private readonly byToken: Map<string, ResumeState>;
  private topRank: number;

  constructor(saved: ResumeState[] = []) {
    this.byToken = new Map(saved.map((seat) => [seat.token, seat]));
    this.topRank = Math.max(0, ...saved.map(({ rank }) => rank));
  }

  has(token: string): boolean {
    return this.byToken.has(token);
  }

  /** A known token gets its seat back as it was, so a redial is not activity. A new one starts at the lowest rank. */
  take(token: string, input: number, remote: boolean): ResumeState {
    const seat = this.byToken.get(token) ?? { token, rank: 0, input, remote };
    seat.vacatedAt = seat.expected = undefined;
    this.byToken.set(token, seat);
    return seat;
  }

  /** Returns whether that changed the order. */
  promote(seat: ResumeState): boolean {
    if (seat.rank === this.topRank && seat.rank > 0) return false;
    seat.rank = ++this.topRank;
    return true;
  }

  /** Its client has left for good. */
  remove(seat: ResumeState): void {
    this.byToken.delete(seat.token);
  }

  /** Its client may be back. */
  vacate(seat: ResumeState, now: number): void {
    seat.vacatedAt = now;
    this.byToken.delete(seat.token);
    this.byToken.set(seat.token, seat);
    // Seats that were never active go first, so that no crowd of watchers costs a typist its input offset.
    const byWorth = this.vacant().sort((a, b) => Math.sign(a.rank) - Math.sign(b.rank));
    for (const least of byWorth.slice(0, -VACANT_MAX)) this.remove(least);
  }

  vacant(): ResumeState[] {
    return this.all().filter(({ vacatedAt }) => vacatedAt !== undefined);
  }

  /** Those whose clients are likely to be back. */
  awaited(): ResumeState[] {
    return this.vacant().filter(({ remote, expected }) => remote || expected);
  }

  /** Clients return from an upgrade in any order. These are yet to, and were ahead of this rank. */
  expectedAbove(rank = -1): ResumeState[] {
    return this.vacant().filter((seat) => seat.expected && seat.rank > rank);
  }

  all(): ResumeState[] {
    return [...this.byToken.values()];
  }
}
