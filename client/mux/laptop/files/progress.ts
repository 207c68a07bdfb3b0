// Shows each running transfer in a row that takes no typing, and cancels one.

import type { Contents } from '../../../../protocol/channels/transfer';
import { describeNames, describeProgress } from '../../../../transport/files/describe';
import { CANCELLED, type TransferEnd } from '../../../../transport/files/transfer-end';
import { bars, type Overlay } from '../../overlays/overlay';
import { plainBar } from '../../styles';
import type { UiState } from '../../ui-state';

/** How often the row is drawn again. A transfer that ends sooner than this never shows one. */
const TICK_MS = 250;

export interface ProgressContext {
  readonly ui: UiState;
  update(): void;
}

/** Keeps the row in sight until `running` settles, and returns it. `verb` is such as "uploading". */
export async function showProgress<Value>(
  context: ProgressContext,
  { verb, end, contents }: { verb: string; end: TransferEnd; contents: Contents },
  running: Promise<Value>,
): Promise<Value> {
  const { ui } = context;
  const line = () => {
    const state = `${describeProgress(end.moved, contents)}${end.interrupted ? ', interrupted' : ''}`;
    return `mux: ${verb} ${describeNames(contents.names)}: ${state}; ${ui.keymap.describe('cancel-transfer')} cancels`;
  };
  const overlay: Overlay = { panel: (width) => bars([line()], width, plainBar) };
  const cancel = () => end.stop(CANCELLED);
  let shown = '';
  const ticker = setInterval(() => {
    if (shown === line()) return;
    if (!shown) ui.open(overlay);
    shown = line();
    context.update();
  }, TICK_MS);
  ui.transfers.add(cancel);
  try {
    return await running;
  } finally {
    clearInterval(ticker);
    ui.transfers.delete(cancel);
    ui.close((each) => each === overlay);
    context.update();
  }
}
