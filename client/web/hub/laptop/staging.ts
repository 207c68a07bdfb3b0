// What uploads and downloads share. Each passes through a private folder on the hub's machine, so that the transfer to
// or from the host is the one that `mux` makes, and goes on after a lost link.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFolder } from '../../../../machine/folders';
import type { Contents } from '../../../../protocol/channels/transfer';
import { describeNames, describeProgress } from '../../../../transport/files/describe';
import { fileFailure } from '../../../../transport/files/file-failure';
import { withStagingFolder } from '../../../../transport/files/unpack';
import { removeAbandoned } from '../../../core/laptop/download';
import type { TransferNews } from '../../messages';

/** How often the page hears of progress. A transfer that ends sooner than this never shows any. */
const TICK_MS = 250;

/** The page's request that a transfer belongs to. */
export interface PageRequest {
  signal: AbortSignal;
  emit(news: TransferNews): void;
}

export interface Stage {
  /** Such as "Uploading". */
  verb: string;
  contents: Contents;
  end: { readonly moved: number; readonly interrupted?: boolean };
}

/** Runs a transfer in a folder of its own, and tells the page the progress of whichever stage it is in. */
export async function staged<Value>(
  page: PageRequest,
  stage: () => Stage,
  transfer: (folder: string) => Promise<Value>,
): Promise<Value> {
  const parent = join(cacheFolder(), 'muxweb');
  const ticker = setInterval(() => {
    const { verb, contents, end } = stage();
    const state = `${describeProgress(end.moved, contents)}${end.interrupted ? ', interrupted' : ''}`;
    page.emit({ progress: `${verb} ${describeNames(contents.names)}: ${state}` });
  }, TICK_MS);
  try {
    await mkdir(parent, { recursive: true, mode: 0o700 });
    removeAbandoned(parent);
    return await withStagingFolder(parent, transfer);
  } catch (error) {
    throw fileFailure(error, `muxweb cannot write to ${parent}`, 'check its room and its owner');
  } finally {
    clearInterval(ticker);
  }
}
