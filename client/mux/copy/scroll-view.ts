// A tile's history under the mouse: the wheel scrolls it, and a drag selects and copies. It behaves as a terminal's own
// scrollback does, so it has no cursor, and typing goes back to the program.
import type { Point, Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { RESET_PEN } from '../../../terminal/codes';
import { fit, pad, unstyled } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import type { DragPhase, Overlay } from '../overlays/overlay';
import { focusBar } from '../styles';
import type { HistoryPage } from './loader';
import type { CopyEvents } from './mode';
import { drawRow } from './picture';
import { selected } from './selection';
import { type CellPosition, HistoryText } from './text';

/** Moves of the mouse that wait for the history. Seconds of a drag. */
const WAITING_MAX = 1024;

export class ScrollView implements Overlay {
  readonly closesOnTyping = true;
  private text: HistoryText | undefined;
  /** The first row in sight, and what that is when nothing is scrolled. */
  private top = 0;
  private liveTop = 0;
  /** Rows that are still to come, above those of `text`. */
  private older = 0;
  private selection: { anchor: CellPosition; cursor: CellPosition } | undefined;
  private waiting: (() => void)[] = [];

  /** `screen` is what the tile showed, which stays until the history has come. */
  constructor(
    private readonly screen: Screen,
    private readonly events: Pick<CopyEvents, 'close'>,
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
  drag(at: Point, phase: DragPhase, from = at): void {
    if (this.defer(() => this.drag(at, phase, from)) || !this.text) return;
    const { text } = this;
    const lastY = this.screen.lines.length - 1;
    const cellAt = ({ x, y }: Point) =>
      text.cellAt(Math.min(this.top + Math.max(0, Math.min(y, lastY)), text.lastRow), this.screen.origin.x + x);
    if (phase === 'press' || (!this.selection && at.x === from.x && at.y === from.y)) {
      this.selection = undefined;
      return;
    }
    const anchor = this.selection?.anchor ?? cellAt(from);
    this.selection = { anchor, cursor: anchor };
    if (phase === 'move') this.scroll(Math.min(at.y, 0) + Math.max(at.y - lastY, 0));
    this.selection.cursor = cellAt(at);
    if (phase === 'release') this.close(this.selected()?.text());
  }

  picture({ cols, rows }: Size): Pick<Screen, 'lines' | 'cursor'> {
    const { text, screen, rowsBack } = this;
    if (!text) return screen;
    const view = { selection: this.selected(), pattern: undefined };
    const lines = Array.from({ length: rows }, (_, y) => drawRow(text, this.top + y, screen.origin.x, view));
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
    return text && selection && selected(text, { anchor: selection.anchor, shape: 'characters' }, selection.cursor, 0);
  }

  private close(copied?: string): void {
    this.waiting = [];
    this.events.close(copied);
  }

  private defer(action: () => void): boolean {
    if (!this.text) this.waiting = [...this.waiting.slice(1 - WAITING_MAX), action];
    return !this.text;
  }
}
