// The terminal of the open session: keeps its size and theme current, and passes on its input.
import { FitAddon } from '@xterm/addon-fit';
import type { Terminal } from '@xterm/xterm';
import { toBytes } from '../../../../protocol/bytes';
import { type Size, sameSize } from '../../../../protocol/fields';
import { SIZE_MAX } from '../../../../protocol/limits';
import type { TerminalReport } from '../../../../protocol/screen';
import { find } from '../dom';
import { store } from '../storage';
import { followTheme, type Palette, xtermTheme } from '../theme';
import { copy } from './clipboard';
import { KeyRow } from './key-row';
import { Search } from './search';
import { createXterm } from './xterm';

/** Dragging a window's edge resizes the session once the size stops changing, and not at every frame. */
const SETTLE_MS = 60;

/** xterm's full reset leaves the colours and the cursor as they were. It is written, to follow what is queued. */
const RESET = '\x18\x1bc\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07\x1b[?25h\x1b[0 q';

export const SHORTCUTS: [keys: string, meaning: string][] = [
  ['Ctrl-Shift-C, V', 'Copy or paste (⌘C, ⌘V on a Mac)'],
  ['Ctrl-Shift-F', 'Search (⌘F on a Mac)'],
  ['Shift-PgUp, PgDn', 'Scroll'],
];

export interface TerminalEvents {
  input(bytes: Uint8Array): void;
  resized(): void;
  /** `report` has changed. */
  recoloured(): void;
  clicked(): void;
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
  private readonly parent = find('#terminal');
  private readonly fitter = new FitAddon();
  private readonly keyRow: KeyRow;
  private palette!: Palette;

  constructor(private readonly events: TerminalEvents) {
    const xterm = createXterm(this.parent);
    this.xterm = xterm;
    this.search = new Search(xterm, () => this.palette);
    this.keyRow = new KeyRow(xterm);
    xterm.loadAddon(this.fitter);
    xterm.onData((data) => events.input(toBytes(this.keyRow.modify(data))));
    xterm.onBinary((data) => events.input(Uint8Array.from(data, (byte) => byte.charCodeAt(0))));
    xterm.attachCustomKeyEventHandler((event) => !this.takeShortcut(event));
    this.parent.addEventListener('click', events.clicked);
    followTheme((palette) => {
      this.palette = palette;
      xterm.options.theme = xtermTheme(palette);
      events.recoloured();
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
    const { clientWidth, clientHeight } = find('.xterm-screen', this.parent);
    const { cols, rows } = this.size;
    return {
      foreground: asReported(foreground),
      background: asReported(background),
      cursorColour: asReported(cursor),
      palette: ansi.map((colour, index) => [index, asReported(colour)]),
      cell: { width: Math.round(clientWidth / cols), height: Math.round(clientHeight / rows) },
    };
  }

  reset(): void {
    this.search.close();
    this.xterm.write(RESET);
  }

  private takeShortcut(event: KeyboardEvent): boolean {
    const key = event.key.toLowerCase();
    const withControlShift = event.ctrlKey && event.shiftKey && !event.altKey;
    if (event.type !== 'keydown' || !(withControlShift || event.metaKey)) return false;
    if (key === 'f') this.search.open();
    else if (key === 'c' && withControlShift) copy(this.xterm);
    else return false;
    event.preventDefault();
    return true;
  }

  private followSize(): void {
    const fit = () => {
      const { cols = 0, rows = 0 } = this.fitter.proposeDimensions() ?? {};
      const size = { cols: Math.min(cols, SIZE_MAX), rows: Math.min(rows, SIZE_MAX) };
      if (!cols || !rows || sameSize(size, this.size)) return;
      this.xterm.resize(size.cols, size.rows);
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
    const kept = store(() => localStorage, 'screen-reader');
    box.checked = this.xterm.options.screenReaderMode = kept.get() === 'true';
    box.addEventListener('change', () => {
      kept.set(String(box.checked));
      this.xterm.options.screenReaderMode = box.checked;
    });
  }
}
