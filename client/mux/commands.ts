// What each action of the table in client/actions.ts does in `mux`.

import { messageOf, usageFailure } from '../../protocol/failure';
import type { SessionInfo } from '../../protocol/session';
import { parseSpec } from '../../protocol/target';
import { plural } from '../../protocol/text';
import { within } from '../../protocol/wait';
import type { Action } from '../actions';
import type { Chord } from '../chords';
import { ANSWER_MS, answered, type CommandContext } from './command-context';
import { enterCopyMode } from './copy/enter';
import { askForForward } from './forward-prompt';
import { focusedSplit } from './layout';
import { goToAttention, goToLast, move, step, turnPage } from './navigation';
import { toggleOffer } from './offer';
import { HelpOverlay } from './overlays/help';
import { askLine } from './overlays/questions';
import { askToKill, askToRename, type SessionAt } from './session-prompts';
import { breakOut, dismiss, resize, split, swap, zoom } from './splits/commands';
import type { Tile } from './tile';
import { wall } from './wall/grid';

/** `tile` is the focused one. A command that takes a while returns a promise. */
type Command = (context: CommandContext, tile: Tile, key: string) => unknown;

const COMMANDS: Record<Action<'terminal'>, Command> = {
  detach,
  pick: async (context) => (await import('./picker/picker')).openPicker(context),
  'next-attention': goToAttention,
  last: goToLast,
  create,
  rename: async (context, tile) => askToRename(context, await sessionToChange(tile, 'renames no session')),
  kill: async (context, tile) => askToKill(context, await sessionToChange(tile, 'kills no session')),
  paste,
  next: (context, tile) => step(context, tile, 1),
  previous: (context, tile) => step(context, tile, -1),
  'select-tile': ({ ui }, _, key) => ui.focus(ui.tiles[Number(key.at(-1)) - 1]),
  'split-right': (context, tile) => split(context, tile, 'columns'),
  'split-down': (context, tile) => split(context, tile, 'rows'),
  'resize-left': (context, tile) => resize(context, tile, 'Left'),
  'resize-down': (context, tile) => resize(context, tile, 'Down'),
  'resize-up': (context, tile) => resize(context, tile, 'Up'),
  'resize-right': (context, tile) => resize(context, tile, 'Right'),
  'swap-previous': (context, tile) => swap(context, tile, -1),
  'swap-next': (context, tile) => swap(context, tile, 1),
  zoom,
  'break-out': breakOut,
  wall: toggleWall,
  'copy-mode': enterCopyMode,
  'add-tile': askForTile,
  'dismiss-tile': dismiss,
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
  const { cover, focused } = ui;
  const splitBefore = focused?.split;
  const closedHelp = ui.close(({ transient }) => transient).some((overlay) => overlay instanceof HelpOverlay);
  const onlyCloses = (closedHelp && action === 'help') || (cover && action === 'pick');
  let running: unknown;
  try {
    if (ui.focused && !onlyCloses) running = COMMANDS[action](context, ui.focused, key);
  } catch (error) {
    complain(error);
  }
  // Changing a split is activity in all of its sessions, as resizing the terminal is.
  const update = () => context.update(ui.focused === focused && focused?.split !== splitBefore);
  update();
  return running instanceof Promise ? running.catch(complain).then(update) : undefined;
}

/** What was typed still has to reach a session that has only just been asked for, or is slow to read a paste. */
async function detach(context: CommandContext): Promise<void> {
  const { tiles } = context.ui;
  const linked = tiles.filter(({ host, attachment }) => host.live && attachment);
  await within(ANSWER_MS, Promise.all(linked.flatMap((tile) => [tile.sent(), tile.host.splits.saved()])));
  for (const { attachment, ending, label } of tiles) {
    if (ending || !attachment?.input.unsent) continue;
    context.notice(
      `dropped ${plural(attachment.input.unsent, 'byte')} that ${label} had not taken; attach and type them again`,
    );
  }
  context.detach();
}

async function create({ tiles }: CommandContext, tile: Tile): Promise<void> {
  await answered(tile);
  tiles.addSibling(tile);
}

async function sessionToChange(tile: Tile, does: string): Promise<SessionAt> {
  await answered(tile);
  tile.refuseIfReadOnly(does);
  const { host, session, label, ending } = tile;
  const id = session?.id ?? (ending?.kept && tile.request?.id);
  if (!id) throw usageFailure(`${label} is not attached`, 'wait until it is');
  return { host, id, label, ended: ending !== undefined };
}

/** Only a session that has been drawn is known to want its pastes marked, or not. */
async function paste(context: CommandContext, tile: Tile): Promise<void> {
  const { copied, display } = context;
  if (!copied) throw usageFailure('nothing has been copied', 'select text in copy mode, and press y');
  await within(
    ANSWER_MS,
    tile.progress.until(() => tile.hasContent || tile.ending),
  );
  context.paste(copied, { bracketed: !tile.hasContent || display.wantsBracketedPaste(tile) });
}

function toggleWall({ ui, tiles }: CommandContext): void {
  if (ui.tiles.every(({ ending }) => ending))
    throw usageFailure('no session here is running', 'press Enter to restart one');
  tiles.setLayout(ui.onWall ? focusedSplit : wall);
  if (ui.onWall) tiles.restore();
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
