// The chords that turn to another session, or move the focus on the wall.
import { within } from '../../protocol/wait';
import { ANSWER_MS, type CommandContext } from './command-context';
import { type Direction, neighbour } from './layout';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** Past either end of its own tiles, a client in full screen goes on to the daemon's other sessions. */
export function step(context: CommandContext, tile: Tile, by: 1 | -1): Promise<void> | undefined {
  const { ui } = context;
  const next = ui.tiles[ui.focusedIndex + by];
  if (!next && ui.fullScreenTile?.host.live) return stepBeyond(context, tile, by);
  land(ui, next ?? ui.tiles.at(by > 0 ? 0 : -1));
  return undefined;
}

/** A session that is only switched to is offered no agent: nobody said that it should have one. */
async function stepBeyond({ ui, tiles }: CommandContext, tile: Tile, by: 1 | -1): Promise<void> {
  const listing = tiles.sessionsOf(tile.host).catch(() => []);
  const sessions = (await within(ANSWER_MS, listing)) ?? [];
  if (by < 0) sessions.reverse();
  const after = sessions.findIndex(({ id }) => id === tile.session?.id) + 1;
  const other = [...sessions.slice(after), ...sessions].find(({ id }) => !tiles.find(id));
  const request = other && { id: other.id, name: other.name, readOnly: tile.readOnly };
  land(ui, request ? tiles.add(tile.host, request, by > 0 ? undefined : 0) : ui.tiles.at(by > 0 ? 0 : -1));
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

export function move(ui: UiState, direction: Direction): void {
  const arrangement = ui.arrange();
  const from = arrangement.slots.find(({ index }) => index === ui.focusedIndex);
  const to = from && neighbour(arrangement, from, direction);
  if (to) ui.focus(ui.tiles[to.index]);
}

export function turnPage(ui: UiState, by: 1 | -1): void {
  const { page, pages, perPage } = ui.arrange();
  if (pages > 1) ui.focus(ui.tiles[((page + by + pages) % pages) * perPage]);
}
