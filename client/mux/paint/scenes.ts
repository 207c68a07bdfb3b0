// Composes the frame for one session in full screen. This is where everything that paints is loaded from.
import { stripControls } from '../../../protocol/text';
import type { Frame, Span } from '../../../terminal/paint/frame';
import { fit } from '../../../terminal/paint/line';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { type Cover, deskCover, limit, linkCover, NO_COVER, stack } from './cover';
import { covered, mirrored, pictureOf } from './picture';

export { wallFrame } from '../wall/scene';

function wholeRows(lines: string[], width: number): Span[][] {
  return lines.map((line) => [{ x: 0, width, text: fit(line, width) }]);
}

function coverOf(ui: UiState, tile: Tile, now: number): Cover {
  return stack(deskCover(ui, now), linkCover(ui, tile, now));
}

/** What lies over the session, for when its screen is not known. */
export function coverRows(ui: UiState, tile: Tile, now: number): Span[][] {
  return wholeRows(limit(coverOf(ui, tile, now), ui.size.rows).lines, ui.size.cols);
}

/** The frame, and the same with nothing over the session. */
export function fullFrame(ui: UiState, tile: Tile, now: number): { frame: Frame; bare: Frame } {
  const { size } = ui;
  const picture = pictureOf(tile, size);
  const title = stripControls(tile.screen?.title ?? '');
  const frameWith = (cover: Cover): Frame => {
    const { lines, cursor, modes } = covered(picture, cover, size.rows);
    return { size, rows: wholeRows(lines, size.cols), cursor, modes: mirrored(modes), title };
  };
  const cover = coverOf(ui, tile, now);
  const bare = frameWith(NO_COVER);
  return { frame: cover.lines.length > 0 ? frameWith(cover) : bare, bare };
}
