// The actions that make and change splits.
import { usageFailure } from '../../../protocol/failure';
import {
  type Axis,
  leaf,
  leavesOf,
  renamed,
  SPLIT_TILES_MAX,
  type SplitTree,
  withSplit,
} from '../../../protocol/split-tree';
import { missingFeature } from '../../core/compatibility';
import { answered, type CommandContext } from '../command-context';
import { focusedSplit } from '../layout';
import type { Direction } from '../rect';
import type { Tile } from '../tile';
import { fits, resized } from './geometry';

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
  if (!session || ending) throw usageFailure(`${label} is not attached`, 'wait until it is');
  const tooOld = host.client.daemon && missingFeature('splits', host.client.daemon, host.target);
  if (tooOld) throw tooOld;
  const tree = tile.split ?? leaf(tile.id);
  const elsewhere = `${context.ui.keymap.describe('create')} starts a session of its own`;
  if (leavesOf(tree).length >= SPLIT_TILES_MAX)
    throw usageFailure(`this split has ${SPLIT_TILES_MAX} tiles`, elsewhere);
  if (!fits(withSplit(tree, tile.id, axis, ''), context.ui.size)) {
    throw usageFailure('there is no room for another tile', elsewhere);
  }
  show(context, tile);
  host.splits.change(withSplit(tree, tile.id, axis, context.tiles.addSibling(tile).id));
}

export function resize(context: CommandContext, tile: Tile, direction: Direction): void {
  const tree = splitToChange(context, tile);
  const { size } = context.ui;
  if (!fits(tree, size)) throw usageFailure('the terminal is too small to show this split', 'make it larger');
  tile.host.splits.change(resized(tree, size, tile.id, direction, RESIZE_CELLS[direction]));
}

/** The focus goes with the session. */
export function swap(context: CommandContext, tile: Tile, by: 1 | -1): void {
  const tree = splitToChange(context, tile);
  const ids = leavesOf(tree);
  const other = ids.at((ids.indexOf(tile.id) + by) % ids.length) as string;
  tile.host.splits.change(
    renamed(
      tree,
      new Map([
        [tile.id, other],
        [other, tile.id],
      ]),
    ),
  );
}

export async function breakOut(context: CommandContext, tile: Tile): Promise<void> {
  await answered(tile);
  splitToChange(context, tile);
  if (!tile.session) throw usageFailure(`${tile.label} is not attached`, 'wait until it is');
  tile.host.splits.change(leaf(tile.id));
  context.ui.switchLabel.show(tile);
}

/** A split would bring the tile back, so it first leaves that. */
export async function dismiss(context: CommandContext, tile: Tile): Promise<void> {
  if (tile.split && !context.ui.onWall && !tile.readOnly) await answered(tile);
  const { ui, tiles } = context;
  const [neighbour] = ui.splitTiles(tile).filter((each) => each !== tile);
  if (neighbour && !ui.onWall) {
    if (tile.readOnly || !tile.session) tile.host.splits.leaveOut(tile.id);
    else tile.host.splits.change(leaf(tile.id));
    ui.focus(neighbour);
  }
  tiles.dismiss(tile);
}

export function zoom({ ui, tiles, notice }: CommandContext, tile: Tile): void {
  if (!tile.split && !ui.onWall) notice(`${tile.label} is not in a split, and has the whole terminal already`);
  tile.zoomed = tile.split !== undefined && (ui.onWall || !tile.zoomed);
  tiles.setLayout(focusedSplit);
}
