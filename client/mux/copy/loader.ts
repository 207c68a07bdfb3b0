// Fetches a session's history for copy mode, the newest page first, at a pace that suits the link.

import { hasTrait } from '../../../protocol/failure';
import { malformed } from '../../../protocol/link/frame';
import { HISTORY, type Result } from '../../../protocol/requests';
import { pause } from '../../../protocol/wait';
import type { Client } from '../../core/client';

/**
 * Replies are sent ahead of output, so a page must be small enough not to stall a slow link. The size doubles while
 * pages arrive quickly.
 */
const PAGE_BYTES = { first: 32 * 1024, most: 512 * 1024 };
const QUICK_MS = 150;

export type HistoryPage = Result<typeof HISTORY>;

/** `onPage` gets each page in turn, and returns whether more are wanted. */
export async function loadHistory(
  client: Client,
  session: string,
  onPage: (page: HistoryPage, first: boolean) => Promise<boolean>,
): Promise<void> {
  let page = await client.call(HISTORY, { session, maxBytes: PAGE_BYTES.first });
  const { cols } = page.size;
  for (let first = true, maxBytes = PAGE_BYTES.first; (await onPage(page, first)) && page.older; first = false) {
    const params = { session, maxBytes, cols, before: page.older.before };
    const began = Date.now();
    // If the link is lost, ask for the same page again after the redial.
    const ask = (): Promise<HistoryPage> =>
      client
        .call(HISTORY, params)
        .catch((error) => (hasTrait(error, 'routine') ? pause(QUICK_MS).then(ask) : Promise.reject(error)));
    page = await ask();
    if (page.older && page.older.before >= params.before) throw malformed('a page of history that leads nowhere');
    const quick = Date.now() - began < QUICK_MS + (client.rttMs ?? 0);
    maxBytes = quick ? Math.min(maxBytes * 2, PAGE_BYTES.most) : Math.max(maxBytes / 2, PAGE_BYTES.first);
  }
}
