// The only file that reaches inside xterm.js, to read its state and bring it in line with real terminals.
// The public API writes asynchronously, hides most of the state, and is slow to read cells from.
import { Terminal } from '@xterm/headless';
import type { Size } from '../../protocol/fields';
import { LINK, opensLink, SPACE } from '../codes';
import { CELL_TEXT_MAX } from '../limits';
import { cellWidth, WIDTH_TABLE } from '../width';
import { ASCII, CHARSET_SLOTS, type Cursor, HOME } from './cursor';
import { applySgr, COLOUR, DEFAULT_PEN, type Pen, PROTECTED } from './pen';
import { CELL, HAS_EXTRAS, type Row, WIDTH_SHIFT } from './row';
import type { Arguments, Core, Handler, HandlerName, InputHandler, Line, Params, ScreenBuffer } from './xterm-types';

export type ScreenName = 'normal' | 'alternate';

export interface GridEvents {
  /** The row is valid only during the call. */
  scrolledOut(row: Row, next: Row): void;
  historyErased(): void;
}

const NO_EXTRAS = { underline: 0, link: '', urlId: 0 } as const;

/** Both screens and their cursors. Rows that scroll out are handed over; `scrollback` keeps them for a resize. */
export class Grid {
  readonly terminal: Terminal;
  saved: Partial<Record<ScreenName, Cursor>> = {};
  /** The open link, as the text of its OSC 8. */
  link = '';
  /** Changed only through `setPen`. */
  pen: Pen = { ...DEFAULT_PEN };
  private lastPrinted = 0;
  private readonly charsetNames = new Map<unknown, string>();
  private readonly core: Core;
  private readonly input: InputHandler;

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
    this.core = (this.terminal as Terminal & { _core: Core })._core;
    this.input = this.core._inputHandler;
    if (!('scrollback' in events)) this.handOverHistory(events);
    this.takeOverPen();
    this.takeOverSavedCursors();
    this.mendPrinting();
    this.mendMotion();
    this.mendScrolling();
    this.shareBetweenScreens();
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

  /** Marks the top row as continuing the last row of history. */
  continueHistory(): void {
    this.buffer('normal').lines.get(0).isWrapped = true;
  }

  write(bytes: Uint8Array): void {
    this.input.parse(bytes);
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
    const scroll = service.scroll.bind(service);
    service.scroll = (fill, wrapped = false) => {
      const { active, normal } = service.buffers;
      if (active === normal && active.scrollTop === 0) {
        const next = active.lines.length > 1 ? active.lines.get(1) : active.getBlankLine(fill, wrapped);
        events.scrolledOut(rowOf(active.lines.get(0)), rowOf(next));
      }
      scroll(fill, wrapped);
    };
    this.around('eraseInDisplay', (erase, params, respectProtection) => {
      if (params.params[0] === 3) events.historyErased();
      return erase(params, respectProtection);
    });
  }

  /** xterm.js loses the underline's style inside a link, cannot reset its colour, and never frees some links. */
  private takeOverPen(): void {
    this.instead('charAttributes', (params) => {
      applySgr(this.pen, params);
      this.setPen(this.pen);
    });
    this.instead('selectProtected', ({ params }) => {
      this.setPen({ ...this.pen, bg: params[0] === 1 ? this.pen.bg | PROTECTED : this.pen.bg & ~PROTECTED });
    });
    this.terminal.parser.registerOscHandler(LINK, (link) => {
      this.setPen(this.pen, opensLink(link) ? link : '');
      return true;
    });
    this.around('softReset', (reset, params) => {
      reset(params);
      delete this.saved[this.screen];
      this.setPen({ ...DEFAULT_PEN }, '');
      return true;
    });
    this.around('fullReset', (reset) => {
      reset();
      this.saved = {};
      this.terminal.options.convertEol = false;
      this.setPen({ ...DEFAULT_PEN }, '');
      return true;
    });
  }

  /** xterm.js saves neither origin mode nor the character sets. */
  private takeOverSavedCursors(): void {
    const { _charsetService: sets, coreService } = this.core;
    this.around('selectCharset', (select, slotAndName) => {
      select(slotAndName);
      // A set is only a table, so the name of one that has not been seen before is the name just given.
      const unnamed = sets._charsets.find((set) => set && !this.charsetNames.has(set));
      if (unnamed) this.charsetNames.set(unnamed, slotAndName.charAt(1));
      return true;
    });
    this.instead('saveCursor', (params) => {
      // With two parameters, CSI s sets margins instead.
      if (!params || params.length < 2) this.saved[this.screen] = this.cursor;
    });
    this.instead('restoreCursor', () => {
      const { x, y, pen, origin, charsets, shift } = this.saved[this.screen] ?? HOME;
      Object.assign(this.buffer(), { x, y });
      coreService.decPrivateModes.origin = origin;
      for (const [index, slot] of CHARSET_SLOTS.entries()) this.input.selectCharset(slot + charsets[index]);
      sets.setgLevel(shift);
      this.setPen({ ...pen });
      this.input._restrictCursor();
    });
    // These shift the upper half of an 8-bit character set, which xterm.js mistakes for the lower half.
    for (const final of '|}~') this.terminal.parser.registerEscHandler({ final }, () => true);
  }

