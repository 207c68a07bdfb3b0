// The terminal of the open session: keeps its size and theme current, and passes on its input.
import { FitAddon } from '@xterm/addon-fit';
import type { Terminal } from '@xterm/xterm';
import { toBytes } from '../../../../protocol/bytes';
import { type Size, sameSize } from '../../../../protocol/fields';
import { SIZE_MAX } from '../../../../protocol/limits';
import type { TerminalReport } from '../../../../protocol/screen';
import { find } from '../dom';
import { preference } from '../storage';
import { followTheme, type Palette, xtermTheme } from '../theme';
import { guardPastes, readClipboard } from './clipboard';
import { KeyRow } from './key-row';
import { Search } from './search';
import { enableShortcuts } from './shortcuts';
import { Stage } from './stage';
import { scrollByTouch } from './touch';
import { createXterm } from './xterm';

/** Dragging a window's edge resizes the session once the size stops changing, and not at every frame. */
const SETTLE_MS = 60;

/** xterm's full reset leaves the colours and the cursor as they were. It is written, to follow what is queued. */
export const RESET = '\x18\x1bc\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07\x1b[?25h\x1b[0 q';

export interface TerminalEvents {
  input(bytes: Uint8Array, how: { pasted: boolean }): void;
  /** `windowSize` has changed. */
  resized(): void;
  /** `report` has changed. */
  recoloured(palette: Palette): void;
}

function asReported(colour: string): string {
  return `rgb:${colour
    .slice(1)
    .match(/../g)
    ?.map((level) => level + level)
    .join('/')}`;
}

export class TerminalView {
  readonly xterm: Terminal;
  readonly search: Search;
  readonly revealCursor: () => void;
  /** What fits the window. */
  windowSize: Size;
  /** The size that the terminal keeps, whatever the window's. */
  private pinned: Size | undefined;
  private readonly parent = find('#terminal');
  private readonly fitter = new FitAddon();
  private readonly stage: Stage;
  private readonly keyRow: KeyRow;
  private palette!: Palette;
  private pasting = false;

  constructor(private readonly events: TerminalEvents) {
    const xterm = createXterm(this.parent);
    this.xterm = xterm;
    this.windowSize = this.size;
    this.stage = new Stage(xterm);
    this.revealCursor = this.stage.revealCursor;
    this.search = new Search(xterm, this.stage, () => this.palette);
    this.keyRow = new KeyRow(xterm, () => readClipboard(this.paste));
    xterm.loadAddon(this.fitter);
    xterm.onData((data) => {
      const { pasting: pasted } = this;
      events.input(toBytes(pasted ? data : this.keyRow.modify(data)), { pasted });
    });
    xterm.onBinary((data) =>
      events.input(
        Uint8Array.from(data, (byte) => byte.charCodeAt(0)),
        { pasted: false },
      ),
    );
    enableShortcuts(xterm, this.search);
    guardPastes(this.parent, this.paste);
    scrollByTouch(xterm, this.parent, this.stage);
    followTheme((palette) => {
      this.palette = palette;
      xterm.options.theme = xtermTheme(palette);
      events.recoloured(palette);
    });
    this.followSize();
    this.followReaderChoice();
  }

  get size(): Size {
    return { cols: this.xterm.cols, rows: this.xterm.rows };
  }

  /** What the daemon needs to answer queries for this terminal. */
  get report(): TerminalReport {
    const { foreground, background, cursor, ansi } = this.palette;
    const { width, height } = this.stage.cell;
    return {
      foreground: asReported(foreground),
      background: asReported(background),
      cursorColour: asReported(cursor),
      palette: ansi.map((colour, index) => [index, asReported(colour)]),
      cell: { width: Math.round(width), height: Math.round(height) },
    };
  }

  /** With undefined, it follows the window again. */
  pin(size: Size | undefined): void {
    this.pinned = size;
    const { cols, rows } = size ?? this.windowSize;
    this.xterm.resize(cols, rows);
  }

  /** Sends a word that is being composed, and lets go of the key row's Ctrl. */
  finishInput(): void {
    this.keyRow.finish();
  }

  reset(): void {
    this.search.close();
    this.pin(undefined);
    this.xterm.write(RESET, this.revealCursor);
  }

  private readonly paste = (text: string): void => {
    this.pasting = true;
    this.xterm.paste(text);
    this.pasting = false;
  };

  private followSize(): void {
    const fit = () => {
      const { cols = 0, rows = 0 } = this.fitter.proposeDimensions() ?? {};
      const size = { cols: Math.min(cols, SIZE_MAX), rows: Math.min(rows, SIZE_MAX) };
      if (!cols || !rows || sameSize(size, this.windowSize)) return;
      this.windowSize = size;
      this.pin(this.pinned);
      this.events.resized();
    };
    let timer: number | undefined;
    new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(fit, SETTLE_MS);
    }).observe(this.parent);
    fit();
  }

  /**
   * Screen reader mode is a setting because it slows a flood, and a page cannot tell whether a screen reader is
   * running.
   */
  private followReaderChoice(): void {
    const box = find<HTMLInputElement>('#reader');
    const kept = preference('screen-reader');
    box.checked = this.xterm.options.screenReaderMode = kept.get() === 'true';
    box.addEventListener('change', () => {
      kept.set(String(box.checked));
      this.xterm.options.screenReaderMode = box.checked;
    });
  }
}
