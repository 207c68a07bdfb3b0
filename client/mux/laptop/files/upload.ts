// `Ctrl-\ U` and `Ctrl-\ v`: upload files or the clipboard's image, and paste their paths on the host into the session.
// Only these two chords start an upload. No frame from a daemon does.
import { existsSync } from 'node:fs';
import { messageOf, usageFailure } from '../../../../protocol/failure';
import { SEND } from '../../../../protocol/script';
import { shellQuote, stripControls } from '../../../../protocol/text';
import { within } from '../../../../protocol/wait';
import { describeLeftOut, describeNames } from '../../../../transport/files/describe';
import { listFiles, type Manifest } from '../../../../transport/files/manifest';
import { FileSender } from '../../../../transport/files/sender';
import { CANCELLED } from '../../../../transport/files/transfer-end';
import { HostTransfers } from '../../../core/laptop/host-transfers';
import { ANSWER_MS, answered, type CommandContext } from '../../command-context';
import { askLine } from '../../overlays/questions';
import type { Tile } from '../../tile';
import { withClipboardImages } from './clipboard-image';
import { droppedPaths } from './dropped-paths';
import { showProgress } from './progress';

/** For each tile, `pausesAt` as it was at the last pasted path. It differs once the user has typed there again. */
const pastedAt = new WeakMap<Tile, number>();

async function checkTile(tile: Tile): Promise<void> {
  await answered(tile);
  tile.refuseIfReadOnly('uploads nothing');
  if (!tile.session || tile.ending) throw usageFailure(`${tile.label} is not attached`, 'wait until it is');
}

/** Each path is a paste of its own, which is how coding agents recognise a file. The daemon knows the paste mode. */
async function pastePaths(tile: Tile, paths: string[]): Promise<void> {
  const send = (text: string, paste: boolean) => tile.host.client.call(SEND, { session: tile.id, text, paste });
  const sent = paths.flatMap((path) => {
    const followsPath = pastedAt.get(tile) === tile.pausesAt;
    pastedAt.set(tile, tile.pausesAt);
    return [...(followsPath ? [send(' ', false)] : []), send(shellQuote(stripControls(path)), true)];
  });
  await Promise.all(sent);
}

/** The paths go to the session in which the chord was pressed, wherever the focus is by then. It never rejects. */
async function send(context: CommandContext, tile: Tile, manifest: Manifest): Promise<void> {
  const { contents, leftOut } = manifest;
  const names = describeNames(contents.names);
  const sender = new FileSender(manifest);
  HostTransfers.of(tile.host.client).addUpload(sender);
  let paths: string[];
  try {
    paths = await showProgress(context, { verb: 'uploading', end: sender, contents }, sender.run());
  } catch (error) {
    return context.notice(`${names} was not uploaded: ${messageOf(error)}`);
  }
  if (leftOut > 0) context.notice(describeLeftOut(leftOut));
  try {
    await pastePaths(tile, paths.slice(0, contents.names.length));
    if (tile !== context.ui.focused) context.notice(`uploaded ${names}, and pasted its path into ${tile.label}`);
  } catch (error) {
    context.notice(`uploaded to ${paths.join(' ')}, but the path was not pasted: ${messageOf(error)}`);
  }
}

/** Listing a large folder takes a while, so that can be cancelled too. */
async function list({ ui }: CommandContext, paths: string[]): Promise<Manifest> {
  const listing = new AbortController();
  const cancel = () => listing.abort(CANCELLED);
  ui.transfers.add(cancel);
  return listFiles(paths, listing.signal).finally(() => ui.transfers.delete(cancel));
}

export async function askToUpload(context: CommandContext, tile: Tile): Promise<void> {
  await checkTile(tile);
  const upload = (line: string) =>
    void list(context, droppedPaths(line, existsSync)).then(
      (manifest) => send(context, tile, manifest),
      (error) => context.notice(`nothing was uploaded: ${messageOf(error)}`),
    );
  askLine(context.ui, `upload to ${tile.host.label}: `, upload, ['drop a file or a folder here, or type its path']);
}

/** Later keystrokes wait briefly, as they would for any paste, so that the path does not land inside the next word. */
export async function pasteImage(context: CommandContext, tile: Tile): Promise<void> {
  await checkTile(tile);
  const done = withClipboardImages(async (paths) => {
    if (paths.length > 0) return send(context, tile, await listFiles(paths));
    context.notice(
      `the clipboard has no image; copy one, or upload a file with ${context.ui.keymap.describe('upload')}`,
    );
  });
  await within(
    ANSWER_MS,
    done.catch((error) => context.notice(messageOf(error))),
  );
}
