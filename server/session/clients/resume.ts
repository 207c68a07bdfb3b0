// What a session remembers of each attachment across redials, under the token that its client chose.
import * as v from 'valibot';
import { count } from '../../../protocol/fields';
import { SavedScrollback, Scrollback } from '../../../terminal/scrollback';

/** States kept for absent clients, per session. Each is a few bytes, and only a killed client leaves one for good. */
export const ABSENT_MAX = 256;

export const SavedResumeState = v.object({
  token: v.string(),
  /** Higher for more recent activity, and 0 for none. */
  rank: count,
  /** The offset of the next input byte. */
  input: count,
  /** The client is reached over a network, so a lost link does not mean that it has gone. */
  remote: v.boolean(),
  /** When its link was lost, by the wall clock. Undefined while it is attached. */
  vacatedAt: v.optional(count),
  /** An upgrade closed its link, and it has yet to return. `offers`: it was offering an agent. */
  expected: v.optional(v.object({ offers: v.boolean() })),
  /** It is in the middle of sending a bracketed paste. */
  pasting: v.optional(v.boolean()),
  /** A crash has dropped input that was on its way to the program, and the client has yet to be told. */
  inputCut: v.optional(v.boolean()),
  ...SavedScrollback.entries,
});
type SavedResumeState = v.InferOutput<typeof SavedResumeState>;

export type ResumeState = Omit<SavedResumeState, keyof SavedScrollback> & { scrollback: Scrollback };

/** `left`: for good. `lost`: its link ended, or the hub's link to its page did. */
export type Departure = 'left' | 'lost';

export class ResumeStates {
  private readonly byToken: Map<string, ResumeState>;
  private topRank: number;

  constructor(saved: SavedResumeState[]) {
    this.byToken = new Map(saved.map((state) => [state.token, { ...state, scrollback: new Scrollback(state) }]));
    this.topRank = Math.max(0, ...saved.map(({ rank }) => rank));
  }

  save(): SavedResumeState[] {
    return Array.from(this.byToken.values(), ({ scrollback, ...state }) => ({ ...state, ...scrollback.save() }));
  }

  has(token: string): boolean {
    return this.byToken.has(token);
  }

  get(token: string): ResumeState | undefined {
    return this.byToken.get(token);
  }

  /** Returns the state that is kept under this one's token, or else keeps this one. */
  take(fresh: ResumeState): ResumeState {
    const state = this.byToken.get(fresh.token) ?? fresh;
    state.vacatedAt = state.expected = undefined;
    this.byToken.set(state.token, state);
    return state;
  }

  /** Gives it the highest rank. Returns whether that changed the order. */
  promote(state: ResumeState): boolean {
    if (state.rank === this.topRank && state.rank > 0) return false;
    state.rank = ++this.topRank;
    return true;
  }

  release(state: ResumeState, departure: Departure): void {
    this.byToken.delete(state.token);
    if (departure === 'left') return;
    state.vacatedAt = Date.now();
    this.byToken.set(state.token, state);
    // Those that were never active go first, so that many read-only clients cannot evict a typing client's input
    // offset.
    const byActivity = this.absent().sort((a, b) => Math.sign(a.rank) - Math.sign(b.rank));
    for (const { token } of byActivity.slice(0, -ABSENT_MAX)) this.byToken.delete(token);
  }

  get absentSince(): number {
    return Math.max(
      0,
      ...this.absent().map(({ remote, expected, vacatedAt = 0 }) => (remote || expected ? vacatedAt : 0)),
    );
  }

  /** Those that have yet to return from an upgrade, and that outrank `rank`. */
  expectedAbove(rank = -1): ResumeState[] {
    return this.absent().filter((state) => state.expected && state.rank > rank);
  }

  stopExpecting(): void {
    for (const state of this.byToken.values()) state.expected = undefined;
  }

  private absent(): ResumeState[] {
    return [...this.byToken.values()].filter(({ vacatedAt }) => vacatedAt !== undefined);
  }
}
