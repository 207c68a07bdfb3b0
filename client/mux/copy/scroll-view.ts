// The scroll view shows a tile's history for the mouse: the wheel scrolls, and a drag selects and copies. Like a
// terminal's own scrollback it has no cursor, and typing returns to the program.
import type { Point, Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { RESET_PEN } from '../../../terminal/codes';
import { fit, pad, unstyled } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import type { Drag, Overlay, SelectionUnit } from '../overlays/overlay';
import { focusBar } from '../styles';
import type { HistoryPage } from './loader';
import { drawHistoryRow } from './picture';
import { copiedOnRelease, dragged, selected } from './selection';
import { type CellPosition, HistoryText } from './text';

/** The most mouse events that wait for the history, which is several seconds of dragging. */
const WAITING_MAX = 1024;

export class ScrollView implements Overlay {
  readonly closesOnTyping = true;
  private text: HistoryText | undefined;
  /** The first visible row, and the value that `top` has when the view is not scrolled. */
  private top = 0;
  private liveTop = 0;
  /** Rows that are still to come, above those of `text`. */
  private older = 0;
  /** The cell where the button was pressed, and the one that the mouse is on. */
  private selection: { from: CellPosition; to: CellPosition } | undefined;
  private unit: SelectionUnit = 'cell';
  private waiting: (() => void)[] = [];

  /** `screen` is what the tile showed. It stays visible until the history has arrived. */
  constructor(
    private readonly screen: Screen,
    private readonly close: (copied?: string) => void,
  ) {}

  /** How far back it has been scrolled. */
  get rowsBack(): number {
    return this.liveTop - this.top;
  }

  get wantsOlder(): boolean {
    return this.top < 2 * this.screen.lines.length;
  }

  load({ lines, wrapped, size, older }: HistoryPage): void {
    this.text = new HistoryText(lines, wrapped);
    this.top = this.liveTop = Math.max(lines.length - size.rows, 0) + this.screen.origin.y;
    this.older = older?.rows ?? 0;
    for (const action of this.waiting.splice(0)) action();
  }

  loadOlder({ lines, wrapped, older }: Pick<HistoryPage, 'lines' | 'wrapped' | 'older'>): void {
    this.text?.prepend(lines, wrapped);
    this.older = older?.rows ?? 0;
    this.top += lines.length;
    this.liveTop += lines.length;
    for (const end of Object.values(this.selection ?? {})) end.row += lines.length;
  }

  scroll(rows: number): void {
    if (this.defer(() => this.scroll(rows))) return;
    this.top = Math.max(0, Math.min(this.top + rows, this.liveTop));
    if (this.rowsBack === 0 && !this.selection) this.close();
  }

  /** A drag above or below the tile scrolls it. */
  drag(drag: Drag): void {
    if (this.defer(() => this.drag(drag)) || !this.text) return;
    const { phase, from, at, unit } = drag;
    const { text } = this;
    const lastY = this.screen.lines.length - 1;
    const cellAt = ({ x, y }: Point) =>
      text.cellAt(Math.min(this.top + Math.max(0, Math.min(y, lastY)), text.lastRow), this.screen.origin.x + x);
    if (phase === 'press') this.selection = undefined;
    if (unit === 'cell' && !this.selection && at.x === from.x && at.y === from.y) return;
    this.unit = unit;
    this.selection ??= { from: cellAt(from), to: cellAt(from) };
    if (phase === 'move') this.scroll(Math.min(at.y, 0) + Math.max(at.y - lastY, 0));
    this.selection.to = cellAt(at);
    if (phase === 'release') this.close(copiedOnRelease(this.selected(), unit));
  }

  picture({ cols, rows }: Size): Pick<Screen, 'lines' | 'cursor'> {
    const { text, screen, rowsBack } = this;
    if (!text) return screen;
    const view = { selection: this.selected(), pattern: undefined };
    const lines = Array.from({ length: rows }, (_, y) => drawHistoryRow(text, this.top + y, screen.origin.x, view));
    const position = ` ${rowsBack}/${this.liveTop + this.older} `;
    if (rowsBack > 0 && !this.selection && cols > position.length) {
      const start = fit(lines[0] ?? '', cols - position.length);
      const gap = pad('', cols - position.length - textWidth(unstyled(start)));
      lines[0] = start + RESET_PEN + gap + focusBar(position);
    }
    return { lines, cursor: { ...screen.cursor, visible: false } };
  }

  private selected() {
    const { text, selection } = this;
    if (!text || !selection) return undefined;
    const { cursor, ...rest } = dragged(text, selection.from, selection.to, this.unit);
    return selected(text, rest, cursor, 0);
  }

  private defer(action: () => void): boolean {
    if (!this.text) this.waiting = [...this.waiting.slice(1 - WAITING_MAX), action];
    return !this.text;
  }
}
