// Decides when to show which session the client has turned to, since full screen has no title.
import type { Tile } from '../tile';

/** Keys that come right behind the chord dismiss it before it shows, and their echo is passed through. */
const DELAY_MS = 50;
const SHOW_MS = 1500;

export class SwitchLabel {
  private last: Tile | undefined;
  /** `from` is Infinity until the session has been drawn. */
  private pending: { tile: Tile; from: number } | undefined;

  /** Call it whenever the focused tile, its content, or whether it has the whole terminal may have changed. */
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

  /** A key was pressed. Returns whether that dismissed it. */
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
