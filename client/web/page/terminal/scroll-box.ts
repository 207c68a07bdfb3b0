// The scrolling box around the terminal. The terminal is larger than the box while a session has another client's size,
// or while a bar takes some of the room, since a bar must not resize the session.
import type { Terminal } from '@xterm/xterm';
import type { Point } from '../../../../protocol/fields';
import { find } from '../dom';

/** The cells to keep visible around the cursor or a search match. */
const MARGIN = { cols: 4, rows: 0.25 };

export class ScrollBox {
  private readonly element = find('#scroll-box');
  /** The cursor was in view, so the box follows it. */
  private follows = true;
  /** A mouse button is down, so the text must stay under the pointer. */
  private pressed = false;

  constructor(private readonly xterm: Terminal) {
    const { element } = this;
    const follow = () => {
      const { viewportY, baseY } = xterm.buffer.active;
      if (this.follows && !this.pressed && viewportY === baseY) this.revealCursor();
    };
    const notePress = ({ buttons }: PointerEvent) => {
      this.pressed = buttons !== 0;
    };
    element.addEventListener('pointerdown', notePress);
    for (const type of ['pointerup', 'pointercancel'] as const) addEventListener(type, notePress);
    new ResizeObserver(follow).observe(element);
    xterm.onCursorMove(follow);
    xterm.onResize(follow);
    const onWheel = (event: WheelEvent) => {
      if (!this.scrollsBy(event.deltaY) && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      // Keep the event from xterm, so that the browser scrolls the box.
      event.stopPropagation();
      this.follows = false;
    };
    element.addEventListener('wheel', onWheel, { capture: true, passive: true });
  }

  get cell(): { width: number; height: number } {
    const { clientWidth, clientHeight } = find('.xterm-screen', this.element);
    return { width: clientWidth / this.xterm.cols, height: clientHeight / this.xterm.rows };
  }

  /** Whether the box scrolls in this direction, and not xterm. Above the box's top, xterm's scrollback takes over. */
  scrollsBy(down: number): boolean {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const { viewportY, baseY } = this.xterm.buffer.active;
    return down < 0 ? scrollTop >= 1 : down > 0 && viewportY === baseY && scrollTop + clientHeight < scrollHeight - 1;
  }

  scrollBy(left: number, top: number): void {
    const { element } = this;
    const before = element.scrollLeft + element.scrollTop;
    element.scrollBy(left, top);
    this.follows &&= element.scrollLeft + element.scrollTop === before;
  }

  /** Scrolls to the cursor, and follows it from now on. */
  readonly revealCursor = (): void => {
    const { cursorX, cursorY } = this.xterm.buffer.active;
    this.reveal({ x: cursorX, y: cursorY });
    this.follows = true;
  };

  /** Scrolls as little as it takes. The cell is counted from the top of the terminal's viewport. */
  reveal({ x, y }: Point): void {
    const { element } = this;
    this.follows = false;
    if (element.scrollWidth <= element.clientWidth && element.scrollHeight <= element.clientHeight) return;
    const { width, height } = this.cell;
    const box = element.getBoundingClientRect();
    const { left, top } = find('.xterm-screen', element).getBoundingClientRect();
    const overshoot = (start: number, end: number, low: number, high: number) =>
      Math.min(start - low, 0) || Math.max(end - high, 0);
    element.scrollBy(
      overshoot(left + (x - MARGIN.cols) * width, left + (x + 1 + MARGIN.cols) * width, box.left, box.right),
      overshoot(top + (y - MARGIN.rows) * height, top + (y + 1 + MARGIN.rows) * height, box.top, box.bottom),
    );
  }
}
