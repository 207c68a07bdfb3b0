// All that the client shows: its tiles, which one has the focus, their layout, and the overlays on them.

import { type Rect, type Size, sameSize } from '../../protocol/fields';
import { stripControls } from '../../protocol/text';
import { describeEnd, describeExit } from '../core/attachment/attachment';
import type { WantedView } from '../core/attachment/viewer';
import { type LinkProblem, linkProblemOf } from '../core/describe';
import { ConsentQueue } from '../core/laptop/consent';
import type { Binding, Keymap } from '../keymap';
import { type Arrangement, focusedSplit, type Layout, popupBody } from './layout';
import { Notices } from './notices';
import { bars, type Overlay } from './overlays/overlay';
import { endingOverlay, statusOverlay } from './overlays/status';
import { SwitchLabel } from './overlays/switch-label';
import { focusBar, noticeBar } from './styles';
import type { Tile } from './tile';

export class UiState {
  readonly tiles: Tile[] = [];
  readonly notices = new Notices();
  readonly consent = new ConsentQueue();
  /** The function that cancels each running upload and download, oldest first. */
  readonly transfers = new Set<() => void>();
  readonly switchLabel = new SwitchLabel();
  layout: Layout = focusedSplit;
  focused: Tile | undefined;
  /** The tile that had the focus before. */
  previous: Tile | undefined;
  /** The overlays that the user has opened. `overlays` derives the others from the state of notices and links. */
  private opened: Overlay[] = [];
  private focusChanges = 0;

  constructor(
    public size: Size,
    readonly keymap: Keymap<'terminal'>,
    private readonly wantsStatusLine = false,
  ) {}

  /** On the wall every tile keeps its place when its session ends. Elsewhere only the focused tile may stay. */
  get onWall(): boolean {
    return this.layout !== focusedSplit;
  }

  /** The wall has a status line of its own. */
  get hasStatusLine(): boolean {
    return this.wantsStatusLine && !this.onWall && this.size.rows > 1;
  }

  /** The part of the terminal that tiles share. */
  get area(): Size {
    return this.hasStatusLine ? { cols: this.size.cols, rows: this.size.rows - 1 } : this.size;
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
    const left = this.focused && this.under(this.focused);
    if (left !== this.under(tile)) this.previous = left;
    this.focused = tile;
    tile.focusRank = ++this.focusChanges;
    if (!tile.zoomed && !tile.isPopup) this.unzoom(tile);
  }

  /** Moves the focus to a tile that takes the focused tile's place, so that "last" still leads where it did. */
  refocus(tile: Tile): void {
    const { previous } = this;
    this.focus(tile);
    this.previous = previous === tile ? undefined : previous;
  }

  /** This tile and the others of its workspace. The most recently focused comes first. */
  workspaceTiles(tile: Tile): Tile[] {
    const { host, place } = tile;
    const isBeside = (each: Tile) => each.host === host && place && each.place?.workspace.id === place.workspace.id;
    return this.tiles.filter((each) => each === tile || isBeside(each)).sort((a, b) => b.focusRank - a.focusRank);
  }

  /** The same for its window, popups included. */
  windowTiles(tile: Tile): Tile[] {
    return this.workspaceTiles(tile).filter(({ place }) => place?.window.id === tile.place?.window.id);
  }

  /** For a popup, the tile that it was opened over. For any other tile, that tile itself. */
  under(tile: Tile): Tile {
    return (tile.isPopup && !this.onWall && this.windowTiles(tile).find(({ isPopup }) => !isPopup)) || tile;
  }

  /** Brings the tiles of each workspace together, and keeps the order as it is otherwise. */
  groupTiles(): void {
    const groups = new Map<string | Tile, Tile[]>();
    for (const tile of this.tiles) {
      const key = tile.place
        ? `${this.tiles.findIndex(({ host }) => host === tile.host)} ${tile.place.workspace.id}`
        : tile;
      groups.set(key, [...(groups.get(key) ?? []), tile]);
    }
    this.tiles.splice(0, Infinity, ...[...groups.values()].flat());
  }

