// What the functions that carry out chords have in common.
import type { Tiles, TilesContext } from './tiles';

/** How long later keys wait for a daemon that an action has asked something. A slower link is about to be replaced. */
export const ANSWER_MS = 2000;

export interface CommandContext extends Pick<TilesContext, 'ui' | 'terminal' | 'update' | 'notice'> {
  readonly tiles: Tiles;
  detach(): void;
}
