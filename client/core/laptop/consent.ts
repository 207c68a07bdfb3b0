// The requests of hosts that the user accepts with one chord: to open a URL, save a download or forward a port.
//
// One request shows at a time, as a notice that takes no typing, and later ones queue behind it. A minor request gives
// way to any other. A request cannot be accepted until it has been on the terminal for `ARM_MS`, so a host cannot put one
// request in place of another just as the user accepts. That time counts from the drawing itself, because a daemon can
// delay the drawing: it chooses when a session that is passed through begins to be painted.
import { stripControls } from '../../../protocol/text';

/** Longer than it takes to see that the notice has changed, and to stop pressing. */
export const ARM_MS = 500;

/** How long a request shows if the user does nothing. */
export const REQUEST_MS = 60_000;

/** Queued requests of one host, and as many minor ones again. It is more than a person would answer in a row. */
export const REQUESTS_MAX = 8;

export interface ConsentRequest {
  /** The host that asks. Each has its own share of the queue. */
  source: object;
  /** Such as "box#api asks to open example.com". */
  text: string;
  /** What the chord does, such as "opens it". */
  effect: string;
  /** No program waits for the answer, so the request never stands in the way of one that is not minor. */
  minor?: boolean;
  /** Withdraws the request. */
  signal?: AbortSignal;
}

/** `full`: the host already has `REQUESTS_MAX` requests queued. */
export type Answer = 'accepted' | 'dismissed' | 'expired' | 'withdrawn' | 'full';

type Entry<Request> = Request & { resolve(answer: Answer): void };

export class ConsentQueue<Request extends ConsentRequest = ConsentRequest> {
  private entries: Entry<Request>[] = [];
  private shown: { entry: Entry<Request>; since: number; drawnAt?: number } | undefined;

  /** The request in sight, as it was asked. */
  get current(): Request | undefined {
    return this.shown?.entry;
  }

  /** The request in sight, and how many wait behind it. */
  get showing(): (Pick<ConsentRequest, 'text' | 'effect'> & { behind: number }) | undefined {
    const entry = this.shown?.entry;
    return entry && { text: entry.text, effect: entry.effect, behind: this.entries.length - 1 };
  }

  /** When the request in sight expires, or Infinity. */
  get expiresAt(): number {
    return (this.shown?.since ?? Infinity) + REQUEST_MS;
  }

  /** The request shows from the next `advance`, if it is first in line. */
  ask(request: Request): Promise<Answer> {
    const { source, minor, signal } = request;
    const alike = this.entries.filter((entry) => entry.source === source && !entry.minor === !minor);
    if (signal?.aborted) return Promise.resolve('withdrawn');
    if (alike.length >= REQUESTS_MAX) return Promise.resolve('full');
    return new Promise((resolve) => {
      const entry = { ...request, text: stripControls(request.text), resolve };
      this.entries.push(entry);
      signal?.addEventListener('abort', () => this.settle(entry, 'withdrawn'), { once: true });
    });
  }

  /** Call it before each drawing. It ends an expired request, and shows the first in line. */
  advance(now: number): void {
    if (this.shown && now >= this.expiresAt) this.settle(this.shown.entry, 'expired');
    const entry = this.entries.find(({ minor }) => !minor) ?? this.entries[0];
    if (entry !== this.shown?.entry) this.shown = entry && { entry, since: now };
  }

  /** The notice of `showing` is now on the terminal. */
  drawn(now: number): void {
    if (this.shown) this.shown.drawnAt ??= now;
  }

  /** A session's own bytes have replaced the notice, and may imitate one. */
  overdrawn(): void {
    if (this.shown) this.shown.drawnAt = undefined;
  }

  /** The terminal is not mux's for now. The request will show anew. */
  hide(): void {
    this.shown = undefined;
  }

  /** `pressedAt` is when the user began the chord. Returns false if no request had been in sight for `ARM_MS` by then. */
  accept(pressedAt: number): boolean {
    if (!this.shown || pressedAt < (this.shown.drawnAt ?? Infinity) + ARM_MS) return false;
    this.settle(this.shown.entry, 'accepted');
    return true;
  }

  dismiss(): void {
    if (this.shown) this.settle(this.shown.entry, 'dismissed');
  }

  private settle(entry: Entry<Request>, answer: Answer): void {
    this.entries = this.entries.filter((each) => each !== entry);
    if (this.shown?.entry === entry) this.hide();
    entry.resolve(answer);
  }
}
