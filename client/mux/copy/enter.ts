// Opens a tile's history, in copy mode or in the mouse's scroll view, and loads it page by page.

import { messageOf } from '../../../protocol/failure';
import { Condition, pause, within } from '../../../protocol/wait';
import { ANSWER_MS, answered, type CommandContext } from '../command-context';
import type { Overlay } from '../overlays/overlay';
import type { Tile } from '../tile';
import { copyToClipboard } from './clipboard';
import { type HistoryPage, loadHistory } from './loader';
import { CopyMode } from './mode';
import { ScrollView } from './scroll-view';

/** How long keystrokes wait for older pages after the first page. On a fast link, all pages arrive in this time. */
const OLDER_MS = 300;

/** How often a scroll view that has enough history is polled for whether it needs more. */
const WANTS_MS = 50;

type HistoryView = CopyMode | ScrollView;

function close(context: CommandContext, view: Overlay, copied?: string): void {
  context.ui.close((overlay) => overlay === view);
  if (!copied) return;
  context.copied = copied;
  void copyToClipboard(context, copied);
}

/** Loads pages into the view for as long as it is open and `isCurrent` holds. */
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
  const view: ScrollView = new ScrollView(tile.screen, (copied) => close(context, view, copied));
  context.ui.open(Object.assign(view, { tile }));
  void feed(context, tile, view, {});
  return view;
}

/** If a scroll view is open, copy mode replaces it at the same position. */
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
  // Later keystrokes wait for the history, because only running them shows which one leaves copy mode.
  if (host.live) await within(ANSWER_MS, Promise.race([loading, arrived.next().then(() => pause(OLDER_MS))]));
  if (scrolled) copy.scroll(-scrolled.rowsBack);
}
