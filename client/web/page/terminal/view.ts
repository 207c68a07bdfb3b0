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
import { returnToBookmark, takeBookmark } from './bookmark';
import { guardPastes } from './clipboard';
import { coreOf } from './internals';
import { KeyRow } from './key-row';
import { ScrollBox } from './scroll-box';
import { Search } from './search';
import { enableShortcuts } from './shortcuts';
import { TouchScroller } from './touch';
import { createXterm } from './xterm';

/** Dragging a window's edge resizes the session once the size stops changing, and not at every frame. */
const SETTLE_MS = 60;

/**
 * xterm's full reset leaves the colours and the cursor unchanged, so these are reset too. It is a sequence and not a
 * call, so that it takes effect after queued output.
 */
export const RESET = '\x18\x1bc\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07\x1b[?25h\x1b[0 q';

export interface TerminalEvents {
  input(bytes: Uint8Array, how: { pasted: boolean }): void;
  pastedFiles(files: File[]): void;
  /** The user has clicked a link that may be opened. */
  link(url: string): void;
  /** `windowSize` has changed. */
  resized(): void;
  /** `report` has changed. */
  recoloured(palette: Palette): void;
}

function asReported(colour: string): string {
  return colour.replace(/^#(..)(..)(..)$/, 'rgb:$1$1/$2$2/$3$3');
}

export class TerminalView {
  readonly xterm: Terminal;
  readonly search: Search;
  readonly keyRow: KeyRow;
  readonly revealCursor: () => void;
  /** The size that fits the window. */
  windowSize: Size;
  /** The size that the terminal keeps, whatever the window's. */
  private pinned: Size | undefined;
  private readonly parent = find('#terminal');
  private readonly fitter = new FitAddon();
  private readonly scrollBox: ScrollBox;
  private readonly touch: TouchScroller;
  private palette!: Palette;
  private pasting = false;

  constructor(private readonly events: TerminalEvents) {
    const xterm = createXterm(this.parent, events.link);
    const pasteTarget = { text: this.paste, files: events.pastedFiles };
    this.xterm = xterm;
    this.windowSize = this.size;
    this.scrollBox = new ScrollBox(xterm);
    this.revealCursor = this.scrollBox.revealCursor;
    this.search = new Search(xterm, this.scrollBox, () => this.palette);
    this.keyRow = new KeyRow(xterm, this.search, pasteTarget);
    xterm.loadAddon(this.fitter);
    xterm.onData((data) => {
      const { pasting: pasted } = this;
      events.input(toBytes(pasted ? data : this.keyRow.modify(data)), { pasted });
    });
    xterm.onBinary((data) => {
      const bytes = Uint8Array.from(data, (byte) => byte.charCodeAt(0));
      events.input(bytes, { pasted: false });
    });
    enableShortcuts(xterm, this.search);
    guardPastes(this.parent, pasteTarget);
    this.touch = new TouchScroller(xterm, this.parent, this.scrollBox);
    followTheme((palette) => {
      this.palette = palette;
      xterm.options.theme = xtermTheme(palette);
      this.search.refresh();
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
    const { width, height } = this.scrollBox.cell;
    return {
      foreground: asReported(foreground),
      background: asReported(background),
      cursorColour: asReported(cursor),
      palette: ansi.map((colour, index) => [index, asReported(colour)]),
      cell: { width: Math.round(width), height: Math.round(height) },
    };
  }

  /** Fixes the terminal at this size. With undefined, the terminal follows the window again. */
  pin(size: Size | undefined): void {
    this.pinned = size;
    const wanted = size ?? this.windowSize;
    if (sameSize(wanted, this.size)) return;
    const goBack = this.keepPlace();
    this.xterm.resize(wanted.cols, wanted.rows);
    goBack();
  }

  /** Notes the scroll position, the selection and the search's match. The result brings them back. */
  keepPlace(): () => void {
    const { xterm, search } = this;
    const bookmark = takeBookmark(xterm);
    const { showsMatch } = search;
    return () => {
      // xterm scrolls from its scroll bar's position, which a resize leaves stale.
      coreOf(xterm)._viewport._sync();
      if (bookmark) returnToBookmark(xterm, bookmark);
      if (showsMatch) search.revealMatch();
    };
  }

  reset(): void {
    this.search.close();
    this.touch.stop();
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

  /** Screen reader mode is a setting because it slows a flood, and a page cannot tell whether a reader runs. */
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
