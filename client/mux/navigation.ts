// The chords that turn to another session, or move the focus among the tiles in sight. A split counts as one place.
import { within } from '../../protocol/wait';
import { ANSWER_MS, answered, type CommandContext } from './command-context';
import { neighbours, splitSlots } from './layout';
import type { Direction } from './rect';
import { leastSize } from './splits/geometry';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** The client's tiles in their order. Off the wall, each split is the tile in it that last had the focus. */
function places(ui: UiState): Tile[] {
  return ui.onWall ? ui.tiles : [...new Set(ui.tiles.map((tile) => ui.splitTiles(tile)[0] ?? tile))];
}

/** Off the wall, a client goes on past either end of its own tiles to the daemon's other sessions. */
export async function step(context: CommandContext, tile: Tile, by: 1 | -1): Promise<void> {
  const { ui } = context;
  // Only then is its split known.
  if (!ui.onWall) await answered(tile);
  const held = places(ui);
  const next = held[held.indexOf(tile) + by];
  const beyond = !next && !ui.onWall && tile.host.live ? await addBeyond(context, tile, by) : undefined;
  land(ui, next ?? beyond ?? places(ui).at(by > 0 ? 0 : -1));
}

/** A session that is only switched to is offered no agent: nobody said that it should have one. */
async function addBeyond({ tiles }: CommandContext, tile: Tile, by: 1 | -1): Promise<Tile | undefined> {
  const listing = tiles.sessionsOf(tile.host).catch(() => []);
  const sessions = (await within(ANSWER_MS, listing)) ?? [];
  if (by < 0) sessions.reverse();
  const heldPlaces = new Set(sessions.flatMap(({ id, split }) => (tiles.find(id) ? (split ?? id) : [])));
  const after = sessions.findIndex(({ id }) => id === tile.session?.id) + 1;
  const first = [...sessions.slice(after), ...sessions].find(({ id, split }) => !heldPlaces.has(split ?? id));
  const inSplit = sessions.filter(({ split }) => split && split === first?.split);
  const other = inSplit.sort((a, b) => b.usedAt - a.usedAt)[0] ?? first;
  return (
    other && tiles.add(tile.host, { id: other.id, name: other.name, readOnly: tile.readOnly }, by > 0 ? undefined : 0)
  );
}

/** It says where it has landed, even if that is where it was. */
function land(ui: UiState, tile: Tile | undefined): void {
  ui.focus(tile);
  if (tile) ui.switchLabel.show(tile);
}

export function goToLast({ ui, notice }: CommandContext): void {
  if (ui.previous) ui.focus(ui.previous);
  else notice('there is no session to go back to');
}

/** The one that has waited longest, on any host that is linked. */
export function goToAttention({ ui, hosts, tiles, place, notice }: CommandContext): void {
  const [oldest] = hosts.all
    .flatMap((host) => Array.from(host.attention.reports.values(), (report) => ({ host, report })))
    .filter(({ report: { id } }) => id !== ui.focused?.session?.id && !place?.inside.includes(id))
    .sort((a, b) => (a.report.attention[0]?.at ?? 0) - (b.report.attention[0]?.at ?? 0));
  if (oldest) tiles.turnTo(oldest.host, oldest.report);
  else notice('no session wants attention');
}

/** Of several tiles on that side, it goes to the last to have had the focus. A split counts even where one tile hides it. */
export function move(ui: UiState, direction: Direction): void {
  const { host, split } = ui.fullScreenTile ?? {};
  const least = split && leastSize(split);
  const size = least && { cols: Math.max(least.cols, ui.size.cols), rows: Math.max(least.rows, ui.size.rows) };
  const slots = split && size ? splitSlots(ui.tiles, host, split, size) : ui.arrange().slots;
  const from = slots.find(({ index }) => index === ui.focusedIndex);
  const beside = (from ? neighbours(slots, from, direction) : []).flatMap(({ index }) => ui.tiles[index] ?? []);
  ui.focus(beside.sort((a, b) => b.focusRank - a.focusRank)[0]);
}

export function turnPage(ui: UiState, by: 1 | -1): void {
  const { page, pages, perPage } = ui.arrange();
  if (pages > 1) ui.focus(ui.tiles[((page + by + pages) % pages) * perPage]);
}
