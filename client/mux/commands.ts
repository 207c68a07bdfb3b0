// What each chord does.
import { messageOf } from '../../protocol/failure';
import { HISTORY } from '../../protocol/requests';
import { plural } from '../../protocol/text';
import { findAgent } from '../core/agent/find';
import { launchFor } from '../core/launch';
import { within } from '../core/within';
import type { Chord, Direction } from './chords';
import type { Desk } from './desk';
import { LineEditor } from './line-editor';
import type { Tile } from './tile';
import type { Tiles } from './tiles';
import { write } from './tty';
import { neighbour } from './wall/layout';
import { parseSpec } from './wall/spec';

/** How long later keys wait for a daemon that a chord has asked something. A link that is slower is about to be replaced. */
const ANSWER_MS = 2000;

export interface Context {
  readonly desk: Desk;
  readonly tiles: Tiles;
  update(): void;
  notice(text: string): void;
  detach(): void;
}

/** Returns a promise where the chord takes a while, and input should wait. */
export function runChord(context: Context, chord: Chord): Promise<void> | undefined {
  const { desk } = context;
  const complain = (error: unknown) => context.notice(messageOf(error));
  desk.help &&= chord.command === 'help';
  desk.prompt = undefined;
  let running: Promise<void> | undefined;
  try {
    running = desk.focused && perform(context, desk.focused, chord);
  } catch (error) {
    complain(error);
  }
  context.update();
  return running?.catch(complain).then(() => context.update());
}

function perform(context: Context, tile: Tile, chord: Chord): Promise<void> | undefined {
  const { desk, tiles } = context;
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
      desk.focus(desk.tiles[chord.index]);
      break;
    case 'move':
      move(desk, chord.direction);
      break;
    case 'page':
      turnPage(desk, chord.by);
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
  const { tiles } = context.desk;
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
function create({ desk, tiles }: Context, { host, attachment, readOnly }: Tile): void {
  if (readOnly) throw new Error('a read-only client starts no session; attach without --read-only');
  desk.focus(tiles.add(host, { create: 'always', launch: launchFor(host.client.target), agent: attachment?.agent }));
}

/** Past either end of its own tiles, a client in full screen goes on to the daemon's other sessions. */
function step(context: Context, tile: Tile, by: 1 | -1): Promise<void> | undefined {
  const { desk } = context;
  const next = desk.tiles[desk.focusedIndex + by];
  if (!next && !desk.wall && tile.host.live) return stepBeyond(context, tile, by);
  desk.focus(next ?? desk.tiles.at(by > 0 ? 0 : -1));
  return undefined;
}

/** A session that is only turned to is offered no agent: nobody said that it should have one. */
async function stepBeyond({ desk, tiles }: Context, tile: Tile, by: 1 | -1): Promise<void> {
  const sessions =
    (await within(
      ANSWER_MS,
      tiles.sessionsOf(tile.host).catch(() => []),
    )) ?? [];
  if (by < 0) sessions.reverse();
  const after = sessions.findIndex(({ id }) => id === tile.session?.id) + 1;
  const other = [...sessions.slice(after), ...sessions].find(({ id }) => !tiles.find(id));
  const request = other && { id: other.id, name: other.name, readOnly: tile.readOnly };
  desk.focus(request ? tiles.add(tile.host, request, by > 0 ? undefined : 0) : desk.tiles.at(by > 0 ? 0 : -1));
}

function move(desk: Desk, direction: Direction): void {
  const layout = desk.layout();
  const from = desk.wall ? layout.slots.find(({ index }) => index === desk.focusedIndex) : undefined;
  const to = from && neighbour(layout, from, direction);
  if (to) desk.focus(desk.tiles[to.index]);
}

function turnPage(desk: Desk, by: 1 | -1): void {
  const { page, pages, perPage } = desk.layout();
  if (desk.wall && pages > 1) desk.focus(desk.tiles[((page + by + pages) % pages) * perPage]);
}

function toggleWall({ desk, tiles }: Context): void {
  desk.wall = !desk.wall;
  if (desk.wall) tiles.restore();
  else for (const tile of desk.tiles.filter(({ ending }) => ending)) tiles.remove(tile);
}

/** Who signs changes without a word to clients, so help asks. */
function toggleHelp(context: Context, tile: Tile): void {
  const { desk, tiles } = context;
  desk.help = !desk.help;
  tile.latest = undefined;
  if (!desk.help || !tile.host.live) return;
  tiles.sessionsOf(tile.host).then(
    (sessions) => {
      tile.latest = sessions.find(({ id }) => id === tile.session?.id);
      context.update();
    },
    () => {},
  );
}

function askForTile(context: Context): void {
  const { desk, tiles } = context;
  desk.prompt = new LineEditor('add TARGET[#SESSION]: ', (line) => {
    desk.prompt = undefined;
    if (!line?.trim()) return;
    try {
      const { target, name } = parseSpec(line.trim());
      desk.focus(tiles.open({ target }, name));
    } catch (error) {
      context.notice(messageOf(error));
    }
  });
}

async function toggleOffer(context: Context, tile: Tile): Promise<void> {
  const { attachment, host, label } = tile;
  if (tile.readOnly) throw new Error('a read-only client offers no keys; attach without --read-only');
  if (tile.restored) throw new Error('a tile from the wall file is never offered keys; attach to it with `mux -A`');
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
  const copy = new CopyMode(context.desk.places().get(tile)?.rows ?? 1, { fetch, close });
  tile.copy = copy;
  context.update();
  // Only with the history at hand is it known which of the next keys leaves, and so which are the session's.
  if (host.live) await within(ANSWER_MS, loading);
}
