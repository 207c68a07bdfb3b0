// What each chord does.
import { messageOf, usageFailure } from '../../protocol/failure';
import { HISTORY } from '../../protocol/requests';
import { plural } from '../../protocol/text';
import type { Chord, Direction } from '../chords';
import { findAgent } from '../core/agent/find';
import { launchFor } from '../core/launch';
import { within } from '../core/within';
import { LineEditor } from './line-editor';
import type { Tile } from './tile';
import type { Tiles } from './tiles';
import { write } from './tty';
import type { UiState } from './ui-state';
import { neighbour } from './wall/layout';
import { parseSpec } from './wall/spec';

/** How long later keys wait for a daemon that a chord has asked something. A link that is slower is about to be replaced. */
const ANSWER_MS = 2000;

export interface Context {
  readonly ui: UiState;
  readonly tiles: Tiles;
  update(): void;
  notice(text: string): void;
  detach(): void;
}

/** Returns a promise where the chord takes a while, and input should wait. */
export function runChord(context: Context, chord: Chord): Promise<void> | undefined {
  const { ui } = context;
  const complain = (error: unknown) => context.notice(messageOf(error));
  ui.help &&= chord.command === 'help';
  ui.prompt = undefined;
  let running: Promise<void> | undefined;
  try {
    running = ui.focused && perform(context, ui.focused, chord);
  } catch (error) {
    complain(error);
  }
  context.update();
  return running?.catch(complain).then(() => context.update());
}

function perform(context: Context, tile: Tile, chord: Chord): Promise<void> | undefined {
  const { ui, tiles } = context;
  switch (chord.command) {
    case 'detach':
      return detach(context);
    case 'step':
      return step(context, tile, chord.by);
    case 'copy':
      return tile.copy ? undefined : enterCopyMode(context, tile);
    case 'offer':
      return toggleOffer(context, tile);
    case 'create':
      create(context, tile);
      break;
    case 'pick':
      ui.focus(ui.tiles[chord.index]);
      break;
    case 'move':
      move(ui, chord.direction);
      break;
    case 'page':
      turnPage(ui, chord.by);
      break;
    case 'wall':
      toggleWall(context);
      break;
    case 'help':
      toggleHelp(context, tile);
      break;
    case 'add':
      askForTile(context);
      break;
    case 'dismiss':
      tiles.dismiss(tile);
      break;
  }
  return undefined;
}

/** What was typed still has to reach a session that has only just been asked for, or is slow to read a paste. */
async function detach(context: Context): Promise<void> {
  const { tiles } = context.ui;
  const linked = tiles.filter(({ host, attachment }) => host.live && attachment);
  await within(ANSWER_MS, Promise.all(linked.map((tile) => tile.sent())));
  for (const { attachment, ending, label } of tiles) {
    if (ending || !attachment?.unsent) continue;
    context.notice(
      `dropped ${plural(attachment.unsent, 'byte')} that ${label} had not taken; attach and type them again`,
    );
  }
  context.detach();
}

/** The new session is a sibling: on the same host, and offered the same agent if any. */
function create({ ui, tiles }: Context, { host, attachment, readOnly }: Tile): void {
  if (readOnly) throw usageFailure('a read-only client starts no session', 'attach without --read-only');
  ui.focus(tiles.add(host, { create: 'always', launch: launchFor(host.client.target), agent: attachment?.agent }));
}

/** Past either end of its own tiles, a client in full screen goes on to the daemon's other sessions. */
function step(context: Context, tile: Tile, by: 1 | -1): Promise<void> | undefined {
  const { ui } = context;
  const next = ui.tiles[ui.focusedIndex + by];
  if (!next && !ui.wall && tile.host.live) return stepBeyond(context, tile, by);
  ui.focus(next ?? ui.tiles.at(by > 0 ? 0 : -1));
  return undefined;
}

