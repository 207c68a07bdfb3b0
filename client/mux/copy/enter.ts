// `Ctrl-\ [`: opens copy mode over a tile, and feeds it the history.

import { messageOf } from '../../../protocol/failure';
import { Condition, pause, within } from '../../../protocol/wait';
import { ANSWER_MS, type CommandContext } from '../command-context';
import type { Tile } from '../tile';
import { type HistoryPage, loadHistory } from './loader';
import { CopyMode } from './mode';

/** How long keys that were typed ahead wait for the older pages. On a fast link that is all of them. */
const OLDER_MS = 300;

export async function enterCopyMode(context: CommandContext, tile: Tile): Promise<void> {
  const { ui } = context;
  if (tile.host.live) await within(ANSWER_MS, tile.answered());
  const { session, host } = tile;
  if (!session || tile.ending) throw new Error(`${tile.label} has no history to show, since it is not attached`);
  const close = (text?: string) => {
    ui.close((overlay) => overlay === copy);
    if (!text) return;
    context.copied = text;
    context.terminal.alert('clipboard', `\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  };
  const arrived = new Condition();
  let loading = Promise.resolve();
  let fetches = 0;
  const fetch = () => {
    const own = ++fetches;
    const wanted = () => own === fetches && ui.replacing(tile) === copy;
    let shown = false;
    const onPage = (page: HistoryPage, first: boolean) => {
      if (wanted()) copy[first ? 'load' : 'loadOlder'](page);
      shown = true;
      arrived.notify();
      context.update();
      return wanted();
    };
    loading = loadHistory(host.client, session.id, onPage).catch((error) => {
      if (!wanted()) return;
      if (shown) copy.loadOlder({ lines: [], wrapped: [] });
      else close();
      context.notice(`${shown ? 'the older' : 'the'} history did not arrive: ${messageOf(error)}`);
    });
  };
  const copy = Object.assign(new CopyMode(ui.places().get(tile)?.rows ?? 1, { fetch, close }), { tile });
  ui.open(copy);
  context.update();
  // Later keys wait for the history, since only then is it known which of them leaves copy mode.
  if (host.live) await within(ANSWER_MS, Promise.race([loading, arrived.next().then(() => pause(OLDER_MS))]));
}
