// All that the client shows: its tiles, which one has the focus, their layout, and the overlays on them.

import { type Size, sameSize } from '../../protocol/fields';
import { leavesOf } from '../../protocol/split-tree';
import type { WantedView } from '../core/viewer';
import type { Keymap } from '../keymap';
import { type LinkProblem, linkProblemOf } from './describe';
import { type Arrangement, focusedSplit, type Layout } from './layout';
import { Notices } from './notices';
import { bars, type Overlay } from './overlays/overlay';
import { statusOverlay } from './overlays/status';
import { SwitchLabel } from './overlays/switch-label';
import type { Rect } from './rect';
import { noticeBar } from './styles';
import type { Tile } from './tile';

export class UiState {
  readonly tiles: Tile[] = [];
  readonly notices = new Notices();
  readonly switchLabel = new SwitchLabel();
  layout: Layout = focusedSplit;
  focused: Tile | undefined;
  /** The tile that had the focus before. */
  previous: Tile | undefined;
  /** The overlays that the user has opened. The others follow from the state of the notices and the links. */
  private opened: Overlay[] = [];
  private focusChanges = 0;

  constructor(
    public size: Size,
    readonly keymap: Keymap<'terminal'>,
    /** The programs that get bare keys themselves. */
    private readonly bareKeysExcept: readonly string[] = [],
  ) {}

  /** Every tile has a place, and keeps it when its session ends. */
  get onWall(): boolean {
    return this.layout !== focusedSplit;
  }

  get focusedIndex(): number {
    return this.focused ? this.tiles.indexOf(this.focused) : 0;
  }

  add(tile: Tile, at = this.tiles.length): void {
    this.tiles.splice(at, 0, tile);
    if (!this.focused) this.focus(tile);
  }

  focus(tile: Tile | undefined): void {
    if (!tile || tile === this.focused) return;
    this.previous = this.focused;
    this.focused = tile;
    tile.bell = false;
    tile.focusRank = ++this.focusChanges;
    if (!tile.zoomed) this.unzoom(tile);
  }

  /** The tiles of this one's split, or itself alone. The last to have had the focus comes first. */
  splitTiles(tile: Tile, split = tile.split): Tile[] {
    const ids = split ? leavesOf(split) : [];
    const others = this.tiles.filter((each) => each !== tile && each.host === tile.host && ids.includes(each.id));
    return [tile, ...others].sort((a, b) => b.focusRank - a.focusRank);
  }

  /** Has all of this tile's split shown. */
  unzoom(tile: Tile): void {
    for (const each of this.splitTiles(tile)) each.zoomed = false;
  }

  /** The focus stays in its split, or goes back to where it came from, or else to a neighbour. */
  remove(tile: Tile): void {
    const index = this.tiles.indexOf(tile);
    if (index < 0) return;
    const split = tile.split ?? tile.heardSplit;
    const inSplit = this.onWall ? undefined : this.splitTiles(tile, split).find((each) => each !== tile);
    this.tiles.splice(index, 1);
    this.close((overlay) => overlay.tile === tile);
    if (this.previous === tile) this.previous = undefined;
    if (this.focused !== tile) return;
    this.focused = undefined;
    this.focus(inSplit ?? this.previous ?? this.tiles[index] ?? this.tiles.at(-1));
    this.previous = undefined;
  }

  arrange(): Arrangement {
    return this.layout(this.tiles, this.focusedIndex, this.size);
  }

  /** Where each tile that is in sight has its body. */
  places(): Map<Tile, Rect> {
    return new Map(this.arrange().slots.map(({ index, body }) => [this.tiles[index] as Tile, body]));
  }

  /** The tile that has the whole terminal, if the layout gives it to one. Only such a tile can be passed through. */
  get fullScreenTile(): Tile | undefined {
    return [...this.places()].find(([, body]) => sameSize(body, this.size))?.[0];
  }

  open(overlay: Overlay): void {
    this.opened.push(overlay);
  }

  /** Returns those that it closed. */
  close(chosen: (overlay: Overlay) => boolean | undefined): Overlay[] {
    const closed = this.opened.filter(chosen);
    this.opened = this.opened.filter((overlay) => !closed.includes(overlay));
    for (const overlay of closed) overlay.closed?.();
    return closed;
  }

  /** The overlay that is drawn in place of all the tiles, such as the picker. */
  get cover(): Overlay | undefined {
    return this.opened.findLast(({ tile, picture }) => !tile && picture);
  }

