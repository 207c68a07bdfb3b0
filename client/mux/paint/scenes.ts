// Composes the frame for one session in full screen. This is where everything that paints is loaded from.
import { stripControls } from '../../../protocol/text';
import type { Desk } from '../desk';
import type { Tile } from '../tile';
import { type Cover, deskCover, limit, linkCover, NO_COVER, stack } from './cover';
import type { Frame, Span } from './frame';
import { fit } from './line';
import { covered, mirrored, pictureOf } from './picture';

export { wallFrame } from '../wall/scene';

function wholeRows(lines: string[], width: number): Span[][] {
  return lines.map((line) => [{ x: 0, width, text: fit(line, width) }]);
}

function coverOf(desk: Desk, tile: Tile, now: number): Cover {
  return stack(deskCover(desk, now), linkCover(desk, tile, now));
}

/** What lies over the session, for when its screen is not known. */
export function coverRows(desk: Desk, tile: Tile, now: number): Span[][] {
  return wholeRows(limit(coverOf(desk, tile, now), desk.size.rows).lines, desk.size.cols);
}

/** The frame, and the same with nothing over the session. */
export function fullFrame(desk: Desk, tile: Tile, now: number): { frame: Frame; bare: Frame } {
  const { size } = desk;
  const picture = pictureOf(tile, size);
  const title = stripControls(tile.screen?.title ?? '');
  const frameWith = (cover: Cover): Frame => {
    const { lines, cursor, modes } = covered(picture, cover, size.rows);
    return { size, rows: wholeRows(lines, size.cols), cursor, modes: mirrored(modes), title };
  };
  const cover = coverOf(desk, tile, now);
  const bare = frameWith(NO_COVER);
  return { frame: cover.lines.length > 0 ? frameWith(cover) : bare, bare };
}
