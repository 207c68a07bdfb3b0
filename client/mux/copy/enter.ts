// Opens a tile's history, in copy mode or under the mouse, and feeds it the pages.

import { messageOf } from '../../../protocol/failure';
import { Condition, pause, within } from '../../../protocol/wait';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import type { Overlay } from '../overlays/overlay';
import type { Tile } from '../tile';
import { type HistoryPage, loadHistory } from './loader';
import { CopyMode } from './mode';
import { ScrollView } from './scroll-view';

/** How long keys that were typed ahead wait for the older pages. On a fast link that is all of them. */
const OLDER_MS = 300;

/** How often a view that has enough history is asked whether it wants more. */
const WANTS_MS = 50;

type HistoryView = CopyMode | ScrollView;

function close(context: CommandContext, view: Overlay, copied?: string): void {
  context.ui.close((overlay) => overlay === view);
  if (!copied) return;
  context.copied = copied;
  context.terminal.alert('clipboard', `\x1b]52;c;${Buffer.from(copied).toString('base64')}\x07`);
}

/** Goes on for as long as the view is open and `isCurrent`. */
async function feed(
  context: CommandContext,
  tile: Tile,
  view: HistoryView,
  { isCurrent = () => true, onPage = () => {} },
) {
  const wanted = () => isCurrent() && context.ui.replacing(tile) === view;
  let shown = false;
  const take = async (page: HistoryPage, first: boolean) => {
    if (wanted()) view[first ? 'load' : 'loadOlder'](page);
    shown = true;
    onPage();
    context.update();
    while (page.older && wanted() && view instanceof ScrollView && !view.wantsOlder) await pause(WANTS_MS);
    return wanted();
  };
  await loadHistory(tile.host.client, tile.id, take).catch((error) => {
    if (!wanted()) return;
    if (shown) view.loadOlder({ lines: [], wrapped: [] });
    else close(context, view);
    context.notice(`${shown ? 'the older' : 'the'} history did not arrive: ${messageOf(error)}`);
  });
}

export function openScrollView(context: CommandContext, tile: Tile): Overlay | undefined {
  if (!tile.screen || !tile.host.live || tile.ending) return undefined;
  const view: ScrollView = new ScrollView(tile.screen, { close: (copied) => close(context, view, copied) });
  context.ui.open(Object.assign(view, { tile }));
  void feed(context, tile, view, {});
  return view;
}

/** It takes over from the mouse, where that has scrolled to. */
export async function enterCopyMode(context: CommandContext, tile: Tile): Promise<void> {
  const { ui } = context;
  if (ui.replacing(tile) instanceof CopyMode) return;
  await answered(tile);
  const { session, host } = tile;
  if (!session || tile.ending) throw new Error(`${tile.label} has no history to show, since it is not attached`);
  const [scrolled] = ui.close((overlay) => overlay.tile === tile && overlay instanceof ScrollView) as ScrollView[];
  const arrived = new Condition();
  let loading = Promise.resolve();
  let fetches = 0;
  const fetch = () => {
    const own = ++fetches;
    loading = feed(context, tile, copy, { isCurrent: () => own === fetches, onPage: arrived.notify });
  };
  const events = { fetch, close: (copied?: string) => close(context, copy, copied) };
  const copy: CopyMode = Object.assign(new CopyMode(ui.places().get(tile)?.rows ?? 1, events), { tile });
  ui.open(copy);
  fetch();
  context.update();
  // Later keys wait for the history, since only then is it known which of them leaves copy mode.
  if (host.live) await within(ANSWER_MS, Promise.race([loading, arrived.next().then(() => pause(OLDER_MS))]));
  if (scrolled) copy.scroll(-scrolled.rowsBack);
}