  unzoom(tile: Tile): void {
    for (const each of this.windowTiles(tile)) each.zoomed = false;
  }

  /**
   * The tile that gets the focus when this one is removed: the previous one, or else a neighbour. Off the wall,
   * tiles of the same window come first, then those of the same workspace, and then those of the same host.
   */
  successorOf(tile: Tile): Tile | undefined {
    const index = this.tiles.indexOf(tile);
    const related = this.onWall ? [] : [...this.windowTiles(tile), ...this.workspaceTiles(tile)];
    const near = [...related, this.previous ?? [], this.tiles.slice(index), this.tiles.slice(0, index).reverse()];
    const others = near.flat().filter((each) => each !== tile);
    return (!this.onWall && others.find(({ host }) => host === tile.host)) || others[0];
  }

  /** Whether Enter starts a new shell in place of this tile's ended session. The last tile off the wall exits instead. */
  mayRestart(tile: Tile): boolean {
    return this.onWall
      ? tile.restorable
      : this.tiles.length > 1 && (tile.restorable || (tile.lostWithDaemon && !tile.readOnly));
  }

  remove(tile: Tile): void {
    const index = this.tiles.indexOf(tile);
    if (index < 0) return;
    const successor = this.successorOf(tile);
    this.tiles.splice(index, 1);
    this.close((overlay) => overlay.tile === tile);
    if (this.previous === tile) this.previous = undefined;
    if (this.focused !== tile) return;
    const previous = tile.isPopup ? this.previous : undefined;
    this.focused = undefined;
    this.focus(successor);
    this.previous = previous;
  }

  arrange(): Arrangement {
    const { tiles, focused, area } = this;
    const under = focused && this.under(focused);
    const arrangement = this.layout(tiles, under ? tiles.indexOf(under) : 0, area);
    return under === focused
      ? arrangement
      : { ...arrangement, popup: { index: this.focusedIndex, body: popupBody(area) } };
  }

  /** The body of each visible tile. A popup comes last. */
  places(): Map<Tile, Rect> {
    const { slots, popup } = this.arrange();
    return new Map([...slots, ...(popup ? [popup] : [])].map(({ index, body }) => [this.tiles[index] as Tile, body]));
  }

  /** The tile that has the whole terminal, if the layout gives it to one. Only such a tile can be passed through. */
  get fullScreenTile(): Tile | undefined {
    const { slots, popup } = this.arrange();
    const slot = popup ? undefined : slots.find(({ body }) => sameSize(body, this.size));
    return slot && this.tiles[slot.index];
  }

  open(overlay: Overlay): void {
    this.opened.push(overlay);
  }

