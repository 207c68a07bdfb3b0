// Counts the clicks of the left button, to tell a double-click and a triple-click from single ones.
import type { Point } from '../../../protocol/fields';
import type { SelectionUnit } from '../overlays/overlay';

/** The longest pause between the clicks of a double-click. Desktops allow 400 or 500 ms by default. */
export const MULTI_CLICK_MS = 500;

const UNITS: SelectionUnit[] = ['cell', 'word', 'line'];

export class ClickCounter {
  private last: (Point & { at: number; count: number }) | undefined;

  /** What a press here selects. The hand may slip by one column between clicks. A fourth click starts over. */
  press({ x, y }: Point, now: number): SelectionUnit {
    const { last } = this;
    const repeats = last && now - last.at <= MULTI_CLICK_MS && last.y === y && Math.abs(last.x - x) <= 1;
    const count = repeats ? (last.count + 1) % UNITS.length : 0;
    this.last = { x, y, at: now, count };
    return UNITS[count] as SelectionUnit;
  }

  /** The next press is a single click, as it is after a drag or a keystroke. */
  reset(): void {
    this.last = undefined;
  }
}
