// Composes a frame from the layout and the overlays: each tile's picture, the titles, and the panels over them.

import type { Size } from '../../protocol/fields';
import type { InputModes, Screen } from '../../protocol/screen';
import { stripControls } from '../../protocol/text';
import { NO_INPUT_MODES } from '../../terminal/modes';
import { type Frame, type Span, wholeRow } from '../../terminal/paint/frame';
import { ellipsize, fit } from '../../terminal/paint/line';
import { textWidth } from '../../terminal/width';
import type { Overlay, Panel } from './overlays/overlay';
import type { Rect } from './rect';
import { faint, focusBar } from './styles';
import type { Tile } from './tile';
import type { UiState } from './ui-state';
import { statusLine, titleOf } from './wall/titles';

const SGR_MOUSE = 1006;
const CLICKS = 1000;
const DRAGS = 1002;

type Picture = Pick<Screen, 'lines' | 'cursor' | 'modes'>;

/** For input that mux reads itself. With pastes marked, none is taken for commands. */
const OWN_MODES: InputModes = { ...NO_INPUT_MODES, paste: true };

const EMPTY: Picture = { lines: [], cursor: { x: 0, y: 0, visible: false, shape: 0 }, modes: OWN_MODES };

const RULE = faint('│');

/** Each tile's rows as they were last drawn. Fitting a line is most of a frame's cost, and few change between two. */
const drawn = new WeakMap<Tile, Map<number, Span & { line: string }>>();

function spanOf(tile: Tile, y: number, line: string, { x, cols }: Rect): Span {
  const spans = drawn.get(tile) ?? new Map();
  const last = spans.get(y);
  if (last?.line === line && last.x === x && last.width === cols) return last;
  const span = { x, width: cols, text: fit(line, cols), line };
  drawn.set(tile, spans.set(y, span));
  return span;
}

/** The terminal always reports the mouse in one encoding, and each report is encoded again for the program. */
function terminalModes(modes: InputModes, wantDrags: boolean): InputModes {
  const mouse = Math.max(modes.mouse && Math.max(modes.mouse, CLICKS), wantDrags ? DRAGS : 0);
  return { ...modes, paste: true, mouse, mouseEncoding: mouse && SGR_MOUSE };
}

function pictureOf(tile: Tile, overlays: Overlay[], size: Size): Picture {
  const replaced = overlays.findLast(({ picture }) => picture)?.picture?.(size);
  // What is typed at a scrolled tile is the program's, and must be in its encoding.
  if (replaced)
    return { ...replaced, modes: (overlays.some((each) => each.closesOnTyping) && tile.screen?.modes) || OWN_MODES };
  if (!tile.screen) return EMPTY;
  const { lines, cursor, modes } = overlays.find(({ guessed }) => guessed)?.guessed ?? tile.screen;
  const [x, y] = [Math.min(cursor.x, size.cols - 1), Math.min(cursor.y, size.rows - 1)];
  const visible = cursor.visible && !tile.ending && cursor.x <= size.cols && y === cursor.y;
  return { lines, modes, cursor: { x, y: Math.max(y, 0), visible, shape: cursor.shape } };
}

/** The panels of these overlays as one, topmost first. The one that is being typed into goes last, and is never cut. */
export function joinPanels(overlays: Overlay[], { cols, rows }: Size): Panel {
  const panels = overlays.flatMap((overlay) => overlay.panel?.(cols) ?? []).reverse();
  const typing = panels.find(({ caret }) => caret !== undefined);
  const lines = panels.flatMap((panel) => (panel === typing ? [] : panel.lines));
  if (!typing) return { lines: lines.slice(0, rows) };
  lines.push(...typing.lines);
  return { lines: lines.slice(Math.max(lines.length - rows, 0)), caret: typing.caret };
}

/**
 * Places a panel at the foot of an area, or at its top where it would hide the cursor's row or the one above. The
 * cursor goes to a panel that is being typed into, and hides under any other.
 */
function placePanel({ lines, caret }: Panel, rows: number, { cursor, modes }: Omit<Picture, 'lines'>) {
  const height = lines.length;
  const top = cursor.y >= rows - height && cursor.y - 1 >= height ? 0 : rows - height;
  if (caret !== undefined && height > 0) {
    return { top, cursor: { x: caret, y: top + height - 1, visible: true, shape: 0 }, modes: OWN_MODES };
  }
  return { top, cursor: { ...cursor, visible: cursor.visible && (cursor.y < top || cursor.y >= top + height) }, modes };
}

function withLabel(line: string, label: string, cols: number): Span[] {
  const text = ellipsize(` ${stripControls(label)} `, cols);
  const width = textWidth(text);
  return [...(width < cols ? wholeRow(line, cols - width) : []), { x: cols - width, width, text: focusBar(text) }];
}

export function compose(ui: UiState, overlays: Overlay[], now: number): Frame {
  const { size, fullScreenTile } = ui;
  const arrangement = ui.arrange();
  const rows: Span[][] = Array.from({ length: size.rows }, () => []);
  const cover = overlays.findLast(({ tile, picture }) => !tile && picture)?.picture?.(size);
  let focus: Omit<Picture, 'lines'> = { ...EMPTY, ...cover };
  for (let y = 0; cover && y < size.rows; y++) rows[y] = wholeRow(cover.lines[y] ?? '', size.cols);
  for (const [tile, body] of cover ? [] : ui.places()) {
    const put = (y: number, line: string) => {
      if (body.x > 0) rows[body.y + y]?.push({ x: body.x - 1, width: 1, text: RULE });
      rows[body.y + y]?.push(spanOf(tile, y, line, body));
    };
    const own = overlays.filter((overlay) => overlay.tile === tile);
    const picture = pictureOf(tile, own, body);
    const panel = joinPanels(own, body);
    const { top, cursor, modes } = placePanel(panel, body.rows, picture);
    if (body.y > 0) put(-1, titleOf(ui, tile, body.cols, now));
    for (let y = 0; y < body.rows; y++) put(y, panel.lines[y - top] ?? picture.lines[y] ?? '');
    if (tile === ui.focused) focus = { modes, cursor: { ...cursor, x: body.x + cursor.x, y: body.y + cursor.y } };
  }
  if (arrangement.status && !cover) rows[size.rows - 1] = wholeRow(statusLine(ui, arrangement), size.cols);

  const panel = joinPanels(
    overlays.filter(({ tile }) => !tile),
    size,
  );
  const { top, cursor, modes } = placePanel(panel, size.rows, focus);
  rows.splice(top, panel.lines.length, ...panel.lines.map((line) => wholeRow(line, size.cols)));
  const label = overlays.findLast((overlay) => overlay.label)?.label;
  const labelRow = top === 0 ? panel.lines.length : 0;
  if (label && rows[labelRow]) rows[labelRow] = withLabel(rows[labelRow][0]?.text ?? '', label, size.cols);
  const title = ui.onWall ? 'mux wall' : stripControls(ui.focused?.screen?.title ?? '');
  return { size, rows, cursor, modes: terminalModes(modes, !fullScreenTile), title };
}
