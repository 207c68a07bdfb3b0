// Decides what goes on the terminal, and when: a session's own bytes at once, or composed frames at a bounded rate.
//
// A session is passed through when its tile has the whole terminal and nothing has to be painted. An overlay makes
// the client ask the daemon for screens instead (see `UiState.views`), and a snapshot starts the passthrough again.

import { NO_BYTES } from '../../protocol/bytes';
import { sameSize } from '../../protocol/fields';
import type { Screen } from '../../protocol/screen';
import { takesQueries } from '../../terminal/input/probe';
import { wholeRow } from '../../terminal/paint/frame';
import { TerminalWriter } from '../../terminal/paint/writer';
import { compose, joinPanels } from './compose';
import type { TerminalOutput } from './output';
import type { Predictor } from './predict/predictor';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** Sixty frames a second. The first frame after a pause does not wait, so an echo does not either. */
const FRAME_MS = 16;

export class Display {
  private visible = false;
  private scheduled = false;
  private paintedAt = 0;
  /** For the focused tile, where keys are predicted in it. */
  private predicting: { tile: Tile; predictor: Predictor } | undefined;
  private readonly writer: TerminalWriter;

  constructor(
    private readonly ui: UiState,
    private readonly terminal: TerminalOutput,
  ) {
    this.writer = new TerminalWriter(terminal.write);
  }

  /** A sequence of mux's own could be written now: it would not land inside a session's, nor wait behind its output. */
  get betweenSequences(): boolean {
    return this.visible && !this.terminal.behind && !this.writer.tracker.unfinished;
  }

  /** The terminal is known to report changes of its colour scheme. */
  set announcesScheme(announces: boolean) {
    this.writer.announcesScheme = announces;
  }

  changedColours(): Iterable<string> {
    return this.writer.tracker.changedColours();
  }

  /** For a sequence that draws nothing and sets no mode. */
  insert(sequence: string): void {
    this.terminal.write(sequence);
  }

  /** Whether the program of a tile that is in sight has asked for pastes to be marked. */
  wantsBracketedPaste({ screen }: Tile): boolean {
    return screen ? screen.modes.paste : this.writer.tracker.pasteMode;
  }

  /** Takes the terminal, at first or after a suspension, and assumes nothing of what it shows. */
  show(): void {
    this.visible = true;
    if (takesQueries(process.env.TERM ?? '')) this.writer.askForSchemeReports();
    this.invalidate();
  }

  hide(): void {
    this.visible = false;
    this.writer.leave();
  }

  snapshot(tile: Tile, bytes: Uint8Array): void {
    if (!this.visible || tile !== this.ui.fullScreenTile) return;
    tile.received(undefined);
    this.writer.snapshot(bytes, this.ui.size, tile);
    this.noteErasure(tile);
    this.predict(tile, (predictor) => predictor.snapshot(bytes, this.ui.size));
  }

  output(tile: Tile, bytes: Uint8Array): void {
    if (!this.writer.isStreaming(tile)) return;
    const predictor = this.predictorOf(tile);
    predictor?.output(bytes);
    this.writer.output(bytes, predictor?.sketch());
    this.noteErasure(tile);
  }

  screen(tile: Tile, screen: Screen): void {
    if (tile.painted) this.ui.replacing(tile)?.noteOutput?.();
    const isEcho = tile === this.ui.focused && tile.painted && !this.terminal.behind;
    tile.received(screen);
    this.predictorOf(tile)?.screen(screen);
    // The daemon paces each tile's screens, and the focused one's must not wait for a frame that a neighbour began.
    if (isEcho) this.paint();
    else this.invalidate();
  }

  /** Tells this tile's predictor of something, if it has one, and shows the guess that then follows. */
  predict(tile: Tile, tell: (predictor: Predictor) => void): void {
    const predictor = this.predictorOf(tile);
    if (!predictor) return;
    tell(predictor);
    if (!tile.screen && this.writer.isStreaming(tile)) this.writer.output(NO_BYTES, predictor.sketch());
    else if (tile.painted && !this.terminal.behind) this.paint();
  }

  /** Begins or ends prediction, after a change of the focus, the size or a link. */
  syncPrediction(): void {
    const { focused: tile, size } = this.ui;
    if (this.predicting && (this.predicting.tile !== tile || !tile.predicts)) {
      this.predicting = undefined;
      this.writer.output(NO_BYTES);
    }
    if (!tile?.attachment || !tile.predicts) return;
    const { attachment, host } = tile;
    if (!this.predicting) {
      const { Predictor }: typeof import('./predict/predictor') = require('./predict/predictor');
      this.predicting = { tile, predictor: new Predictor(attachment.input.end) };
      if (tile.screen) this.predicting.predictor.screen(tile.screen);
      // Only a snapshot can tell it what the terminal shows.
      else if (this.writer.isStreaming(tile)) attachment.redraw();
    }
    const { predictor } = this.predicting;
    predictor.underline = host.prediction.underlines;
    predictor.resize(size);
    if (!host.live) predictor.reset(attachment.input.end);
    if (!tile.screen && this.writer.isStreaming(tile)) this.writer.output(NO_BYTES, predictor.sketch());
  }

  /** Something has changed that a frame may show. */
  invalidate(): void {
    if (this.scheduled || this.terminal.behind || !this.needsPaint()) return;
    this.scheduled = true;
    const paint = () => {
      this.scheduled = false;
      this.paintedAt = Date.now();
      this.paint();
    };
    const wait = Math.min(this.paintedAt + FRAME_MS - Date.now(), FRAME_MS);
    if (wait > 0) setTimeout(paint, wait);
    else setImmediate(paint);
  }

  /** The focused tile has ended. In full screen, its last screen stays for the scrollback. */
  keepLastScreen(tile: Tile): void {
    this.paint();
    if (this.visible && tile === this.ui.fullScreenTile && tile.hasContent) this.writer.keep();
  }

  /** Sessions share the terminal's scrollback. When one erases it, the others must be sent their history again. */
  private noteErasure(eraser: Tile): void {
    if (!this.writer.tracker.takeErasure()) return;
    for (const tile of this.ui.tiles) if (tile !== eraser) tile.attachment?.viewer.forgetOutput();
  }

  private predictorOf(tile: Tile | undefined): Predictor | undefined {
    return this.predicting?.tile === tile ? this.predicting?.predictor : undefined;
  }

  private needsPaint(): boolean {
    const { focused, fullScreenTile: tile } = this.ui;
    const passedThrough = tile?.host.live && !tile.painted && !this.ui.hides(tile);
    return this.visible && focused !== undefined && !passedThrough;
  }

  private paint(): void {
    if (!this.needsPaint()) return;
    const { ui, writer } = this;
    const { size, fullScreenTile: tile } = ui;
    const now = Date.now();
    const guessed = this.predictorOf(ui.focused)?.guessedScreen();
    const overlays = [...(guessed ? [{ tile: ui.focused, guessed }] : []), ...ui.overlays(now)];
    const showsSession = tile?.hasContent && !ui.hides(tile);
    if (showsSession && !tile.screen && writer.isStreaming(tile)) {
      // The link is down, so there is no screen to compose with.
      const rows = joinPanels(overlays, size).lines.map((line) => wholeRow(line, size.cols));
      if (rows.length === 0) return;
      writer.drawOver(rows, size);
      tile.attachment?.redraw();
    } else {
      const frame = compose(ui, overlays, now);
      const inPlace = showsSession && tile.screen && sameSize(tile.screen.size, size);
      writer.paint(frame, inPlace ? (overlays.length > 0 ? compose(ui, [], now) : frame) : undefined);
    }
  }
}
