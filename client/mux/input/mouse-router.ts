// Decides what the mouse does: moves the focus, drags a border, scrolls or selects a tile's history, or reaches a program.
// An event acts on the tile under the mouse, whichever tile has the focus. A drag stays with the tile where it began.
import { toBytes } from '../../../protocol/bytes';
import type { Rect } from '../../../protocol/fields';
import type { Screen, TerminalReport } from '../../../protocol/screen';
import { type Border, borderAt } from '../../../protocol/workspace/split-geometry';
import { encodeKey } from '../../../terminal/input/encode';
import { BUTTON, buttonOf, encodeMouse, isClick, isMotion, type Mouse, wheelStep } from '../../../terminal/input/mouse';
import { type InputEvent, isTyped } from '../../../terminal/input/sequence';
import { slotAt } from '../layout';
import type { Overlay, SelectionUnit } from '../overlays/overlay';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { ClickCounter, MULTI_CLICK_MS } from './clicks';

/** Rows for one notch of the wheel, as terminals scroll. */
const WHEEL_ROWS = 3;

export interface MouseRouterEvents {
  send(tile: Tile, bytes: Uint8Array, typed: boolean): void;
  /** Opens a view of the tile's history, if it has one. */
  openHistory(tile: Tile): Overlay | undefined;
  /** Pastes what the user copied last into the focused tile. */
  pasteCopied(): void;
  /** The UI state has changed. `resized` means that the sizes of tiles have changed too. */
  changed(resized?: boolean): void;
}

/** A selection with the left button, which was pressed at `from`. */
interface Selecting {
  tile: Tile;
  from: Mouse;
  unit: SelectionUnit;
}

/** What a button acts on, from its press to its release. */
type Target = { border: Border } | Selecting | { program: Tile } | 'nothing';

export class MouseRouter {
  cell: TerminalReport['cell'];
  /** The target of each button that is held. */
  private readonly targets = new Map<number, Target>();
  private readonly clicks = new ClickCounter();
  /** A double-click or a triple-click is copied after a pause, in which it can be seen and a third click may come. */
  private pending: { copy(): void; timer: NodeJS.Timeout } | undefined;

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
      // A passed-through session gets the report unchanged, since it may be in pixels and not in cells.
      this.events.send(focused, event.bytes, isTyped(event));
    } else if (wheel) this.turnWheel(mouse, wheel);
    else {
      const button = buttonOf(mouse);
      if (isClick(mouse)) this.targets.set(button, this.press(mouse));
      // In the oldest encodings, a release does not name its button.
      const [held] = mouse.release && button === BUTTON.none ? this.targets.keys() : [];
      this.follow(mouse, this.targets.get(held ?? button) ?? this.hovered(mouse));
      if (mouse.release) this.targets.delete(held ?? button);
    }
  }

  /** Copies a double-click's word now, because the user has gone on to something else. */
  settle(): void {
    this.clicks.reset();
    this.takePending()?.();
  }

  private takePending(): (() => void) | undefined {
    const { pending } = this;
    clearTimeout(pending?.timer);
    this.pending = undefined;
    return pending?.copy;
  }

  /** The target of motion without a button, and of a sideways wheel. */
  private hovered(mouse: Mouse): Target {
    const { tile, inBody } = this.tileAt(mouse) ?? {};
    return tile && inBody ? { program: tile } : 'nothing';
  }

  private tileAt({ x, y }: Mouse): { tile: Tile; inBody: boolean } | undefined {
    const slot = slotAt(this.ui.arrange(), x, y);
    return slot && { tile: this.ui.tiles[slot.index] as Tile, inBody: x >= slot.body.x && y >= slot.body.y };
  }

  /** On the wall, a click that moves the focus does not reach the program. */
  private press(mouse: Mouse): Target {
    const { ui } = this;
    const button = buttonOf(mouse);
    const isLeft = button === BUTTON.left;
    if (!isLeft) this.settle();
    const unit = isLeft ? this.clicks.press(mouse, Date.now()) : 'cell';
    const copy = this.takePending();
    if (unit !== 'line') copy?.();
    const { split, popup } = ui.arrange();
    const border = split && !popup && isLeft && !ui.focused?.readOnly && borderAt(split, ui.area, mouse.x, mouse.y);
    const { tile, inBody } = this.tileAt(mouse) ?? {};
    const onlyFocuses = ui.onWall && tile !== ui.focused;
    if (!border || border.axis === 'rows') ui.focus(tile);
    this.events.changed();
    if (border) return { border };
    if (!tile || !inBody) return 'nothing';
    if (tile.screen?.modes.mouse && !ui.replacing(tile)) return onlyFocuses ? 'nothing' : { program: tile };
    if (button === BUTTON.middle) this.events.pasteCopied();
    return isLeft ? { tile, from: mouse, unit } : 'nothing';
  }

  private follow(mouse: Mouse, target: Target): void {
    const { ui } = this;
    if (target === 'nothing') return;
    if ('border' in target) {
      const { split } = ui.arrange();
      const position = target.border.axis === 'columns' ? mouse.x : mouse.y;
      if (!split || !isMotion(mouse)) return;
      const { axis, tile: session } = target.border;
      ui.focused?.host.workspaces.change({ kind: 'moveBorder', session, axis, position, size: ui.area });
      this.events.changed(true);
    } else if ('from' in target) this.select(target, mouse);
    else if (!ui.replacing(target.program)) this.toProgram(target.program, mouse);
  }

  private select({ tile, from, unit }: Selecting, to: Mouse): void {
    const place = this.ui.places().get(tile);
    const moved = from.x !== to.x || from.y !== to.y;
    const overlay = this.ui.replacing(tile) ?? (moved || unit !== 'cell' ? this.events.openHistory(tile) : undefined);
    if (!place || !overlay) return;
    const inTile = ({ x, y }: Mouse) => ({ x: inside(x - place.x, place.cols), y: y - place.y });
    const phase = isClick(to) ? 'press' : to.release ? 'release' : 'move';
    const tell = () => {
      overlay.drag?.({ phase, from: inTile(from), at: inTile(to), unit });
      this.events.changed();
    };
    if (phase === 'release' && moved) this.clicks.reset();
    if (phase !== 'release' || moved || unit === 'cell') tell();
    else this.pending = { copy: tell, timer: setTimeout(() => this.settle(), MULTI_CLICK_MS).unref() };
  }

  /** The alternate screen has no history, so there the wheel sends cursor keys, as it does in a terminal. */
  private turnWheel(mouse: Mouse, wheel: number): void {
    this.settle();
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
