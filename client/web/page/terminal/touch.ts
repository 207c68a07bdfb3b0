// Scrolling by finger, with momentum, which xterm 6 does not do itself.
import type { Terminal } from '@xterm/xterm';
import type { ScrollBox } from './scroll-box';

/** A swipe's speed is that of its last moments, so a finger that rests before it lifts leaves none. */
const SPEED_WINDOW_MS = 100;

/** A glide loses 63% of its speed in this time, as on iOS. It ends below the least speed, in pixels a millisecond. */
const GLIDE = { decayMs: 325, speedMin: 0.05 };

interface Finger {
  clientX: number;
  clientY: number;
  time: number;
}

export class TouchScroller {
  /** Where the finger has been within the window, and before that. The newest is last. */
  private trail: Finger[] = [];
  /** Movement that is less than a row, and waits for more. */
  private remainder = 0;
  private frame: number | undefined;

  constructor(
    private readonly xterm: Terminal,
    parent: HTMLElement,
    private readonly scrollBox: ScrollBox,
  ) {
    let stoppedGlide = false;
    parent.addEventListener('touchstart', (event) => {
      stoppedGlide = this.frame !== undefined;
      this.stop();
      this.trail = [];
      this.remainder = 0;
      this.follow(event);
    });
    parent.addEventListener('touchmove', (event) => this.follow(event));
    parent.addEventListener('touchend', (event) => {
      // A tap that stops a glide is not a click.
      if (stoppedGlide && event.cancelable) event.preventDefault();
      if (event.touches.length === 0) this.release(event.timeStamp);
    });
    for (const type of ['keydown', 'input', 'click']) addEventListener(type, () => this.stop(), { capture: true });
  }

  stop(): void {
    if (this.frame !== undefined) cancelAnimationFrame(this.frame);
    this.frame = undefined;
  }

  private follow({ touches: [touch, another], timeStamp: time }: TouchEvent): void {
    const last = this.trail.at(-1);
    if (!touch || another) {
      this.trail = [];
      return;
    }
    const finger = { clientX: touch.clientX, clientY: touch.clientY, time };
    const recent = this.trail.filter((each) => each === last || time - each.time < SPEED_WINDOW_MS);
    this.trail = [...recent, finger];
    if (last) this.move(last.clientX - finger.clientX, last.clientY - finger.clientY, finger);
  }

  private release(time: number): void {
    const [first, last] = [this.trail[0], this.trail.at(-1)];
    if (!first || !last || first.time === last.time || time - last.time > SPEED_WINDOW_MS) return;
    const elapsed = last.time - first.time;
    const [right, down] = [(first.clientX - last.clientX) / elapsed, (first.clientY - last.clientY) / elapsed];
    this.glide(right, down, { ...last, time: performance.now() });
  }

  /** The speeds are in pixels a millisecond. */
  private glide(right: number, down: number, from: Finger): void {
    this.frame = undefined;
    if (Math.hypot(right, down) < GLIDE.speedMin) return;
    this.frame = requestAnimationFrame(() => {
      const time = performance.now();
      const kept = Math.exp((from.time - time) / GLIDE.decayMs);
      const travel = GLIDE.decayMs * (1 - kept);
      this.move(right * travel, down * travel, from);
      this.glide(right * kept, down * kept, { ...from, time });
    });
  }

  private move(right: number, down: number, finger: Finger): void {
    const { scrollBox } = this;
    const { height } = scrollBox.cell;
    const panned = scrollBox.scrollsBy(down) ? down : 0;
    scrollBox.scrollBy(right, panned);
    this.remainder += down - panned;
    const lines = Math.trunc(this.remainder / height);
    this.remainder -= lines * height;
    if (lines !== 0) this.scroll(lines, finger);
  }

  /** Scrolls the scrollback. A full-screen program gets wheel events instead, as arrows or mouse reports. */
  private scroll(lines: number, { clientX, clientY }: Finger): void {
    const { xterm } = this;
    if (xterm.buffer.active.type === 'normal' && xterm.modes.mouseTrackingMode === 'none') {
      xterm.scrollLines(lines);
      return;
    }
    const wheel = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let line = 0; line < Math.abs(lines); line++) xterm.element?.dispatchEvent(new WheelEvent('wheel', wheel));
  }
}
