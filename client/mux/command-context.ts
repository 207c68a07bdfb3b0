// What the functions that carry out chords have in common.

import { within } from '../../protocol/wait';
import type { Sources } from './picker/sources';
import type { Tile } from './tile';
import type { Tiles, TilesContext } from './tiles';

/** How long later keys wait for a daemon that an action has asked something. A slower link is about to be replaced. */
export const ANSWER_MS = 2000;

/** A session that has only just been asked for has no id yet. */
export async function answered(tile: Tile): Promise<void> {
  if (tile.host.live) await within(ANSWER_MS, tile.answered());
}

export interface CommandContext extends TilesContext {
  readonly tiles: Tiles;
  readonly sources: Sources;
  /** What copy mode last took. */
  copied: string | undefined;
  /** As if the terminal had pasted it. */
  paste(text: string, how: { bracketed: boolean }): void;
  detach(): void;
}
