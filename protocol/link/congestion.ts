// Congestion control: how many bytes a link may have in flight. Enough to fill it, and too few to delay an echo.
import { LINK_WINDOW_MAX, LINK_WINDOW_MIN, LINK_WINDOW_START } from '../limits';

/** The least queueing that the window allows for. Below it, scheduling noise alone would starve a fast link. */
const QUEUE_MIN_MS = 12;

/** Unanswered pings that are remembered. A peer that answers none is silent anyway. */
const PROBES_MAX = 1024;

/** A little under a full frame, so that on a fast link each frame has a ping, and the window slides evenly. */
const PROBE_GAP_MAX = 60 * 1024;

/** What typing and heartbeats keep in flight. */
const IDLE_LOAD_MAX = 1024;

const queueFor = (rttMs: number) => Math.max(rttMs / 2, QUEUE_MIN_MS);

interface Probe {
  id: number;
  at: number;
  sent: number;
  delivered: number;
}

/**
 * A pong proves that every byte before its ping has been dealt with, and so gives both a round-trip time and a
 * delivery rate. The window is that rate times one and a half of the link's unloaded round trips.
 */
export class LinkWindow {
  size = LINK_WINDOW_START;
  /** The latest round trip, once there has been one. */
  rttMs: number | undefined;
  /** The path's own round trip, without any queue. */
  unloadedRttMs = Infinity;
  private sent = 0;
  private delivered = 0;
  private probed = 0;
  private probes: Probe[] = [];
  private nextProbe = 1;

  get room(): number {
    return this.size - (this.sent - this.delivered);
  }

  /** The rate that the window allows, which is the link's own once it has been filled. */
  get bytesPerMs(): number {
    const rtt = Number.isFinite(this.unloadedRttMs) ? this.unloadedRttMs : 0;
    return this.size / (rtt + queueFor(rtt));
  }

  /**
   * The most that a bulk channel sends in one turn. A turn can overshoot the window, and an echo then waits behind it,
   * so turns are small on a long path, where that wait is felt.
   */
  get bulkTurnMax(): number {
    return this.unloadedRttMs > 2 * QUEUE_MIN_MS ? Math.max(this.size >> 4, LINK_WINDOW_MIN / 4) : Infinity;
  }

  /** Several pings in each window keep it sliding, and a keystroke's worth of traffic needs none. */
  get wantsProbe(): boolean {
    return this.sent - this.probed >= Math.min(this.size / 4, PROBE_GAP_MAX);
  }

  /** Whether the ping with this id is still unanswered. */
  awaits(id: number): boolean {
    return this.probes.some((probe) => probe.id === id);
  }

  /** For a burst on a path that is known to be fast. The window shrinks again if the pongs then come late. */
  widenTo(size: number): void {
    this.size = Math.max(this.size, size);
  }

  count(bytes: number): void {
    this.sent += bytes;
  }

  /** Returns the id for a ping that is sent now. */
  probe(now: number): number {
    const id = this.nextProbe;
    this.nextProbe = (id % 0xffffffff) + 1;
    this.probed = this.sent;
    if (this.probes.length === PROBES_MAX) this.probes.shift();
    this.probes.push({ id, at: now, sent: this.sent, delivered: this.delivered });
    return id;
  }

  answered(id: number, now: number): void {
    const probe = this.probes.splice(0, this.probes.findIndex((each) => each.id === id) + 1).at(-1);
    if (!probe) return;
    const rtt = Math.max(now - probe.at, 0.01);
    const load = probe.sent - probe.delivered;
    this.delivered = probe.sent;
    this.rttMs = rtt;
    // Only a ping on a nearly empty link may raise the estimate, or queueing delay would be taken for the path's own.
    // A window at its least cannot empty the link any further.
    const nearlyEmpty = load <= IDLE_LOAD_MAX || Math.max(load, this.size) <= LINK_WINDOW_MIN * 1.5;
    if (rtt < this.unloadedRttMs) this.unloadedRttMs = rtt;
    else if (nearlyEmpty) this.unloadedRttMs += (rtt - this.unloadedRttMs) / 8;

    const queue = queueFor(this.unloadedRttMs);
    const target = this.unloadedRttMs + queue;
    const uncongested = rtt < this.unloadedRttMs + queue / 4;
    const fitting = uncongested ? load * 2 : (load * target) / rtt;
    if (fitting > this.size) this.size = fitting;
    else if (rtt > target && load > this.size / 4) this.size -= (this.size - fitting) / 2;
    this.size = Math.round(Math.min(Math.max(this.size, LINK_WINDOW_MIN), LINK_WINDOW_MAX));
  }

  /** The link has moved to another path, whose delay is yet to be learnt. */
  forgetPath(): void {
    this.unloadedRttMs = Infinity;
  }
}
