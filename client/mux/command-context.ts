// The parts of the client that a chord's command may use.

import { within } from '../../protocol/wait';
import type { LaptopContext } from '../core/laptop/context';
import type { Sources } from './picker/sources';
import type { Tile } from './tile';
import type { Tiles } from './tiles';
import type { TilesContext } from './tiles-context';

/** How long later keystrokes wait for a daemon to answer a command. A link that is slower is about to be replaced. */
export const ANSWER_MS = 2000;

/** Waits briefly for the daemon to accept the tile's attachment. Until then, a new session has no id. */
export async function answered(tile: Tile): Promise<void> {
  if (tile.host.live) await within(ANSWER_MS, tile.answered());
}

export interface CommandContext extends TilesContext, LaptopContext {
  readonly tiles: Tiles;
  /** Undefined until the picker first opens. */
  sources: Sources | undefined;
  /** The text that was last copied in copy mode. */
  copied: string | undefined;
  /** Routes the text as if the terminal had pasted it. */
  paste(text: string, how: { bracketed: boolean }): void;
  detach(): void;
}
