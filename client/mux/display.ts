// Decides what goes on the terminal, and when: a session's own bytes at once, and frames at a bounded rate.
import { sameSize } from '../../protocol/fields';
import type { Screen } from '../../protocol/screen';
import type { TerminalWriter } from '../../terminal/paint/writer';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** Sixty frames a second. The first frame after a pause does not wait, so an echo does not either. */
const FRAME_MS = 16;

type Scenes = typeof import('./paint/scenes');

export class Display {
  /** The tile whose own bytes are on the terminal. */
  private streaming: Tile | undefined;
  private scenes: Scenes | undefined;
  private visible = false;
  private scheduled = false;
  private paintedAt = 0;

  constructor(
    private readonly ui: UiState,
    private readonly writer: TerminalWriter,
  ) {}

  /** Takes the terminal, at first or after a suspension, and assumes nothing of what it shows. */
  show(): void {
    this.visible = true;
    this.invalidate();
  }

  hide(): void {
    this.visible = false;
    this.streaming = undefined;
    this.writer.leave();
  }

  snapshot(tile: Tile, bytes: Uint8Array): void {
    if (!this.visible || this.ui.wall || tile !== this.ui.focused) return;
    tile.shown = 'stream';
    tile.screen = undefined;
    this.streaming = tile;
    this.writer.snapshot(bytes, this.ui.size);
  }

  output(tile: Tile, bytes: Uint8Array): void {
    if (tile === this.streaming) this.writer.output(bytes);
  }

  screen(tile: Tile, screen: Screen): void {
    if (tile.shown === 'screen') tile.copy?.noteOutput();
    tile.shown = 'screen';
    tile.screen = screen;
    this.invalidate();
  }

  /** Something has changed that a frame may show. */
  invalidate(): void {
    if (this.scheduled || !this.needsPaint()) return;
    this.scheduled = true;
    const wait = Math.min(this.paintedAt + FRAME_MS - Date.now(), FRAME_MS);
    if (wait > 0) setTimeout(() => this.paintWhenLoaded(), wait);
    else setImmediate(() => this.paintWhenLoaded());
  }

  /** Paints a frame that is waiting for its turn. */
  private flush(): void {
    if (this.scenes && this.needsPaint()) this.paint(this.scenes);
  }

  /** The tile in sight has ended. */
  conclude(tile: Tile): void {
    this.flush();
    if (this.visible && !this.ui.wall && tile.shown) this.writer.keep();
  }

  /** In full screen with a live link, nothing is painted until the daemon sends a screen. */
  private needsPaint(): boolean {
    const { focused, wall } = this.ui;
    if (!this.visible || !focused) return false;
    return wall || !focused.host.live || focused.copy !== undefined || focused.shown === 'screen';
  }

  /** Painting needs the table of character widths, which a plain attach never has to load. */
  private async paintWhenLoaded(): Promise<void> {
    this.scenes ??= await import('./paint/scenes');
    this.scheduled = false;
    this.paintedAt = Date.now();
    this.flush();
  }

  private paint(scenes: Scenes): void {
    const { ui, writer } = this;
    const tile = ui.focused as Tile;
    const now = Date.now();
    if (!ui.wall && tile === this.streaming && tile.shown === 'stream' && !tile.copy) {
      const rows = scenes.coverRows(ui, tile, now);
      if (rows.length === 0) return;
      writer.drawOver(rows, ui.size);
      tile.attachment?.redraw();
      return;
    }
    this.streaming = undefined;
    if (ui.wall) {
      writer.paint(scenes.wallFrame(ui, now));
      return;
    }
    const { frame, bare } = scenes.fullFrame(ui, tile, now);
    const inPlace = !tile.copy && tile.shown === 'screen' && tile.screen && sameSize(tile.screen.size, ui.size);
    writer.paint(frame, inPlace ? bare : undefined);
  }
}
