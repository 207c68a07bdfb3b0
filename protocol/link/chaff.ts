// Hides from the network how many keystrokes a password has, and their rhythm, as ssh's ObscureKeystrokeTiming does.
//
// While someone types keys that are not known to be echoed, the client's link writes on a clock, and pads each write to
// one size with a `chaff` frame. A tick with a keystroke then looks like a tick without one. The daemon answers each tick
// in the same way, since its acknowledgements would give the keystrokes away too.
//
//     client   k . . . k . . k . . . . . . . .        each is one write of the same size, every TICK_MS
//     daemon    . . . . . . . . . . . . . . . .       each follows a tick by ANSWER_DELAY_MS
//
// The first keystroke leaves at once, and the clock stops as soon as the daemon reports an echo. So typing that is
// echoed is not delayed. client/core/attachment/input-pacer.ts decides when the clock runs.
import type { Link } from './link';

const TICK_MS = 20;

/** The clock runs on for a random time in this range after the last keystroke, which hides when that was. */
const RUN_ON_MS = { least: 1000, most: 3000 };

/** Long enough for a mask, such as `*`, to leave with the answer. */
const ANSWER_DELAY_MS = 5;

/**
 * The daemon stops holding its writes where the ticks have stopped coming. By then it has acknowledged the last
 * keystroke, so that acknowledgement is padded even if the network stalls.
 */
export const ANSWER_IDLE_MS = 500;

/** Writes are padded to a multiple of these. A tick holds two keystrokes, and an answer an echo report and an ack. */
const PADDED_TO = { tick: 64, answer: 128 };

/** The id of a `chaff` frame. */
const [LAST, MORE] = [0, 1];

/** The client's end. */
export class ChaffClock {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private tickAt = 0;
  private stopAt = 0;

  constructor(private readonly link: Link) {
    link.onClose(() => clearTimeout(this.timer));
  }

  get running(): boolean {
    return this.timer !== undefined;
  }

  /** Starts the clock, or keeps it running for longer. */
  extend(): void {
    const now = this.link.now();
    this.stopAt = now + RUN_ON_MS.least + Math.random() * (RUN_ON_MS.most - RUN_ON_MS.least);
    if (this.running || this.link.closed) return;
    this.link.holdWrites();
    this.tickAt = now;
    this.scheduleTick();
  }

  stop(): void {
    if (!this.running) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.link.writeHeld(LAST, PADDED_TO.tick);
    this.link.stopHolding();
  }

  private scheduleTick(): void {
    const now = this.link.now();
    this.tickAt = Math.max(this.tickAt + TICK_MS, now);
    this.timer = setTimeout(() => {
      if (this.link.now() >= this.stopAt) return this.stop();
      this.link.writeHeld(MORE, PADDED_TO.tick);
      this.scheduleTick();
    }, this.tickAt - now);
  }
}

/** The daemon's end. */
export function answerChaff(link: Link): void {
  let answer: ReturnType<typeof setTimeout> | undefined;
  let idle: ReturnType<typeof setTimeout> | undefined;
  const stop = () => {
    clearTimeout(answer);
    clearTimeout(idle);
    answer = undefined;
    link.stopHolding();
  };
  link.onClose(stop);
  link.handle({
    chaff(id) {
      if (id === LAST) return stop();
      link.holdWrites();
      clearTimeout(idle);
      idle = setTimeout(() => {
        link.writeHeld(LAST, PADDED_TO.answer);
        stop();
      }, ANSWER_IDLE_MS);
      answer ??= setTimeout(() => {
        answer = undefined;
        link.writeHeld(LAST, PADDED_TO.answer);
      }, ANSWER_DELAY_MS);
    },
  });
}