  /** Returns the overlays that were closed. */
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
      ...this.consentOverlays(),
      ...this.opened.filter((overlay) => !overlay.tile),
    ];
  }

  /** The overlay that gets keystrokes, or undefined if the focused session does. */
  keyTarget(now: number): Overlay | undefined {
    // Fast path: this runs for every keystroke, and usually no overlay is open.
    if (this.opened.length === 0 && !this.focused?.host.question) return undefined;
    return this.overlays(now).findLast(({ press, tile = this.focused }) => press && tile === this.focused);
  }

  /** Whether a binding without a prefix is passed on as typed: to a line being edited, or to an excepted program. */
  passesBareKey({ except = [] }: Binding<'terminal'>, now: number): boolean {
    const overlay = this.keyTarget(now);
    return overlay ? overlay.takesText === true : except.some((name) => this.focused?.runs(name));
  }

  /** The view to request from the daemon for each tile. A session is painted for as long as an overlay covers it. */
  views(now: number): Map<Tile, WantedView> {
    const { fullScreenTile, size } = this;
    const places = this.places();
    const viewOf = (tile: Tile): WantedView => {
      const place = places.get(tile);
      const focused = tile === this.focused && !this.cover;
      const echoes = tile === this.focused && tile.predicts;
      if (!place) return { ...(tile.attachment?.view ?? size), kind: 'none', focused: false, echoes: false };
      if (tile !== fullScreenTile) {
        // Showing a tile on the wall does not resize its session, unless this client has already sized that session.
        const sizing = this.onWall ? (tile.hasSized ? 'fallback' : 'typed') : 'always';
        const { cols, rows } = place;
        return { kind: 'tile', cols, rows, focused, echoes, sizing, links: true, program: true };
      }
      // Panels wait for the first snapshot, so that history reaches the scrollback without delay. A link's status does
      // not count as a panel, because it is gone by the time that the daemon could paint anything.
      const hasText = this.notices.showing(now).length > 0 || this.switchLabel.showing(now) || this.consent.showing;
      const panels = hasText || tile.host.question || this.opened.some((each) => !each.tile);
      const painted = this.hides(tile) || (tile.hasContent && panels);
      return {
        kind: painted ? 'screen' : 'stream',
        ...size,
        focused,
        echoes,
        links: true,
        program: this.keymap.hasExceptions,
      };
    };
    return new Map(this.tiles.map((tile) => [tile, viewOf(tile)]));
  }

  /** Whether the prefix alone quits mux. It does while the reconnect notice shows and no other host is reachable. */
  prefixGivesUp(now: number): boolean {
    const state = this.onWall ? undefined : this.focused?.host.client.state;
    if (state?.kind !== 'reconnecting' || !linkProblemOf(state, now)) return false;
    return !this.tiles.some(({ host }) => host.live);
  }

  /** How this tile's session has ended, and what the user can do next. On the wall, the tile's title names the session. */
  describeEnding(tile: Tile): string[] {
    const { ending, label } = tile;
    if (!ending) return [];
    const subject = this.onWall ? '' : `${label} `;
    const how = ending.kept ? describeEnd(ending.kept) : 'status' in ending && describeExit(ending.status);
    const what = how ? subject + how : 'failure' in ending ? stripControls(ending.failure.message) : '';
    if (!this.onWall && this.tiles.length === 1) return [what, 'mux exits when you stop typing'];
    if (!this.onWall && tile.isPopup) return [what, 'it closes when you stop typing'];
    const dismiss = `${this.keymap.describe(this.keymap.keyFor('dismiss-tile') ? 'dismiss-tile' : 'kill')} dismisses this tile`;
    return [what, ...(this.mayRestart(tile) ? ['Enter restarts it'] : []), dismiss];
  }

  private consentOverlays(): Overlay[] {
    const { consent, keymap } = this;
    if (!consent.showing) return [];
    const { text, effect, behind } = consent.showing;
    const keys = `${keymap.describe('accept')} ${effect}, ${keymap.describe('decline')} dismisses`;
    const line = `mux: ${text}; ${keys}${behind > 0 ? ` (${behind} more)` : ''}`;
    return [{ panel: (width) => bars([line], width, focusBar) }];
  }

  /** Off the wall, all tiles in sight share one link, and so one status. */
  private statusOf(tile: Tile, now: number): Overlay | undefined {
    const { keymap } = this;
    if (this.onWall || tile.ending) {
      const status = tile.ending ? endingOverlay(this.describeEnding(tile)) : statusOverlay(tile, now);
      return status && { ...status, tile };
    }
    if (tile !== this.focused) return undefined;
    const headline = ({ summary }: LinkProblem) => {
      const wayOut = this.prefixGivesUp(now)
        ? `${keymap.prefixLabel} gives up`
        : `${keymap.describe('detach')} detaches`;
      return `mux: ${summary} (${tile.host.label}); ${wayOut}`;
    };
    return statusOverlay(tile, now, headline);
  }
}
