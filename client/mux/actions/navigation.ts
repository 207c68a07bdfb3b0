// The chords that switch to another window or workspace, or move the focus among the visible tiles.

import { usageFailure } from '../../../protocol/failure';
import { within } from '../../../protocol/wait';
import { type Direction, leastSize } from '../../../protocol/workspace/split-geometry';
import { leavesOf } from '../../../protocol/workspace/split-tree';
import { currentWindow, type Workspace, withOnly } from '../../../protocol/workspace/workspace';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import type { TileHost } from '../host';
import { neighbours, splitSlots } from '../layout';
import { waitingSessions } from '../screen/whereabouts';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';

/** A place that "next" and "previous" visit. */
interface Stop {
  isHere: boolean;
  go(): void;
}

function goAround({ ui }: CommandContext, stops: Stop[], by: 1 | -1): void {
  const here = stops.findIndex(({ isHere }) => isHere);
  stops.at((Math.max(here, by > 0 ? -1 : 0) + by) % stops.length)?.go();
  // The name shows even if the focus has not moved.
  if (ui.focused) ui.switchLabel.show(ui.focused);
}

/** Without the sessions that this client runs inside. While the link is down, only those that it has tiles for. */
function reachable({ place, tiles }: CommandContext, host: TileHost, workspace: Workspace): Workspace | undefined {
  return withOnly(workspace, (id) => !place?.inside.includes(id) && (host.live || tiles.find(id) !== undefined));
}

function windowStops(context: CommandContext, from: Tile): Stop[] {
  const { host, place } = from;
  const workspace = host.workspaces.all().find(({ id }) => id === place?.workspace.id);
  const { windows = [] } = (workspace && reachable(context, host, workspace)) ?? {};
  return windows.map((window) => ({
    isHere: window.id === place?.window.id,
    go: () => context.tiles.turnToAny(host, [window], window.active, from),
  }));
}

/** The workspaces of each host that has a tile. A tile that its daemon has yet to place counts as a workspace. */
function workspaceStops(context: CommandContext, from: Tile): Stop[] {
  const { ui, tiles } = context;
  return [...new Set(ui.tiles.map(({ host }) => host))].flatMap((host) => {
    const workspaces = host.workspaces.all().flatMap((each) => reachable(context, host, each) ?? []);
    const unplaced = ui.tiles.filter((tile) => tile.host === host && !tile.place);
    return [
      ...workspaces.map((workspace) => ({
        isHere: host === from.host && workspace.id === from.place?.workspace.id,
        go: () => tiles.turnToAny(host, workspace.windows, currentWindow(workspace).active, from),
      })),
      ...unplaced.map((tile) => ({ isHere: tile === from, go: () => ui.focus(tile) })),
    ];
  });
}

export async function stepWorkspace(context: CommandContext, tile: Tile, by: 1 | -1): Promise<void> {
  await answered(tile);
  if (tile.host.live) await within(ANSWER_MS, tile.host.workspaces.complete());
  goAround(context, workspaceStops(context, tile), by);
}

/** On the wall, goes to the next or previous tile. Elsewhere to such a window, or workspace if this one has no other. */
export async function step(context: CommandContext, tile: Tile, by: 1 | -1): Promise<void> {
  const { ui } = context;
  if (!ui.onWall) await answered(tile);
  const tileStop = (each: Tile) => ({ isHere: each === tile, go: () => ui.focus(each) });
  const stops = ui.onWall ? ui.tiles.map(tileStop) : windowStops(context, tile);
  if (ui.onWall || stops.some(({ isHere }) => !isHere)) goAround(context, stops, by);
  else await stepWorkspace(context, tile, by);
}

/** Goes to the tile with this number on the wall, or else to that window of the workspace. */
export async function select({ ui, tiles }: CommandContext, tile: Tile, number: number): Promise<void> {
  if (ui.onWall) return ui.focus(ui.tiles[number - 1]);
  await answered(tile);
  const { host, place } = tile;
  const workspace = host.workspaces.all().find(({ id }) => id === place?.workspace.id);
  const window = workspace?.windows[number - 1];
  if (window) return tiles.turnToAny(host, [window], window.active, tile);
  const advice = `${ui.keymap.describe('create')} makes one, and ${ui.keymap.describe('pick')} finds any other`;
  throw usageFailure(`${workspace?.name ?? tile.label} has no window ${number}`, advice);
}

export function goToLast({ ui, notice }: CommandContext): void {
  if (ui.previous) ui.focus(ui.previous);
  else notice('there is no session to go back to');
}

/** Switches to the session that has wanted attention longest, on any linked host. */
export function goToAttention(context: CommandContext): void {
  const [oldest] = waitingSessions(context);
  if (oldest) context.tiles.turnTo(oldest.host, oldest.row);
  else context.notice('no session wants attention');
}

/** Focuses the next tile of the split, or of the wall. */
export function focusNext({ ui, tiles }: CommandContext, tile: Tile): void {
  const order = ui.onWall || !tile.split ? [] : leavesOf(tile.split).flatMap((id) => tiles.find(id) ?? []);
  const among = ui.onWall ? ui.tiles : order;
  ui.focus(among[(among.indexOf(tile) + 1) % among.length]);
}

/** Focuses the most recently focused neighbour on that side. It also works from a tile that is zoomed. */
export function move(ui: UiState, direction: Direction): void {
  const { area } = ui;
  const { host, split } = (!ui.onWall && ui.focused) || {};
  const least = split && leastSize(split);
  const size = least && { cols: Math.max(least.cols, area.cols), rows: Math.max(least.rows, area.rows) };
  const slots = split && size ? splitSlots(ui.tiles, host, split, size) : ui.arrange().slots;
  const from = slots.find(({ index }) => index === ui.focusedIndex);
  const beside = (from ? neighbours(slots, from, direction) : []).flatMap(({ index }) => ui.tiles[index] ?? []);
  ui.focus(beside.sort((a, b) => b.focusRank - a.focusRank)[0]);
}

export function turnPage(ui: UiState, by: 1 | -1): void {
  const { page, pages, perPage } = ui.arrange();
  if (pages > 1) ui.focus(ui.tiles[((page + by + pages) % pages) * perPage]);
}
