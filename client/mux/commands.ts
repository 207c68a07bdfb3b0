// What each action of the table in client/actions.ts does in `mux`.

import { messageOf, usageFailure } from '../../protocol/failure';
import type { SessionInfo } from '../../protocol/session';
import { parseSpec } from '../../protocol/target';
import { plural } from '../../protocol/text';
import { within } from '../../protocol/wait';
import type { Action } from '../actions';
import type { Chord } from '../chords';
import { launchFor } from '../core/environment';
import { ANSWER_MS, type CommandContext } from './command-context';
import { enterCopyMode } from './copy/enter';
import { askForForward } from './forward-prompt';
import { type Direction, neighbour, oneTile } from './layout';
import { toggleOffer } from './offer';
import { HelpOverlay } from './overlays/help';
import { askLine } from './overlays/questions';
import type { Tile } from './tile';
import type { UiState } from './ui-state';
import { grid } from './wall/grid';

/** `tile` is the focused one. A command that takes a while returns a promise. */
type Command = (context: CommandContext, tile: Tile, key: string) => unknown;

const COMMANDS: Record<Action<'terminal'>, Command> = {
  detach,
  create,
  next: (context, tile) => step(context, tile, 1),
  previous: (context, tile) => step(context, tile, -1),
  'select-tile': ({ ui }, _, digit) => ui.focus(ui.tiles[Number(digit) - 1]),
  wall: toggleWall,
  'copy-mode': (context, tile) => context.ui.replacing(tile) ?? enterCopyMode(context, tile),
  'add-tile': askForTile,
  'dismiss-tile': ({ tiles }, tile) => tiles.dismiss(tile),
  'focus-left': ({ ui }) => move(ui, 'Left'),
  'focus-down': ({ ui }) => move(ui, 'Down'),
  'focus-up': ({ ui }) => move(ui, 'Up'),
  'focus-right': ({ ui }) => move(ui, 'Right'),
  'previous-page': ({ ui }) => turnPage(ui, -1),
  'next-page': ({ ui }) => turnPage(ui, 1),
  'toggle-agent': toggleOffer,
  forward: askForForward,
  help: showHelp,
};

/** Runs a chord's action. Returns a promise where that takes a while, and input should wait. */
export function runChord(context: CommandContext, { action, key }: Chord<'terminal'>): Promise<void> | undefined {
  const { ui } = context;
  const complain = (error: unknown) => context.notice(messageOf(error));
  const closedHelp = ui.close(({ transient }) => transient).some((overlay) => overlay instanceof HelpOverlay);
  let running: unknown;
  try {
    if (ui.focused && !(closedHelp && action === 'help')) running = COMMANDS[action](context, ui.focused, key);
  } catch (error) {
    complain(error);
  }
  context.update();
  return running instanceof Promise ? running.catch(complain).then(() => context.update()) : undefined;
}

/** What was typed still has to reach a session that has only just been asked for, or is slow to read a paste. */
async function detach(context: CommandContext): Promise<void> {
  const { tiles } = context.ui;
  const linked = tiles.filter(({ host, attachment }) => host.live && attachment);
  await within(ANSWER_MS, Promise.all(linked.map((tile) => tile.sent())));
  for (const { attachment, ending, label } of tiles) {
    if (ending || !attachment?.input.unsent) continue;
    context.notice(
      `dropped ${plural(attachment.input.unsent, 'byte')} that ${label} had not taken; attach and type them again`,
    );
  }
  context.detach();
}

/** The new session is on the same host, and is offered the same agent if any. */
function create({ ui, tiles }: CommandContext, { host, attachment, readOnly }: Tile): void {
  if (readOnly) throw usageFailure('a read-only client starts no session', 'attach without --read-only');
  ui.focus(tiles.add(host, { create: 'always', launch: launchFor(host.target), agent: attachment?.agent }));
}

/** Past either end of its own tiles, a client in full screen goes on to the daemon's other sessions. */
function step(context: CommandContext, tile: Tile, by: 1 | -1): Promise<void> | undefined {
  const { ui } = context;
  const next = ui.tiles[ui.focusedIndex + by];
  if (!next && ui.fullScreenTile?.host.live) return stepBeyond(context, tile, by);
  ui.focus(next ?? ui.tiles.at(by > 0 ? 0 : -1));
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
  ui.focus(request ? tiles.add(tile.host, request, by > 0 ? undefined : 0) : ui.tiles.at(by > 0 ? 0 : -1));
}

function move(ui: UiState, direction: Direction): void {
  const arrangement = ui.arrange();
  const from = arrangement.slots.find(({ index }) => index === ui.focusedIndex);
  const to = from && neighbour(arrangement, from, direction);
  if (to) ui.focus(ui.tiles[to.index]);
}

function turnPage(ui: UiState, by: 1 | -1): void {
  const { page, pages, perPage } = ui.arrange();
  if (pages > 1) ui.focus(ui.tiles[((page + by + pages) % pages) * perPage]);
}

function toggleWall({ ui, tiles }: CommandContext): void {
  if (ui.tiles.every(({ ending }) => ending))
    throw usageFailure('no session here is running', 'press Enter to restart one');
  ui.layout = ui.layout === grid ? oneTile : grid;
  if (ui.layout === grid) tiles.restore();
  else for (const tile of ui.tiles.filter(({ ending }) => ending)) tiles.remove(tile);
}

function showHelp(context: CommandContext, { host }: Tile): void {
  const help = new HelpOverlay(context.ui);
  context.ui.open(help);
  const show = (sessions: SessionInfo[]) => {
    help.sessions = sessions;
    context.update();
  };
  if (host.live) context.tiles.sessionsOf(host).then(show, () => {});
}

function askForTile(context: CommandContext): void {
  const { ui, tiles } = context;
  askLine(ui, 'add TARGET[#SESSION]: ', (line) => {
    try {
      const { target, name } = parseSpec(line);
      ui.focus(tiles.open({ target }, name));
    } catch (error) {
      context.notice(messageOf(error));
    }
  });
}