  /** Whether something else is drawn in place of this tile's session. */
  hides(tile: Tile): boolean {
    return (this.cover ?? this.replacing(tile)) !== undefined;
  }

  /** The overlay that is drawn in place of this tile's session, such as copy mode. */
  replacing(tile: Tile): Overlay | undefined {
    return this.opened.findLast((overlay) => overlay.tile === tile && overlay.picture);
  }

  /** The overlays in sight, from the bottom of the stack to its top. */
  overlays(now: number): Overlay[] {
    const notices = this.notices.showing(now).map((text) => `mux: ${text}`);
    const label = this.cover ? undefined : this.switchLabel.showing(now);
    return [
      ...[...this.places().keys()].flatMap((tile) => [
        ...this.opened.filter((overlay) => overlay.tile === tile),
        ...[this.statusOf(tile, now) ?? []].flat(),
      ]),
      ...(label ? [{ label }] : []),
      ...(notices.length > 0 ? [{ panel: (width: number) => bars(notices, width, noticeBar) }] : []),
      ...this.opened.filter((overlay) => !overlay.tile),
    ];
  }

  /** Undefined where keys go to the focused session. */
  keyTarget(now: number): Overlay | undefined {
    // Every key asks, and nearly always there is nothing that could take it.
    if (this.opened.length === 0 && !this.focused?.host.question) return undefined;
    return this.overlays(now).findLast(({ press, tile = this.focused }) => press && tile === this.focused);
  }

  /** Whether a bare key is of more use to what has the keys: a line that is being typed, or a program that is excepted. */
  passesBareKeys(now: number): boolean {
    const overlay = this.keyTarget(now);
    return overlay ? overlay.takesText === true : this.bareKeysExcept.includes(this.focused?.program ?? '');
  }

  /** What to ask of the daemon for each tile. A session is painted for as long as anything lies over it. */
  views(now: number): Map<Tile, WantedView> {
    const { fullScreenTile, size } = this;
    const places = this.places();
    const viewOf = (tile: Tile): WantedView => {
      const place = places.get(tile);
      const focused = tile === this.focused && !this.cover;
      const echoes = tile === this.focused && tile.predicts;
      if (!place) return { ...(tile.attachment?.view ?? size), kind: 'none', focused: false, echoes: false };
      if (tile !== fullScreenTile) {
        // The wall only looks at a session, unless this client has already given it another size.
        const sizing = this.onWall ? (tile.hasSized ? 'fallback' : 'typed') : 'always';
        const { cols, rows } = place;
        return { kind: 'tile', cols, rows, focused, echoes, sizing, links: true, program: true };
      }
      // The first snapshot comes before any panel, so that history reaches the scrollback without delay.
      // A link's status is left out, since it is gone by the time that the daemon could paint anything.
      const hasText = this.notices.showing(now).length > 0 || this.switchLabel.showing(now);
      const panels = hasText || tile.host.question || this.opened.some((each) => !each.tile);
      const painted = this.hides(tile) || (tile.hasContent && panels);
      return {
        kind: painted ? 'screen' : 'stream',
        ...size,
        focused,
        echoes,
        links: true,
        program: this.bareKeysExcept.length > 0,
      };
    };
    return new Map(this.tiles.map((tile) => [tile, viewOf(tile)]));
  }

  /** The reconnect notice is up and no other host can be reached, so the prefix gives up if no key follows it. */
  prefixGivesUp(now: number): boolean {
    const state = this.onWall ? undefined : this.focused?.host.client.state;
    if (state?.kind !== 'reconnecting' || !linkProblemOf(state, now)) return false;
    return !this.tiles.some(({ host }) => host.live);
  }

  /** Off the wall, all tiles in sight share one link, and so one status. */
  private statusOf(tile: Tile, now: number): Overlay | undefined {
    const { keymap } = this;
    if (this.onWall) {
      const status = statusOverlay(tile, keymap, now);
      return status && { ...status, tile };
    }
    if (tile !== this.focused) return undefined;
    const headline = ({ summary }: LinkProblem) => {
      const wayOut = this.prefixGivesUp(now)
        ? `${keymap.prefixLabel} gives up`
        : `${keymap.describe('detach')} detaches`;
      return `mux: ${summary} (${tile.host.label}); ${wayOut}`;
    };
    return tile.ending ? undefined : statusOverlay(tile, keymap, now, headline);
  }
}
