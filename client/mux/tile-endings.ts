// What happens in the client when a tile's session ends: whether the tile stays in view, and where the focus goes.
import { currentWindow, withOnly } from '../../protocol/workspace/workspace';
import { describeExit, type Ending, isGone } from '../core/attachment/attachment';
import { askToInstall } from './install-prompt';
import type { Tile } from './tile';
import type { TileList, TilesContext } from './tiles-context';

export class TileEndings {
  /** For a tile that was added to take the focus from an ended one, that ended tile. */
  private readonly succeeded = new WeakMap<Tile, Tile>();

  constructor(
    private readonly context: TilesContext,
    private readonly tiles: TileList,
  ) {}

  ended(tile: Tile, ending: Ending): void {
    const { ui, display } = this.context;
    if (!ui.tiles.includes(tile)) return;
    const inSplit = ui.places().has(tile) && ui.places().size > 1;
    tile.end(ending);
    ui.close((overlay) => overlay.tile === tile);
    // If the daemon has died, keep the wall file's line. The next wall finds out whether the session is on disk.
    if (isGone(ending) && !ending.kept && !tile.lostWithDaemon) this.tiles.forget(tile);
    if ('status' in ending && tile === ui.focused && !ui.onWall) this.addSuccessor(tile);
    const stale = tile.restored && !tile.session && isGone(ending) && !(ending.kept && ui.onWall);
    if (ui.onWall ? !stale || this.isTypedAt(tile) : this.holdsFocus(tile, ending)) {
      if (!ui.onWall) display.announceEnding(tile);
      this.afterRemoval(tile);
      this.offerInstall(tile, ending);
      return;
    }
    const unseen = stale || (isGone(ending) && (tile.isPopup || (this.succeeded.has(tile) && !tile.session)));
    const worthANotice = 'failure' in ending || (inSplit ? ending.status !== 0 : tile === ui.focused);
    const text = 'failure' in ending ? ending.failure.message : `${tile.label} ${describeExit(ending.status)}`;
    this.removeEnded(tile);
    if (worthANotice && !unseen && ui.tiles.length > 0 && !this.offerInstall(tile, ending)) this.context.notice(text);
  }

  /**
   * Off the wall, removes ended tiles that lack the focus. A popup and the last tile are removed once typing has paused,
   * and the last tile's removal makes the client exit. Returns the time of such a removal, or Infinity.
   */
  clear(now: number): number {
    const { ui } = this.context;
    const { focused, onWall } = ui;
    if (onWall) return Infinity;
    for (const tile of ui.tiles.filter((each) => each.ending && each !== focused)) this.tiles.remove(tile);
    if (!focused?.ending || (ui.tiles.length > 1 && !focused.isPopup)) return Infinity;
    if (now < focused.pausesAt) return focused.pausesAt;
    this.removeEnded(focused);
    return Infinity;
  }

  afterRemoval(tile: Tile): void {
    this.context.drained();
    const { tiles, onWall } = this.context.ui;
    const last = (!tile.session && this.succeeded.get(tile)) || tile;
    if (tiles.every(({ ending, restorable }) => onWall && ending && !restorable)) this.context.onNoTilesLeft(last);
    else this.context.update();
  }

  /** The client stays in a workspace while that has a window left, even one that the user has not yet turned to. */
  private addSuccessor(tile: Tile): void {
    const { ui, place } = this.context;
    const { host, readOnly, wantsOffer } = tile;
    if (ui.workspaceTiles(tile).some((each) => !each.ending)) return;
    const workspace = host.workspaces.all().find(({ id }) => id === tile.place?.workspace.id);
    const rest = workspace && withOnly(workspace, (id) => id !== tile.id && !place?.inside.includes(id));
    if (!rest) return;
    const id = currentWindow(rest).active;
    const successor = this.tiles.add(host, { id, name: host.workspaces.nameOf(id), readOnly });
    successor.wantsOffer = wantsOffer;
    this.succeeded.set(successor, tile);
  }

  /** Returns whether it has asked. The user must have named the host, and must not be typing. */
  private offerInstall(tile: Tile, ending: Ending): boolean {
    const { context, tiles } = this;
    const { host, request, restored, pausesAt } = tile;
    if (!('failure' in ending) || !request?.create || restored || Date.now() < pausesAt) return false;
    const tryAgain = () => context.ui.focus(tiles.add(context.hosts.reach(host.destination, { start: true }), request));
    const asked = context.hasOpened && askToInstall(context, host.resolved, ending.failure, tryAgain);
    if (asked) context.update();
    return asked;
  }

  private isTypedAt(tile: Tile): boolean {
    return tile === this.context.ui.focused && Date.now() < tile.pausesAt;
  }

  /**
   * Whether an ended tile keeps the focus, so that keystrokes that were meant for it reach neither another session nor
   * the shell that started this client. The focus never moves to another host by itself.
   */
  private holdsFocus(tile: Tile, ending: Ending): boolean {
    const { ui } = this.context;
    const successor = ui.successorOf(tile);
    const expected = 'status' in ending ? ending.expected : !tile.session && !this.isTypedAt(tile);
    if (!successor || (tile.isPopup && successor.host === tile.host)) return !expected && this.isTypedAt(tile);
    return tile === ui.focused && (!expected || successor.host !== tile.host);
  }

  private removeEnded(tile: Tile): void {
    if (tile === this.context.ui.focused) this.context.display.keepLastScreen(tile);
    this.tiles.remove(tile);
    this.afterRemoval(tile);
  }
}
