// Decides what goes on the terminal, and when: a session's own bytes at once, or composed frames at a bounded rate.
//
// A session is passed through when its tile has the whole terminal and nothing has to be painted. An overlay makes
// the client ask the daemon for screens instead (see `UiState.views`), and a snapshot starts the passthrough again.

import { NO_BYTES } from '../../../protocol/bytes';
import { type Size, sameSize } from '../../../protocol/fields';
import type { Message } from '../../../protocol/messages';
import type { Output } from '../../../protocol/output';
import type { HistoryRange, Screen, ScreenUpdate } from '../../../protocol/screen';
import { takesQueries } from '../../../terminal/input/probe';
import { wholeRow } from '../../../terminal/paint/frame';
import { Tape } from '../../../terminal/paint/tape';
import { TerminalWriter } from '../../../terminal/paint/writer';
import type { DrawnSnapshot } from '../early-snapshot';
import type { Predictor } from '../predict/predictor';
import { bad } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { BareFrame, compose, joinPanels } from './compose';
import type { TerminalOutput } from './output';
import { ReportRelay } from './report-relay';
import type { TerminalProbe } from './terminal-probe';
import { divider, type Surroundings, titleStart } from './whereabouts';

/** Sixty frames a second. The first frame after a pause does not wait, so an echo does not either. */
const FRAME_MS = 16;

/** How soon to try again while the terminal cannot take a status report. */
const REPORT_RETRY_MS = 100;

/** After a resize, how long painting waits for the daemon's `cursor`. Painting would move the terminal's cursor. */
const ALIGN_MS = 1000;

