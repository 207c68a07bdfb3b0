// How `mux` answers a host's requests. The code of each answer loads on first use.
import type { Settings } from '../../../machine/settings';
import type { LaptopContext } from '../../core/laptop/context';
import type { LaptopAnswers } from '../../core/laptop/services';
import type { TileHost } from '../host';
import type { UiState } from '../ui-state';

export function laptopAnswers(
  context: LaptopContext & { readonly settings: Settings; readonly ui: UiState; update(): void },
  host: TileHost,
): LaptopAnswers {
  return {
    mayAsk: () => context.ui.tiles.some((tile) => tile.host === host && tile.attachment && !tile.readOnly),
    download: async (request) => (await import('./files/download')).answerDownload(context, request),
    openUrl: async (request) => (await import('./open-url')).answerOpenUrl(context, request),
  };
}
