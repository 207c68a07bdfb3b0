// What each action of the table in client/actions.ts does in `mux`.

import { messageOf, usageFailure } from '../../../protocol/failure';
import { parseSpec } from '../../../protocol/target';
import { plural } from '../../../protocol/text';
import { within } from '../../../protocol/wait';
import type { Chord, ChordAction } from '../../chords';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import { enterCopyMode } from '../copy/enter';
import { focusedSplit } from '../layout';
import { HelpOverlay } from '../overlays/help';
import { askLine } from '../overlays/questions';
import { askToKill, askToKillWorkspace, askToRename, askToRenameWorkspace, type SessionAt } from '../session-prompts';
import { breakOut, dismiss, layOut, resize, split, swap, toggleSynchronized, zoom } from '../splits/commands';
import type { Tile } from '../tile';
import { wall } from '../wall/grid';
import { askForForward } from './forward-prompt';
import { focusNext, goToAttention, goToLast, move, select, step, stepWorkspace, turnPage } from './navigation';
import { toggleOffer } from './offer';
import { askToMove, runCommand, workspaceToChange } from './workspace';

/** `tile` is the focused one. A command that takes a while returns a promise. */
type Command = (context: CommandContext, tile: Tile, chord: Chord<'terminal'>) => unknown;

const COMMANDS: Record<ChordAction<'terminal'>, Command> = {
  detach,
  pick: async (context) => (await import('../picker/picker')).openPicker(context),
  'next-attention': goToAttention,
  last: goToLast,
  create,
  rename: async (context, tile) => askToRename(context, await sessionToChange(tile, 'renames no session')),
  kill,
  'rename-workspace': async (context, tile) =>
    askToRenameWorkspace(context, await workspaceToChange(tile, 'renames nothing')),
  'kill-workspace': async (context, tile) =>
    askToKillWorkspace(context, await workspaceToChange(tile, 'kills nothing')),
  'next-workspace': (context, tile) => stepWorkspace(context, tile, 1),
  'previous-workspace': (context, tile) => stepWorkspace(context, tile, -1),
  move: (context, tile) => askToMove(context, tile, { wholeWindow: false }),
  'move-window': (context, tile) => askToMove(context, tile, { wholeWindow: true }),
  popup: (context, tile, { command }) => runCommand(context, tile, 'popup', command),
  run: (context, tile, { command }) => runCommand(context, tile, 'job', command),
  'focus-next': focusNext,
  'next-layout': (context, tile) => layOut(context, tile),
  'layout-even-columns': (context, tile) => layOut(context, tile, 'even-columns'),
  'layout-even-rows': (context, tile) => layOut(context, tile, 'even-rows'),
  'layout-main-top': (context, tile) => layOut(context, tile, 'main-top'),
  'layout-main-left': (context, tile) => layOut(context, tile, 'main-left'),
  'layout-tiled': (context, tile) => layOut(context, tile, 'tiled'),
  synchronize: toggleSynchronized,
  paste,
  next: (context, tile) => step(context, tile, 1),
  previous: (context, tile) => step(context, tile, -1),
  'select-tile': (context, tile, { key }) => select(context, tile, Number(key.at(-1))),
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
  accept,
  decline: ({ ui }) => ui.consent.dismiss(),
  'paste-image': async (context, tile) => (await import('../laptop/files/upload')).pasteImage(context, tile),
  upload: async (context, tile) => (await import('../laptop/files/upload')).askToUpload(context, tile),
  'cancel-transfer': ({ ui }) => [...ui.transfers].at(-1)?.(),
  help: ({ ui }) => ui.open(new HelpOverlay(ui)),
};

/** Runs a chord's action. A slow action returns a promise, which later input waits for. */
export function runChord(context: CommandContext, chord: Chord<'terminal'>): Promise<void> | undefined {
  const { ui } = context;
  const { action } = chord;
  const complain = (error: unknown) => context.notice(messageOf(error));
  const { cover, focused } = ui;
  const splitBefore = focused?.split;
  const closedHelp = ui.close(({ transient }) => transient).some((overlay) => overlay instanceof HelpOverlay);
  const onlyCloses = (closedHelp && action === 'help') || (cover && action === 'pick');
  let running: unknown;
  try {
    if (ui.focused && !onlyCloses) running = COMMANDS[action](context, ui.focused, chord);
  } catch (error) {
    complain(error);
  }
  // Changing a split is activity in all of its sessions, as resizing the terminal is.
  const update = () => context.update(ui.focused === focused && focused?.split !== splitBefore);
  update();
  return running instanceof Promise ? running.catch(complain).then(update) : undefined;
}

/** Waits briefly for unsent input first: a session may still be starting, or be slow to read a paste. */
async function detach(context: CommandContext): Promise<void> {
  const { tiles } = context.ui;
  const linked = tiles.filter(({ host, attachment }) => host.live && attachment);
  await within(ANSWER_MS, Promise.all(linked.flatMap((tile) => [tile.sent(), tile.host.workspaces.saved()])));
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
  tiles.addSibling(tile, { placement: { kind: 'window', session: tile.id } });
}

/** The action's first key, `x`, only dismisses a tile that is on the wall, or that has no running session. */
async function kill(context: CommandContext, tile: Tile, { key }: Chord<'terminal'>): Promise<void> {
  const { onWall, keymap } = context.ui;
  if (!onWall) await answered(tile);
  const dismisses = key === keymap.keyFor('kill') && (onWall || tile.ending || !tile.session);
  if (dismisses) await dismiss(context, tile);
  else askToKill(context, await sessionToChange(tile, 'kills no session'));
}

async function sessionToChange(tile: Tile, does: string): Promise<SessionAt> {
  await answered(tile);
  tile.refuseIfReadOnly(does);
  const { host, session, label, ending } = tile;
  const id = session?.id ?? (ending?.kept && tile.request?.id);
  if (!id) throw usageFailure(`${label} is not attached`, 'wait until it is');
  return { host, id, label, ended: ending !== undefined };
}

/** Waits for the session's first screen or snapshot, which says whether the program wants bracketed paste. */
async function paste(context: CommandContext, tile: Tile): Promise<void> {
  const { copied, display } = context;
  if (!copied) throw usageFailure('nothing has been copied', 'select text in copy mode, and press y');
  await within(
    ANSWER_MS,
    tile.progress.until(() => tile.hasContent || tile.ending),
  );
  context.paste(copied, { bracketed: !tile.hasContent || display.wantsBracketedPaste(tile) });
}

function accept({ ui }: CommandContext, _: Tile, { begunAt = 0 }: Chord<'terminal'>): void {
  if (!ui.consent.showing) throw usageFailure('there is nothing to accept');
  if (!ui.consent.accept(begunAt))
    throw usageFailure('that request had only just appeared', 'read it, and press again');
}

function toggleWall({ ui, tiles }: CommandContext): void {
  if (ui.tiles.every(({ ending }) => ending))
    throw usageFailure('no session here is running', 'press Enter to restart one');
  tiles.setLayout(ui.onWall ? focusedSplit : wall);
  if (ui.onWall) tiles.restore();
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
