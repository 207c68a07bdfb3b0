// The actions that make and change splits.
import { usageFailure } from '../../../protocol/failure';
import { borderMove, type Direction, fits } from '../../../protocol/workspace/split-geometry';
import { type LayoutName, laidOut, layoutsAfter } from '../../../protocol/workspace/split-layouts';
import {
  type Axis,
  leaf,
  leavesOf,
  SPLIT_TILES_MAX,
  type SplitTree,
  withSplit,
} from '../../../protocol/workspace/split-tree';
import { answered, type CommandContext } from '../command-context';
import { focusedSplit } from '../layout';
import type { Tile } from '../tile';

/** Cells for one press of a key. A cell is about twice as high as it is wide. */
const RESIZE_CELLS = { Left: 4, Right: 4, Up: 2, Down: 2 };

/** From the wall, it goes to the tile's split. */
function show({ ui, tiles }: CommandContext, tile: Tile): void {
  tiles.setLayout(focusedSplit);
  ui.unzoom(tile);
}

function splitToChange(context: CommandContext, tile: Tile): SplitTree {
  const { split, label } = tile;
  if (!split)
    throw usageFailure(`${label} is not in a split`, `${context.ui.keymap.describe('split-right')} makes one`);
  tile.refuseIfReadOnly('changes no split');
  show(context, tile);
  return split;
}

export async function split(context: CommandContext, tile: Tile, axis: Axis): Promise<void> {
  await answered(tile);
  const { host, session, label, ending } = tile;
  tile.refuseIfReadOnly('starts no session');
  if (tile.isPopup)
    throw usageFailure('a popup cannot be split', `${context.ui.keymap.describe('break-out')} makes it a window`);
  if (!session || ending) throw usageFailure(`${label} is not attached`, 'wait until it is');
  const tree = tile.split ?? leaf(tile.id);
  const elsewhere = `${context.ui.keymap.describe('create')} starts a new window`;
  if (leavesOf(tree).length >= SPLIT_TILES_MAX)
    throw usageFailure(`this split has ${SPLIT_TILES_MAX} tiles`, elsewhere);
  if (!fits(withSplit(tree, tile.id, axis, ''), context.ui.area)) {
    throw usageFailure('there is no room for another tile', elsewhere);
  }
  show(context, tile);
  const placement = { kind: 'split', session: tile.id, axis } as const;
  host.workspaces.change({ ...placement, added: context.tiles.addSibling(tile, { placement }).id });
}

export function resize(context: CommandContext, tile: Tile, direction: Direction): void {
  const tree = splitToChange(context, tile);
  const size = context.ui.area;
  if (!fits(tree, size)) throw usageFailure('the terminal is too small to show this split', 'make it larger');
  const { border, position } = borderMove(tree, size, tile.id, direction, RESIZE_CELLS[direction]);
  tile.host.workspaces.change({ kind: 'moveBorder', session: border.tile, axis: border.axis, position, size });
}

/** The focus goes with the session. */
export function swap(context: CommandContext, tile: Tile, by: 1 | -1): void {
  const tree = splitToChange(context, tile);
  const ids = leavesOf(tree);
  const pair = [tile.id, ids.at((ids.indexOf(tile.id) + by) % ids.length)];
  const [earlier = '', later = ''] = ids.filter((id) => pair.includes(id));
  tile.host.workspaces.change({ kind: 'swap', session: later, other: earlier });
}

/** Without a name, takes the next layout that fits the terminal. */
export function layOut(context: CommandContext, tile: Tile, name?: LayoutName): void {
  const tree = splitToChange(context, tile);
  const layout = (name ? [name] : layoutsAfter(tree)).find((each) => fits(laidOut(tree, each), context.ui.area));
  if (!layout) throw usageFailure('the terminal is too small for another layout', 'make it larger');
  tile.host.workspaces.change({ kind: 'layout', session: tile.id, layout });
}

export function toggleSynchronized(context: CommandContext, tile: Tile): void {
  splitToChange(context, tile);
  const { synchronized } = tile.host.workspaces;
  const id = tile.place?.window.id ?? 0;
  if (!synchronized.delete(id)) synchronized.add(id);
}

export async function breakOut(context: CommandContext, tile: Tile): Promise<void> {
  await answered(tile);
  if (tile.isPopup) tile.refuseIfReadOnly('changes no window');
  else splitToChange(context, tile);
  if (!tile.session) throw usageFailure(`${tile.label} is not attached`, 'wait until it is');
  tile.host.workspaces.change({ kind: 'breakOut', session: tile.id });
  context.ui.switchLabel.show(tile);
}

/** A split would bring the tile back, so it first leaves that. */
export async function dismiss(context: CommandContext, tile: Tile): Promise<void> {
  if (!context.ui.onWall && !tile.readOnly) await answered(tile);
  const { ui, tiles } = context;
  const [neighbour] = ui.windowTiles(tile).filter((each) => each !== tile);
  if (neighbour && !ui.onWall) {
    if (tile.readOnly || !tile.session || tile.ending) tile.host.workspaces.leaveOut(tile.id);
    else tile.host.workspaces.change({ kind: 'breakOut', session: tile.id });
    ui.focus(neighbour);
  }
  tiles.dismiss(tile);
}

export function zoom({ ui, tiles, notice }: CommandContext, tile: Tile): void {
  if (!tile.split && !ui.onWall) notice(`${tile.label} is not in a split, and has the whole terminal already`);
  tile.zoomed = tile.split !== undefined && (ui.onWall || !tile.zoomed);
  tiles.setLayout(focusedSplit);
}
