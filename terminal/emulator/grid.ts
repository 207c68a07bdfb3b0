// An xterm.js terminal, used through its private interfaces: the public API writes asynchronously, hides most of the
// state, and is slow to read cells from.
import { Terminal } from '@xterm/headless';
import type { Size } from '../../protocol/fields';
import { DEFAULT_PEN, type Pen } from '../pen';
import type { ScreenName } from '../state/state';
import { WIDTH_TABLE } from '../width';
import { clearsScreen } from './clearing';
import { CroppedRows } from './crop';
import { ASCII, CHARSET_SLOTS, type Cursor } from './cursor';
import { Placement } from './placement';
import { NO_MARKS, PROMPT_MARK_CODES, type PromptMark, withMark } from './prompt-marks';
import { HAS_EXTRAS, isBlank, type Row, textEnd } from './row';
import { type Core, coreOf, type Line, patcher, type ScreenBuffer } from './xterm-internals';
import { type PatchedGrid, patchXterm } from './xterm-patches';

export interface GridEvents {
  /** The row is valid only during the call. */
  scrolledOut(row: Row, next: Row): void;
  historyErased(): void;
}

const NO_EXTRAS = { underline: 0, link: '', urlId: 0 } as const;

/** Keyed by a line's `_combined` object, so marks vanish when the row is erased, but survive a prompt's redraw. */
const promptMarks = new WeakMap<object, readonly PromptMark[]>();

/** Both screens and their cursors. Rows that scroll out go to `GridEvents`, or to a `scrollback` during a resize. */
export class Grid implements PatchedGrid {
  readonly terminal: Terminal;
  saved: Partial<Record<ScreenName, Cursor>> = {};
  /** The open link, as the text of its OSC 8. */
  link = '';
  /** Changed only through `setPen`. */
  pen: Pen = { ...DEFAULT_PEN };
  /** The last character that was printed, and the name of each character set's table. xterm-patches.ts keeps both. */
  lastPrinted = 0;
  readonly charsetNames = new Map<unknown, string>();
  readonly placement: Placement = new Placement(this);
  readonly cropped = new CroppedRows();
  private readonly core: Core;
  private readonly input: Core['_inputHandler'];

  constructor(size: Size, events: GridEvents | { scrollback: number }) {
    const scrollback = 'scrollback' in events ? events.scrollback : 0;
    this.terminal = new Terminal({
      ...size,
      scrollback,
      logLevel: 'off',
      allowProposedApi: true,
      reflowCursorLine: true,
    });
    this.terminal.unicode.register(WIDTH_TABLE);
    this.terminal.unicode.activeVersion = WIDTH_TABLE.version;
    this.core = coreOf(this.terminal);
    this.input = this.core._inputHandler;
    if (!('scrollback' in events)) this.handOverHistory(events);
    patchXterm(this, this.core);
    for (const code of PROMPT_MARK_CODES) {
      this.terminal.parser.registerOscHandler(code, (data) => {
        const { x, y } = this.buffer();
        if (this.screen === 'normal') this.setMarks(y, withMark(this.row(y).marks, { x, text: `${code};${data}` }));
        return true;
      });
    }
  }

  get screen(): ScreenName {
    return this.buffer() === this.buffer('normal') ? 'normal' : 'alternate';
  }

  get cursor(): Cursor {
    const { _charsetService: sets, coreService } = this.core;
    const { x, y } = this.buffer();
    const charsets = CHARSET_SLOTS.map((_, slot) => this.charsetNames.get(sets._charsets[slot]) ?? ASCII);
    return { x, y, pen: { ...this.pen }, origin: coreService.decPrivateModes.origin, charsets, shift: sets.glevel };
  }

  /** The character that REP would repeat, or 0. */
  get repeatable(): number {
    return this.input._parser.precedingJoinState ? this.lastPrinted : 0;
  }

  get betweenSequences(): boolean {
    return this.input._parser.currentState === 0;
  }

  /** A screen's cursor position, rows of scrollback (`ybase`), scroll region and tab stops. */
  buffer(screen?: ScreenName): ScreenBuffer {
    const { buffers } = this.core._bufferService;
    return screen === undefined ? buffers.active : screen === 'normal' ? buffers.normal : buffers.alt;
  }

  /** Rows of scrollback have negative numbers. */
  row(y: number, screen?: ScreenName): Row {
    const { lines, ybase } = this.buffer(screen);
    return rowOf(lines.get(ybase + y));
  }

  rows(screen?: ScreenName): Row[] {
    return Array.from({ length: this.terminal.rows }, (_, y) => this.row(y, screen));
  }

  /** For a row of the normal screen. */
  setMarks(y: number, marks: readonly PromptMark[]): void {
    promptMarks.set(this.row(y, 'normal').combined, marks);
  }

  /** Marks the top row as continuing the last row of history. */
  continueHistory(): void {
    this.buffer('normal').lines.get(0).isWrapped = true;
  }

  write(bytes: Uint8Array): void {
    const top = this.buffer().lines.get(0);
    this.input.parse(bytes);
    const { start, end } = this.input._dirtyRowTracker;
    // For a change of screens, xterm.js tracks only the rows of the scroll region. Such a change replaces the top row.
    if (this.buffer().lines.get(0) === top) this.cropped.forget(start, end + 1);
    else this.cropped.forget(0, Infinity);
  }

  setPen(pen: Pen, link = this.link): void {
    this.pen = pen;
    this.link = link;
    const attributes = this.input._curAttrData;
    const { underline } = pen;
    const plain = underline === 0 && link === '';
    attributes.fg = pen.fg;
    attributes.bg = plain ? pen.bg : pen.bg | HAS_EXTRAS;
    attributes.extended = plain ? NO_EXTRAS : { underline, link, urlId: 0 };
  }

  private handOverHistory(events: GridEvents): void {
    const { _bufferService: service } = this.core;
    patcher(this.core, 'service')('scroll', (scroll) => (fill, wrapped = false) => {
      const { active, normal } = service.buffers;
      if (active === normal && active.scrollTop === 0) {
        const next = active.lines.length > 1 ? active.lines.get(1) : active.getBlankLine(fill, wrapped);
        events.scrolledOut(rowOf(active.lines.get(0)), rowOf(next));
      }
      scroll(fill, wrapped);
    });
    patcher(this.core, 'input')('eraseInDisplay', (erase) => (params, respectProtection) => {
      const kind = params.params[0];
      const clears =
        !respectProtection && this.screen === 'normal' && clearsScreen(kind, this.buffer(), () => this.linesOfText());
      if (kind === 3) events.historyErased();
      if (clears) this.scrollOutScreen(events);
      erase(params, respectProtection);
      if (clears) this.setMarks(0, NO_MARKS);
    });
  }

  private linesOfText(): number {
    return this.rows().filter((row) => !row.wrapped && textEnd(row, this.terminal.cols) > 0).length;
  }

  /** Most terminals keep a screen that is cleared in their scrollback, down to its last row with text. */
  private scrollOutScreen(events: GridEvents): void {
    const all = this.rows();
    const used = all.slice(0, all.findLastIndex((row) => !isBlank({ ...row, marks: NO_MARKS })) + 1);
    for (const [y, row] of used.entries()) events.scrolledOut(row, used[y + 1] ?? { ...row, wrapped: false });
  }
}

function rowOf(line: Line): Row {
  return {
    id: line,
    cells: line._data,
    combined: line._combined,
    extras: line._extendedAttrs,
    wrapped: line.isWrapped,
    marks: promptMarks.get(line._combined) ?? NO_MARKS,
  };
}