/** A session that is only turned to is offered no agent: nobody said that it should have one. */
async function stepBeyond({ ui, tiles }: Context, tile: Tile, by: 1 | -1): Promise<void> {
  const sessions =
    (await within(
      ANSWER_MS,
      tiles.sessionsOf(tile.host).catch(() => []),
    )) ?? [];
  if (by < 0) sessions.reverse();
  const after = sessions.findIndex(({ id }) => id === tile.session?.id) + 1;
  const other = [...sessions.slice(after), ...sessions].find(({ id }) => !tiles.find(id));
  const request = other && { id: other.id, name: other.name, readOnly: tile.readOnly };
  ui.focus(request ? tiles.add(tile.host, request, by > 0 ? undefined : 0) : ui.tiles.at(by > 0 ? 0 : -1));
}

function move(ui: UiState, direction: Direction): void {
  const layout = ui.layout();
  const from = ui.wall ? layout.slots.find(({ index }) => index === ui.focusedIndex) : undefined;
  const to = from && neighbour(layout, from, direction);
  if (to) ui.focus(ui.tiles[to.index]);
}

function turnPage(ui: UiState, by: 1 | -1): void {
  const { page, pages, perPage } = ui.layout();
  if (ui.wall && pages > 1) ui.focus(ui.tiles[((page + by + pages) % pages) * perPage]);
}

function toggleWall({ ui, tiles }: Context): void {
  ui.wall = !ui.wall;
  if (ui.wall) tiles.restore();
  else for (const tile of ui.tiles.filter(({ ending }) => ending)) tiles.remove(tile);
}

/** Who signs changes without a word to clients, so help asks. */
function toggleHelp(context: Context, tile: Tile): void {
  const { ui, tiles } = context;
  ui.help = !ui.help;
  tile.latest = undefined;
  if (!ui.help || !tile.host.live) return;
  tiles.sessionsOf(tile.host).then(
    (sessions) => {
      tile.latest = sessions.find(({ id }) => id === tile.session?.id);
      context.update();
    },
    () => {},
  );
}

function askForTile(context: Context): void {
  const { ui, tiles } = context;
  ui.prompt = new LineEditor('add TARGET[#SESSION]: ', (line) => {
    ui.prompt = undefined;
    if (!line?.trim()) return;
    try {
      const { target, name } = parseSpec(line.trim());
      ui.focus(tiles.open({ target }, name));
    } catch (error) {
      context.notice(messageOf(error));
    }
  });
}

async function toggleOffer(context: Context, tile: Tile): Promise<void> {
  const { attachment, host, label } = tile;
  if (tile.readOnly) throw usageFailure('a read-only client offers no keys', 'attach without --read-only');
  if (tile.restored)
    throw usageFailure('a tile from the wall file is never offered keys', 'attach to it with `mux -A`');
  if (!attachment || tile.ending) return;
  attachment.offer(attachment.agent ? undefined : await findAgent(host.client.target));
  context.notice(attachment.agent ? `offering your keys to ${label}` : `no longer offering your keys to ${label}`);
}

async function enterCopyMode(context: Context, tile: Tile): Promise<void> {
  const { CopyMode } = await import('./copy/mode');
  if (tile.host.live) await within(ANSWER_MS, tile.answered);
  const { session, host } = tile;
  if (!session || tile.ending) throw new Error(`${tile.label} has no history to show, since it is not attached`);
  const close = (text?: string) => {
    if (tile.copy === copy) tile.copy = undefined;
    if (text) write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  };
  let loading: Promise<void> = Promise.resolve();
  const fetch = () => {
    loading = host.client
      .call(HISTORY, { session: session.id })
      .then((history) => tile.copy === copy && copy.load(history))
      .catch((error) => {
        close();
        context.notice(`the history did not arrive: ${messageOf(error)}`);
      })
      .then(() => context.update());
  };
  const copy = new CopyMode(context.ui.places().get(tile)?.rows ?? 1, { fetch, close });
  tile.copy = copy;
  context.update();
  // Only with the history at hand is it known which of the next keys leaves, and so which are the session's.
  if (host.live) await within(ANSWER_MS, loading);
}