  /** xterm.js gives a combining mark a cell of its own after any sequence, and lets a cell grow without bound. */
  private mendPrinting(): void {
    const print = this.input.print.bind(this.input);
    this.input.print = (codePoints, start, end) => {
      let from = start;
      for (let at = start; at < end; at++) {
        const codePoint = codePoints[at] as number;
        if (codePoint < 0xa0 || cellWidth(codePoint) > 0) continue;
        if (at > from) print(codePoints, from, at);
        this.combine(codePoint);
        from = at + 1;
      }
      if (end > from) print(codePoints, from, end);
      const last = end > from ? (codePoints[end - 1] as number) : 0;
      const mayNotFit = last >= 0xa0 && cellWidth(last) > 1 && !this.terminal.modes.wraparoundMode;
      this.lastPrinted = mayNotFit ? 0 : last;
    };
    this.instead('repeatPrecedingCharacter', ({ params }) => {
      const count = params[0] || 1;
      if (this.repeatable) print(new Uint32Array(count).fill(this.repeatable), 0, count);
    });
  }

  private combine(mark: number): void {
    const { lines, ybase, x, y } = this.buffer();
    const line = lines.get(ybase + y);
    const base = x > 1 && line.getWidth(x - 2) === 2 && line.getWidth(x - 1) === 0 ? x - 2 : x - 1;
    if (base < 0 || line.getString(base).length >= CELL_TEXT_MAX) return;
    const cell = line._data.subarray(base * CELL, (base + 1) * CELL);
    if (line.getString(base) === '') cell.set([SPACE | (1 << WIDTH_SHIFT), 0, (cell[2] as number) & COLOUR]);
    line.addCodepointToCell(base, mark, 0);
  }

  /** In origin mode, xterm.js adds the region's top to the row again on each relative or horizontal move. */
  private mendMotion(): void {
    const moveBy = (x: number, y: number) => {
      this.input._restrictCursor();
      this.buffer().x += x;
      this.buffer().y += y;
      this.input._restrictCursor();
    };
    const toColumn = ({ params }: Params) => {
      this.buffer().x = 0;
      moveBy((params[0] || 1) - 1, 0);
    };
    this.input._moveCursor = moveBy;
    this.instead('cursorCharAbsolute', toColumn);
    this.instead('charPosAbsolute', toColumn);
  }

  /** xterm.js loops for as long as a count says, and keeps what SU scrolls out from the history. */
  private mendScrolling(): void {
    const height = () => this.buffer().scrollBottom - this.buffer().scrollTop + 1;
    for (const name of ['insertLines', 'deleteLines', 'scrollDown'] as const) {
      this.around(name, (shift, params) => {
        params.params[0] = Math.min(params.params[0] as number, height());
        return shift(params);
      });
    }
    this.instead('scrollUp', ({ params }) => {
      const count = Math.min(params[0] || 1, height());
      for (let done = 0; done < count; done++) this.core._bufferService.scroll(this.input._eraseAttrData());
    });
    this.around('screenAlignmentPattern', (fill) => {
      const { pen, link } = this;
      Object.assign(this.buffer(), { scrollTop: 0, scrollBottom: this.terminal.rows - 1 });
      this.setPen({ ...DEFAULT_PEN }, '');
      fill();
      this.setPen(pen, link);
      return true;
    });
  }

  /** Real terminals have one scroll region and one set of tab stops; xterm.js has them for each screen. */
  private shareBetweenScreens(): void {
    const { buffers } = this.core._bufferService;
    for (const name of ['activateNormalBuffer', 'activateAltBuffer'] as const) {
      const activate = buffers[name].bind(buffers);
      buffers[name] = (fill) => {
        const { scrollTop, scrollBottom, tabs } = buffers.active;
        activate(fill);
        Object.assign(buffers.active, { scrollTop, scrollBottom, tabs });
        if (this.screen === 'normal') delete this.saved.alternate;
      };
    }
  }

  private around<Name extends HandlerName>(
    name: Name,
    handler: (original: Handler<Name>, ...args: Arguments<Name>) => boolean,
  ): void {
    const original = (this.input[name] as Handler<Name>).bind(this.input) as Handler<Name>;
    Object.assign(this.input, { [name]: (...args: Arguments<Name>) => handler(original, ...args) });
  }

  private instead<Name extends HandlerName>(name: Name, handler: (params: Arguments<Name>[0]) => void): void {
    const handle = (params: Arguments<Name>[0]) => {
      handler(params);
      return true;
    };
    Object.assign(this.input, { [name]: handle });
  }
}

function rowOf(line: Line): Row {
  return {
    id: line,
    cells: line._data,
    combined: line._combined,
    extras: line._extendedAttrs,
    wrapped: line.isWrapped,
  };
}
