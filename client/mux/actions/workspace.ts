// The chords that rename, kill or move between workspaces, and those that run a command.
import { messageOf, usageFailure } from '../../../protocol/failure';
import { CREATE } from '../../../protocol/requests';
import { WAIT_EXIT } from '../../../protocol/script';
import type { Target } from '../../../protocol/target';
import { shellQuote } from '../../../protocol/text';
import { within } from '../../../protocol/wait';
import { leavesOf } from '../../../protocol/workspace/split-tree';
import type { Place } from '../../../protocol/workspace/workspace';
import { describeExit } from '../../core/attachment/attachment';
import { launchFor } from '../../core/environment';
import { moveOperation } from '../../core/move';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import { popupBody } from '../layout';
import { askLine } from '../overlays/questions';
import type { WorkspaceAt } from '../session-prompts';
import type { Tile } from '../tile';

/** The status of a program that the user has cancelled, as with Ctrl-C or with Escape in fzf. */
const CANCELLED = 130;

async function placeToChange(tile: Tile, does: string): Promise<Place> {
  await answered(tile);
  tile.refuseIfReadOnly(does);
  if (tile.session && tile.place) return tile.place;
  throw usageFailure(`${tile.label} is not attached`, 'wait until it is');
}

export async function workspaceToChange(tile: Tile, does: string): Promise<WorkspaceAt> {
  return { host: tile.host, name: (await placeToChange(tile, does)).workspace.name };
}

export async function askToMove({ ui, notice }: CommandContext, tile: Tile, { wholeWindow = false }): Promise<void> {
  await placeToChange(tile, 'moves no session');
  const { workspaces } = tile.host;
  const hint = 'Type a window number, a workspace, or WORKSPACE:NUMBER.';
  const move = (destination: string) => {
    const all = workspaces
      .all()
      .flatMap(({ name, windows }) =>
        windows.flatMap(({ tree }, at) => leavesOf(tree).map((id) => ({ id, workspace: name, window: at + 1 }))),
      );
    const session = all.find(({ id }) => id === tile.id);
    try {
      if (session) workspaces.change(moveOperation(destination, { session, wholeWindow }, all));
    } catch (error) {
      notice(messageOf(error));
    }
  };
  askLine(ui, `move ${wholeWindow ? 'this window' : tile.label} to: `, move, [hint]);
}

/** A far command runs under a login shell, which gives it the PATH that the user has in a session there. */
function commandFor(target: Target, line: string): string[] {
  if (target.kind === 'local') return ['/bin/sh', '-c', line];
  return ['/bin/sh', '-c', 'exec "${SHELL:-/bin/sh}" -l -c "$0"', `exec /bin/sh -c ${shellQuote(line)}`];
}

/** Runs a line for /bin/sh in the tile's folder, as a popup or out of sight. Without a line, a popup has a shell. */
export async function runCommand(context: CommandContext, focused: Tile, kind: 'popup' | 'job', line?: string) {
  const { ui, notice } = context;
  const tile = ui.under(focused);
  await placeToChange(tile, 'starts no session');
  const { host, id } = tile;
  const launch = {
    ...launchFor(host.target, line === undefined ? undefined : commandFor(host.target, line)),
    cwdOf: id,
  };
  const { cols, rows } = kind === 'popup' ? popupBody(ui.area) : ui.area;
  const starting = host.client.call(CREATE, { launch, size: { cols, rows }, placement: { kind, session: id } });
  void starting.then(
    async ({ id: session, name }) => {
      const exit = host.client.call(WAIT_EXIT, { session, keep: kind === 'job' });
      const { exitCode = 0 } = await exit.catch(() => ({ exitCode: 0 }));
      if (line === undefined || exitCode === 0 || exitCode === CANCELLED) return;
      const output = kind === 'job' ? `; ${ui.keymap.describe('pick')} has its output, as ${name}` : '';
      notice(`\`${line}\` ${exitCode === 127 ? 'names a command that is not there' : describeExit(exitCode)}${output}`);
    },
    (error) => notice(messageOf(error)),
  );
  // Later keystrokes wait, so that they reach the popup.
  if (kind === 'popup' && host.live) await within(ANSWER_MS, starting).catch(() => {});
}
