// Decides what the mouse does: moves the focus, drags a border, scrolls or selects a tile's history, or reaches a program.
import { toBytes } from '../../protocol/bytes';
import type { Screen, TerminalReport } from '../../protocol/screen';
import { encodeKey } from '../../terminal/input/encode';
import { encodeMouse, isClick, isLeft, isMotion, type Mouse, wheelStep } from '../../terminal/input/mouse';
import { type InputEvent, isTyped } from '../../terminal/input/sequence';
import { slotAt } from './layout';
import type { Overlay } from './overlays/overlay';
import type { Rect } from './rect';
import { type Border, borderAt, withBorderAt } from './splits/geometry';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** Rows for one notch of the wheel, as terminals scroll. */
const WHEEL_ROWS = 3;

export interface MouseRouterEvents {
  send(tile: Tile, bytes: Uint8Array, typed: boolean): void;
  /** Opens a view of the tile's history, if it has one. */
  openHistory(tile: Tile): Overlay | undefined;
  /** The UI state has changed. `resized`: so have the sizes of tiles. */
  changed(resized?: boolean): void;
}

/** What has the mouse, from a button's press to its release. `from` is where a selection would begin. */
type Drag = { border: Border } | { tile: Tile; from?: Mouse } | 'nothing';

export class MouseRouter {
  cell: TerminalReport['cell'];
  private drag: Drag | undefined;

  constructor(
    private readonly ui: UiState,
    private readonly events: MouseRouterEvents,
  ) {}

  route(event: InputEvent & { kind: 'mouse' }, focused: Tile): void {
    const { ui } = this;
    const { mouse } = event;
    const wheel = wheelStep(mouse);
    if (ui.cover) {
      if (wheel) this.scroll(ui.cover, wheel);
    } else if (ui.fullScreenTile?.hasContent && !focused.screen && !ui.hides(focused)) {
      // A session that is passed through may have asked for pixels, which no slot would hold.
      this.events.send(focused, event.bytes, isTyped(event));
    } else if (wheel) this.turnWheel(mouse, wheel);
    else {
      if (isClick(mouse)) this.drag = this.press(mouse);
      this.follow(mouse, this.drag ?? { tile: focused });
      if (mouse.release) this.drag = undefined;
    }
  }

  private tileAt({ x, y }: Mouse): { tile: Tile; inBody: boolean } | undefined {
    const slot = slotAt(this.ui.arrange(), x, y);
    return slot && { tile: this.ui.tiles[slot.index] as Tile, inBody: x >= slot.body.x && y >= slot.body.y };
  }

  /** On the wall, a click that moves the focus does not reach the program. */
  private press(mouse: Mouse): Drag {
    const { ui } = this;
    const { split } = ui.arrange();
    const border = split && isLeft(mouse) && !ui.focused?.readOnly && borderAt(split, ui.size, mouse.x, mouse.y);
    const { tile, inBody } = this.tileAt(mouse) ?? {};
    const onlyFocuses = ui.onWall && tile !== ui.focused;
    if (!border || border.axis === 'rows') ui.focus(tile);
    this.events.changed();
    if (border) return { border };
    if (!tile || !inBody) return 'nothing';
    if (!tile.screen?.modes.mouse || ui.replacing(tile)) return isLeft(mouse) ? { tile, from: mouse } : 'nothing';
    return onlyFocuses ? 'nothing' : { tile };
  }

  private follow(mouse: Mouse, drag: Drag): void {
    const { ui } = this;
    if (drag === 'nothing') return;
    if ('border' in drag) {
      const { split } = ui.arrange();
      const position = drag.border.axis === 'columns' ? mouse.x : mouse.y;
      if (!split || !isMotion(mouse)) return;
      ui.focused?.host.splits.change(withBorderAt(split, ui.size, drag.border, position));
      this.events.changed(true);
    } else if (drag.from) this.select(drag.tile, drag.from, mouse);
    else if (!ui.replacing(drag.tile)) this.toProgram(drag.tile, mouse);
  }

  private select(tile: Tile, from: Mouse, to: Mouse): void {
    const place = this.ui.places().get(tile);
    const moved = from.x !== to.x || from.y !== to.y;
    const overlay = this.ui.replacing(tile) ?? (moved ? this.events.openHistory(tile) : undefined);
    if (!place || !overlay) return;
    const inTile = ({ x, y }: Mouse) => ({ x: inside(x - place.x, place.cols), y: y - place.y });
    if (isClick(to)) overlay.drag?.(inTile(from), 'press');
    else overlay.drag?.(inTile(to), to.release ? 'release' : 'move', inTile(from));
    this.events.changed();
  }

  /** The alternate screen has no history. There a terminal turns the wheel into cursor keys, and so does this. */
  private turnWheel(mouse: Mouse, wheel: number): void {
    const { tile } = this.tileAt(mouse) ?? {};
    if (!tile?.hasContent || !tile.screen) return;
    const { modes, alternate } = tile.screen;
    const overlay = this.ui.replacing(tile);
    if (overlay) this.scroll(overlay, wheel * WHEEL_ROWS);
    else if (modes.mouse) this.toProgram(tile, mouse);
    else if (alternate && !tile.readOnly) {
      const key = encodeKey(wheel < 0 ? 'Up' : 'Down', modes.cursorKeys) ?? '';
      this.events.send(tile, toBytes(key.repeat(WHEEL_ROWS)), true);
    } else if (wheel < 0) this.scroll(this.events.openHistory(tile), wheel * WHEEL_ROWS);
  }

  private scroll(overlay: Overlay | undefined, rows: number): void {
    overlay?.scroll?.(rows);
    this.events.changed();
  }

  private toProgram(tile: Tile, mouse: Mouse): void {
    const [place, screen] = [this.ui.places().get(tile), tile.hasContent && tile.screen];
    const bytes = place && screen && encodeMouse(inSession(mouse, place, screen), screen.modes, this.cell);
    if (bytes) this.events.send(tile, bytes, !isMotion(mouse));
  }
}

const inside = (at: number, length: number) => Math.max(0, Math.min(at, length - 1));

/** The session's cell that is under the mouse. A drag that leaves the tile stays at its edge. */
function inSession(mouse: Mouse, place: Rect, { origin, size }: Screen): Mouse {
  return {
    ...mouse,
    x: inside(origin.x + inside(mouse.x - place.x, place.cols), size.cols),
    y: inside(origin.y + inside(mouse.y - place.y, place.rows), size.rows),
  };
}
