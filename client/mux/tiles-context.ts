// What the code that manages tiles needs from the rest of the client, and from each other.
import type { ChordAction } from '../chords';
import type { AttachOptions } from '../core/attachment/attachment';
import type { Answer, ConsentRequest } from '../core/laptop/consent';
import type { TileHost, TileHosts } from './host';
import type { InstallContext } from './install-prompt';
import type { Display } from './screen/display';
import type { TerminalOutput } from './screen/output';
import type { Tile, TileRequest } from './tile';

export interface TilesContext extends InstallContext {
  readonly hosts: TileHosts;
  readonly display: Display;
  readonly terminal: TerminalOutput;
  readonly place: AttachOptions['place'];
  /** Whether the client has ever taken over the terminal. */
  readonly hasOpened: boolean;
  /** `resized`: the user has changed the sizes of the tiles in sight. */
  update(resized?: boolean): void;
  askConsent(request: ConsentRequest): Promise<Answer>;
  /** Runs the action as if the user had pressed its chord. */
  perform(action: ChordAction<'terminal'>): void;
  /** Passes a session's desktop notification to the terminal, if that session has the focus. */
  passOn(tile: Tile, text: string): void;
  /** A session whose input queue was full has room again, or is gone. */
  drained(): void;
  /** Called with the last live tile, once that has ended or been dismissed. */
  onNoTilesLeft(tile: Tile): void;
}

export interface TileList {
  add(host: TileHost, request: TileRequest): Tile;
  addSibling(tile: Tile, options: { name?: string; cwd?: string }): Tile;
  turnTo(host: TileHost, session: { id: string; name: string }): void;
  remove(tile: Tile): void;
  /** Removes the tile's lines from the wall file. */
  forget(tile: Tile): void;
}
