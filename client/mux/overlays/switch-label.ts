// Decides when to show the name of the session that the client has switched to, since full screen has no title row.
import type { Tile } from '../tile';

/** Typing within this time of the chord cancels the label, so that the echo is passed through and not painted. */
const DELAY_MS = 50;
const SHOW_MS = 1500;

export class SwitchLabel {
  private last: Tile | undefined;
  /** `from` is Infinity until the session has been drawn. */
  private pending: { tile: Tile; from: number } | undefined;

  /** Call this whenever the focused tile, its content or `fullScreen` may have changed. */
  follow(tile: Tile | undefined, fullScreen: boolean, now: number): void {
    if (this.pending?.tile !== tile || !fullScreen) this.pending = undefined;
    if (!tile) return;
    if (this.last && tile !== this.last && fullScreen) this.show(tile);
    this.last = tile;
    if (this.pending?.from === Infinity && (tile.hasContent || !tile.host.live)) this.pending.from = now + DELAY_MS;
  }

  show(tile: Tile): void {
    this.pending = { tile, from: Infinity };
  }

  showing(now: number): string | undefined {
    const { tile, from = Infinity } = this.pending ?? {};
    return now >= from && now < from + SHOW_MS ? tile?.label : undefined;
  }

  /** Called at each keystroke. Returns whether the label was showing. */
  dismiss(now: number): boolean {
    const shown = this.showing(now) !== undefined;
    this.pending = undefined;
    return shown;
  }

  /** When `showing` next changes by itself, or Infinity. */
  nextChange(now: number): number {
    const { from = Infinity } = this.pending ?? {};
    return [from, from + SHOW_MS].find((at) => at > now) ?? Infinity;
  }
}
