// Composes a frame from the layout and the overlays: each tile's picture, the titles, and the panels over them.

import type { Rect, Size } from '../../../protocol/fields';
import type { InputModes, Screen, ScreenUpdate } from '../../../protocol/screen';
import { stripControls } from '../../../protocol/text';
import { NO_INPUT_MODES } from '../../../terminal/modes';
import { type Frame, type Span, wholeRow } from '../../../terminal/paint/frame';
import { ellipsize, fit } from '../../../terminal/paint/line';
import { type Look, recolour } from '../../../terminal/paint/recolour';
import { textWidth } from '../../../terminal/width';
import type { Overlay, Panel } from '../overlays/overlay';
import { accent, faint, focusBar } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { titleOf, wallStatusLine } from '../wall/titles';
import { type Surroundings, statusLine } from './whereabouts';

const SGR_MOUSE = 1006;
const CLICKS = 1000;
const DRAGS = 1002;

type Picture = Pick<Screen, 'lines'> & Pick<Frame, 'cursor' | 'modes'>;

/** The modes while mux itself reads the input. Bracketed paste keeps pasted text from being taken for commands. */
const OWN_MODES: InputModes = { ...NO_INPUT_MODES, paste: true };

const EMPTY: Picture = { lines: [], cursor: { x: 0, y: 0, visible: false, shape: 0 }, modes: OWN_MODES };

const RULE = faint('│');

/** Caches each tile's fitted rows. Fitting lines is most of a frame's cost, and few lines change between frames. */
const drawn = new WeakMap<Tile, Map<number, Span & { line: string; look?: Look }>>();

function spanOf(tile: Tile, y: number, line: string, { x, cols }: Rect, look?: Look): Span {
  const spans = drawn.get(tile) ?? new Map();
  const last = spans.get(y);
  const sameLook = last?.look?.colours === look?.colours && last?.look?.reversed === look?.reversed;
  if (last?.line === line && last.x === x && last.width === cols && sameLook) return last;
  const span = { x, width: cols, text: fit(recolour(line, cols, look), cols), line, look };
  drawn.set(tile, spans.set(y, span));
  return span;
}

/**
 * The terminal always reports the mouse in SGR encoding, and the mouse router converts each report for the program.
 * Beside other tiles mux needs drags, and all motion if a program in any of `tiles` wants that.
 */
function terminalModes(modes: InputModes, tiles: Tile[]): InputModes {
  const wanted = tiles.map(({ screen }) => Math.max(screen?.modes.mouse ?? 0, DRAGS));
  const mouse = Math.max(modes.mouse && Math.max(modes.mouse, CLICKS), ...wanted);
  return { ...modes, paste: true, mouse, mouseEncoding: mouse && SGR_MOUSE };
}

function pictureOf(tile: Tile, overlays: Overlay[], size: Size): Picture {
  const replaced = overlays.findLast(({ picture }) => picture)?.picture?.(size);
  // Typing in a scrolled tile goes to the program, so keep the program's input modes.
  if (replaced)
    return { ...replaced, modes: (overlays.some((each) => each.closesOnTyping) && tile.screen?.modes) || OWN_MODES };
  if (!tile.screen) return EMPTY;
  const { lines, cursor, modes } = overlays.find(({ guessed }) => guessed)?.guessed ?? tile.screen;
  return { lines, modes, cursor: cursorWithin(size, cursor, tile) };
}

/** A cursor that lies outside the tile's body is hidden. */
function cursorWithin({ cols, rows }: Size, cursor: Screen['cursor'], { ending }: Tile): Screen['cursor'] {
  const y = Math.min(cursor.y, rows - 1);
  const visible = cursor.visible && !ending && cursor.x <= cols && y === cursor.y;
  return { x: Math.min(cursor.x, cols - 1), y: Math.max(y, 0), visible, shape: cursor.shape };
}

function cursorInFrame(body: Rect, { x, y, visible, shape }: Screen['cursor'], look?: Look): Frame['cursor'] {
  return { x: body.x + x, y: body.y + y, visible, shape, colour: look?.colours.cursor };
}

/** Joins the overlays' panels, topmost first. One that is being typed into goes last, so its line stays visible. */
export function joinPanels(overlays: Overlay[], { cols, rows }: Size): Panel {
  const panels = overlays.flatMap((overlay) => overlay.panel?.(cols) ?? []).reverse();
  const typing = panels.find(({ caret }) => caret !== undefined);
  const lines = panels.flatMap((panel) => (panel === typing ? [] : panel.lines));
  if (!typing) return { lines: lines.slice(0, rows) };
  lines.push(...typing.lines);
  return { lines: lines.slice(Math.max(lines.length - rows, 0)), caret: typing.caret };
}

/**
 * Places a panel at the bottom of an area, or at the top if it would hide the cursor's row or the row above. With
 * `staysLow` it goes just above those two rows instead. The cursor moves to a panel that is being typed into, and is
 * hidden under any other.
 */
