// All that the client shows: its tiles, which one has the focus, and what lies over them.
import type { Size } from '../../protocol/fields';
import type { WantedView } from '../core/attachment';
import type { LineEditor } from './line-editor';
import { linkProblemOf } from './link-status';
import { Notices } from './notices';
import type { Tile } from './tile';
import { type Layout, layOut, type Rect } from './wall/layout';

export class UiState {
  readonly tiles: Tile[] = [];
  readonly notices = new Notices();
  focused: Tile | undefined;
  /** Otherwise the focused tile fills the screen. */
  wall = false;
  help = false;
  /** A line that the user is typing for a chord. */
  prompt: LineEditor | undefined;
  private previous: Tile | undefined;

  constructor(
    public size: Size,
    readonly prefix: number,
  ) {}

  get focusedIndex(): number {
    return this.focused ? this.tiles.indexOf(this.focused) : 0;
  }

  add(tile: Tile, at = this.tiles.length): void {
    this.tiles.splice(at, 0, tile);
    this.focused ??= tile;
  }

  focus(tile: Tile | undefined): void {
    if (!tile || tile === this.focused) return;
    this.previous = this.focused;
    this.focused = tile;
    tile.bell = false;
  }

  /** The focus goes back to where it came from, or else to a neighbour. */
  remove(tile: Tile): void {
    const index = this.tiles.indexOf(tile);
    if (index < 0) return;
    this.tiles.splice(index, 1);
    if (this.previous === tile) this.previous = undefined;
    if (this.focused !== tile) return;
    this.focused = undefined;
    this.focus(this.previous ?? this.tiles[index] ?? this.tiles.at(-1));
  }

  layout(): Layout {
    return layOut(this.tiles.length, this.focusedIndex, this.size);
  }

  /** Where each tile that is in sight has its body. */
  places(): Map<Tile, Rect> {
    if (!this.wall) return new Map(this.focused && [[this.focused, { x: 0, y: 0, ...this.size }]]);
    return new Map(this.layout().slots.map(({ index, body }) => [this.tiles[index] as Tile, body]));
  }

  /** What to ask of the daemon for each tile. A session is painted for as long as anything lies over it. */
  views(now: number): Map<Tile, WantedView> {
    const places = this.places();
    const covered = this.help || this.prompt || this.notices.showing(now).length > 0;
    const viewOf = (tile: Tile): WantedView => {
      const place = places.get(tile);
      if (!place) return { ...(tile.attachment?.view ?? this.size), kind: 'none' };
      if (this.wall) return { kind: 'tile', cols: place.cols, rows: place.rows };
      // The first snapshot comes before any cover, so that history reaches the scrollback without delay.
      const painted = tile.copy || (tile.shown && (covered || tile.host.question));
      return { kind: painted ? 'screen' : 'stream', ...this.size };
    };
    return new Map(this.tiles.map((tile) => [tile, viewOf(tile)]));
  }

  /** The reconnect notice is up and there is nowhere else to go, so the prefix alone gives up. */
  stranded(now: number): boolean {
    const state = this.focused?.host.client.state;
    if (this.wall || state?.kind !== 'reconnecting' || !linkProblemOf(state, now)) return false;
    return !this.tiles.some(({ host }) => host.live);
  }
}