export class Display {
  private visible = false;
  private scheduled = false;
  private paintedAt = 0;
  /** The frame to paint next, for as long as nothing has changed but the text and the cursor of its tiles. */
  private bare: BareFrame | undefined;
  /** The focused tile and its predictor, while echo is predicted. */
  private predicting: { tile: Tile; predictor: Predictor } | undefined;
  /** Loaded on first use, since it brings an emulator with it. */
  private predictorClass: typeof Predictor | undefined;
  /** The tile whose lines are the last in the terminal's scrollback. */
  private scrollbackOwner: Tile | undefined;
  private readonly writer: TerminalWriter;
  private readonly tape = new Tape();
  /** Set while painting waits for `align`. */
  private alignTimer: NodeJS.Timeout | undefined;
  private readonly reports = new ReportRelay();
  private reportTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly terminal: TerminalOutput,
    private readonly probe: TerminalProbe,
  ) {
    this.writer = new TerminalWriter(terminal.write, this.tape);
  }

  /** Whether any session has been drawn into the terminal's scrollback. */
  get hasScrollback(): boolean {
    return this.scrollbackOwner !== undefined;
  }

  /** Whether mux can write its own sequence now, without splitting one of a session's or queuing behind its output. */
  get betweenSequences(): boolean {
    return this.visible && !this.terminal.behind && !this.writer.tracker.reader.unfinished;
  }

  /** The terminal is known to report changes of its colour scheme. */
  set announcesScheme(announces: boolean) {
    this.writer.announcesScheme = announces;
  }

  changedColours(): Iterable<string> {
    return this.writer.tracker.state.colours.keys();
  }

  /** Whether the program in a visible tile has turned on bracketed paste. */
  wantsBracketedPaste({ screen }: Tile): boolean {
    return screen ? screen.modes.paste : this.writer.tracker.state.inputModes().paste;
  }

  /** Takes over the terminal, at the start or after a suspension, and assumes nothing about its contents. */
  show(): void {
    this.visible = true;
    if (takesQueries(process.env.TERM ?? '')) this.writer.askForSchemeReports();
    this.invalidate();
  }

  hide(): void {
    this.visible = false;
    this.bare = undefined;
    this.writer.leave();
    const cleared = this.reports.changeTo();
    if (cleared) this.terminal.write(cleared);
  }

  /** After `hide`, draws the session's rows again if they were erased to park the normal screen. */
  async restoreLastScreen(): Promise<void> {
    if (!this.writer.erasedScreen) return;
    const { drawLastScreen } = await import('./last-screen');
    this.terminal.write(drawLastScreen(this.tape));
  }

  /** Call it before the views change. `before` is the size that the terminal had. */
  resized(before: Size): void {
    const { writer, scrollbackOwner: tile } = this;
    const { size, fullScreenTile } = this.ui;
    if (sameSize(before, size)) return;
    writer.resized(size);
    const viewer = tile?.attachment?.viewer;
    if (!tile || !viewer) return;
    viewer.normalScreen = writer.holdsSession ? undefined : 'parked';
    // The session never takes the size of a read-only client.
    if (!writer.holdsSession || tile !== fullScreenTile || tile.readOnly) return;
    if (size.rows === before.rows && !this.probe.rewrapsLines) {
      // No row has moved in the terminal, so a snapshot can draw the rewrapped ones.
      viewer.restart({ overwritten: true });
      return;
    }
    viewer.normalScreen = 'resized';
    if (writer.isStreaming(tile)) return;
    clearTimeout(this.alignTimer);
    this.alignTimer = setTimeout(() => this.stopAwaitingAlign(), ALIGN_MS).unref();
  }

  /** See `ViewerEvents.align`. */
  async align(tile: Tile, { row, alternate }: Message<'cursor'>): Promise<number | undefined> {
    const { writer, probe } = this;
    if (tile !== this.scrollbackOwner || !writer.holdsSession || writer.tracker.reader.unfinished) return undefined;
    const rows = writer.rowMap(this.ui.size.cols);
    writer.align(rows.toTerminal(row), this.ui.size);
    const reported = !alternate && probe.reportsCursor ? await probe.cursorRow() : undefined;
    return reported === undefined ? undefined : rows.toModel(reported);
  }

  snapshot(tile: Tile, bytes: Uint8Array, history?: HistoryRange): void {
    this.stopAwaitingAlign();
    if (!this.visible || tile !== this.ui.fullScreenTile) return;
    tile.received(undefined);
    this.ui.consent.overdrawn();
    const { size, tiles } = this.ui;
    const switched = this.hasScrollback && this.scrollbackOwner !== tile;
    this.writer.snapshot(bytes, size, {
      source: tile,
      history,
      divider: switched ? divider(tile, size.cols) : undefined,
    });
    this.scrollbackOwner = tile;
    for (const { attachment } of tiles)
      if (attachment && attachment !== tile.attachment) attachment.viewer.switched = true;
    this.predict(tile, (predictor) => predictor.snapshot(bytes, this.ui.size));
  }

  /** Takes over a snapshot that was drawn before the client had loaded. */
  adoptSnapshot(tile: Tile, { bytes, size, history }: DrawnSnapshot): void {
    tile.received(undefined);
    this.writer.adoptSnapshot(bytes, size, { source: tile, history });
    this.scrollbackOwner = tile;
  }

  output(tile: Tile, bytes: Uint8Array, known: Pick<Output, 'textOnly'>): void {
    if (!this.writer.isStreaming(tile)) return;
    const predictor = this.predictorOf(tile);
    predictor?.output(bytes);
    this.writer.output(bytes, predictor?.sketch(), known);
  }

  screen(tile: Tile, screen: Screen, update: ScreenUpdate): void {
    if (tile.painted) this.ui.replacing(tile)?.noteOutput?.();
    const isEcho = tile === this.ui.focused && tile.painted && !this.terminal.behind;
    tile.received(screen);
    // The daemon sends `cursor` ahead of the first screen of the new size, or not at all.
    if (this.alignTimer && sameSize(screen.size, this.ui.size)) this.stopAwaitingAlign();
    this.predictorOf(tile)?.screen(screen);
    if (!this.bare?.follow(tile, update)) this.bare = undefined;
    // Paint the focused tile at once, so that its echo never waits for the next frame. The daemon limits the rate of
    // screens.
    if (isEcho) this.paint();
    else this.schedule();
  }

  /** Calls `tell` with the tile's predictor, if it has one, and then shows the new guess. */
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
    if (!this.predictorClass) {
      void import('../predict/predictor').then((loaded) => {
        this.predictorClass = loaded.Predictor;
        this.syncPrediction();
      });
      return;
    }
    const { attachment, host } = tile;
    if (!this.predicting) {
      this.predicting = { tile, predictor: new this.predictorClass(attachment.input.end) };
      if (tile.screen) this.predicting.predictor.screen(tile.screen);
      // The predictor needs a snapshot to learn what the terminal shows.
      else if (this.writer.isStreaming(tile)) attachment.redraw();
    }
    const { predictor } = this.predicting;
    predictor.underline = host.prediction.underlines;
    predictor.resize(size);
    if (!host.live) predictor.reset(attachment.input.end);
    if (!tile.screen && this.writer.isStreaming(tile)) this.writer.output(NO_BYTES, predictor.sketch());
  }

  /** Updates what the terminal shows outside its screen: the title, the program status and the progress bar. */
  syncTitle(): void {
    if (this.visible) this.writer.setTitleStart(titleStart(this.surroundings));
    this.syncReports();
  }

  /** Schedules a frame that is composed anew. Call it after any change of the UI state. */
  invalidate(): void {
    this.bare = undefined;
    this.schedule();
  }

  /** For a focused, ended tile that stays in view. If it is passed through, prints how it ended below its output. */
  announceEnding(tile: Tile): void {
    if (!this.visible || tile.screen || !this.writer.isStreaming(tile)) return;
    this.writer.append([bad(`[${this.ui.describeEnding(tile).join('; ')}]`)]);
  }

  /** For a focused, ended tile that is being removed. In full screen, keeps its last screen for the scrollback. */
  keepLastScreen(tile: Tile): void {
    if (!this.writer.isStreaming(tile)) this.composeAndPaint({ withEnding: false });
    if (this.visible && tile === this.ui.fullScreenTile && tile.hasContent) this.writer.keep();
  }

  private get ui(): UiState {
    return this.surroundings.ui;
  }

  private schedule(): void {
    if (this.scheduled || this.terminal.behind || !(this.bare || this.needsPaint())) return;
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

  private stopAwaitingAlign(): void {
    if (!this.alignTimer) return;
    clearTimeout(this.alignTimer);
    this.alignTimer = undefined;
    this.invalidate();
  }

  private syncReports(): void {
    clearTimeout(this.reportTimer);
    // A console would print a sequence that it does not know.
    if (!this.visible || !takesQueries(process.env.TERM ?? '')) return;
    if (!this.betweenSequences) {
      this.reportTimer = setTimeout(() => this.syncReports(), REPORT_RETRY_MS).unref();
      return;
    }
    const { focused: tile } = this.ui;
    const changes = this.reports.changeTo(tile, tile?.ending ? undefined : tile?.row?.attached?.reports);
    if (changes) this.terminal.write(changes);
  }

  private predictorOf(tile: Tile | undefined): Predictor | undefined {
    return this.predicting?.tile === tile ? this.predicting?.predictor : undefined;
  }

  private needsPaint(): boolean {
    const { focused, fullScreenTile: tile } = this.ui;
    const passedThrough = tile?.host.live && !tile.ending && !tile.painted && !this.ui.hides(tile);
    return this.visible && focused !== undefined && !passedThrough;
  }

  private paint(): void {
    if (this.bare) this.writer.paint(this.bare.frame);
    else this.composeAndPaint();
  }

  private composeAndPaint({ withEnding = true } = {}): void {
    if (!this.needsPaint() || this.alignTimer) return;
    const { ui, writer } = this;
    const { size, fullScreenTile: tile } = ui;
    const now = Date.now();
    const guessed = this.predictorOf(ui.focused)?.guessedScreen();
    const overlays = [
      ...(guessed ? [{ tile: ui.focused, guessed }] : []),
      ...ui.overlays(now).filter(({ isEnding }) => withEnding || !isEnding),
    ];
    const showsSession = tile?.hasContent && !ui.hides(tile);
    if (showsSession && !tile.screen && writer.isStreaming(tile)) {
      // The link is down or the session has ended, so there is no screen to compose with.
      const notices = overlays.filter(({ isEnding }) => !isEnding);
      const rows = joinPanels(notices, size).lines.map((line) => wholeRow(line, size.cols));
      if (rows.length === 0 && !tile.ending) return;
      writer.drawOver(rows, size);
      tile.attachment?.redraw();
    } else {
      // Only notices are painted in place. They come unasked, perhaps while the user reads the scrollback.
      const inPlace = showsSession && tile.screen && sameSize(tile.screen.size, size) && !ui.keyTarget(now);
      const frame = compose(this.surroundings, overlays, now, { onNormalScreen: inPlace && !tile.screen?.alternate });
      writer.paint(frame, inPlace ? (overlays.length > 0 ? compose(this.surroundings, [], now) : frame) : undefined);
      const viewer = this.scrollbackOwner?.attachment?.viewer;
      if (viewer && !writer.holdsSession) viewer.normalScreen = 'parked';
      ui.consent.drawn(now);
      // A prediction may appear without a call of `invalidate`.
      this.bare = withEnding && !this.predicting ? BareFrame.of(frame, ui, overlays) : undefined;
    }
  }
}