function placePanel(
  { lines, caret }: Panel,
  rows: number,
  { cursor, modes }: Omit<Picture, 'lines'>,
  staysLow = false,
) {
  const height = lines.length;
  const above = cursor.y - 1 - height;
  const top = cursor.y >= rows - height && above >= 0 ? (staysLow ? above : 0) : rows - height;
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

/** The rest of a popup's border. Its title and its left rule are drawn as any tile's are. */
function drawPopupBorder(rows: Span[][], { x, y, cols, rows: height }: Rect, size: Size): void {
  if (x === 0 || y === 0 || x + cols >= size.cols) return;
  const put = (row: number, at: number, text: string) =>
    rows[row]?.push({ x: at, width: textWidth(text), text: accent(text) });
  for (let row = y - 1; row < y + height; row++) put(row, x + cols, row < y ? '┐' : '│');
  put(y + height, x - 1, `└${'─'.repeat(cols)}┘`);
}

/** `onNormalScreen`: a shrinking window would push the top rows into the scrollback, so no panel may take their place. */
export function compose(
  surroundings: Surroundings,
  overlays: Overlay[],
  now: number,
  { onNormalScreen = false } = {},
): Frame {
  const { ui } = surroundings;
  const { size, fullScreenTile } = ui;
  const [arrangement, places] = [ui.arrange(), ui.places()];
  const rows: Span[][] = Array.from({ length: size.rows }, () => []);
  const cover = overlays.findLast(({ tile, picture }) => !tile && picture)?.picture?.(size);
  let focus: Omit<Picture, 'lines'> = { ...EMPTY, ...cover };
  for (let y = 0; cover && y < size.rows; y++) rows[y] = wholeRow(cover.lines[y] ?? '', size.cols);
  for (const [tile, body] of cover ? [] : places) {
    const isPopup = arrangement.popup !== undefined && tile === ui.focused;
    const put = (y: number, line: string, look?: Look) => {
      const rule = isPopup ? accent(y < 0 ? '┌' : '│') : RULE;
      if (body.x > 0) rows[body.y + y]?.push({ x: body.x - 1, width: 1, text: rule });
      rows[body.y + y]?.push(spanOf(tile, y, line, body, look));
    };
    const own = overlays.filter((overlay) => overlay.tile === tile);
    const picture = pictureOf(tile, own, body);
    const panel = joinPanels(own, body);
    const { top, cursor, modes } = placePanel(panel, body.rows, picture);
    if (body.y > 0) put(-1, titleOf(ui, tile, body.cols, now));
    const look = tile.screen && { colours: tile.screen.colours, reversed: tile.screen.reversed };
    for (let y = 0; y < body.rows; y++) {
      const panelLine = panel.lines[y - top];
      put(y, panelLine ?? picture.lines[y] ?? '', panelLine === undefined ? look : undefined);
    }
    if (isPopup) drawPopupBorder(rows, body, size);
    if (tile === ui.focused) focus = { modes, cursor: cursorInFrame(body, cursor, look) };
  }
  if (arrangement.status && !cover) rows[size.rows - 1] = wholeRow(wallStatusLine(ui, arrangement), size.cols);
  if (ui.hasStatusLine && ui.focused && !cover) {
    rows[size.rows - 1] = wholeRow(statusLine(surroundings, ui.focused, size.cols), size.cols);
  }

  const overAll = overlays.filter(({ tile }) => !tile);
  const panel = joinPanels(overAll, size);
  const { top, cursor, modes } = placePanel(panel, size.rows, focus, onNormalScreen);
  rows.splice(top, panel.lines.length, ...panel.lines.map((line) => wholeRow(line, size.cols)));
  const label = overlays.findLast((overlay) => overlay.label)?.label;
  const labelRow = top === 0 ? panel.lines.length : 0;
  if (label && rows[labelRow]) rows[labelRow] = withLabel(rows[labelRow][0]?.text ?? '', label, size.cols);
  const title = ui.onWall ? '' : stripControls(ui.focused?.screen?.title ?? '');
  const wrapped = fullScreenTile?.screen?.wrapped;
  return { size, rows, cursor, modes: terminalModes(modes, fullScreenTile ? [] : [...places.keys()]), title, wrapped };
}

/**
 * A frame of tiles with nothing over them. It follows changes to their text and their cursor without being composed
 * again, which would take most of an echo's time.
 */
export class BareFrame {
  private constructor(
    public frame: Frame,
    private readonly places: Map<Tile, Rect>,
    private readonly focused: Tile | undefined,
  ) {}

  /** For a frame that has just been composed. Undefined if anything lies over a tile, or one fills the terminal. */
  static of(frame: Frame, ui: UiState, overlays: Overlay[]): BareFrame | undefined {
    const isBare = overlays.length === 0 && !ui.arrange().popup && !ui.fullScreenTile;
    return isBare ? new BareFrame(frame, ui.places(), ui.focused) : undefined;
  }

  /** Returns false if the update changes more than text and cursor, so that a new frame must be composed. */
  follow(tile: Tile, { changed, facts, colours }: ScreenUpdate): boolean {
    const { frame } = this;
    const { screen } = tile;
    const body = this.places.get(tile);
    if (!body || !screen || facts || colours) return false;
    const look = { colours: screen.colours, reversed: screen.reversed };
    const rows = frame.rows.slice();
    for (const [y, line] of changed) {
      const spans = y < body.rows && rows[body.y + y];
      if (spans) rows[body.y + y] = spans.map((span) => (span.x === body.x ? spanOf(tile, y, line, body, look) : span));
    }
    const cursor =
      tile === this.focused ? cursorInFrame(body, cursorWithin(body, screen.cursor, tile), look) : frame.cursor;
    this.frame = { ...frame, rows, cursor };
    return true;
  }
}
