// Brings xterm.js in line with real terminals, by replacing some of its handlers.
import type { Terminal } from '@xterm/headless';
import { LINK, opensLink, SPACE, TAB } from '../codes';
import { CELL_TEXT_MAX } from '../limits';
import { MARGIN_TAB_SGR } from '../paint/tabs';
import { applySgr, COLOUR, DEFAULT_PEN, type Pen, PROTECTED, type SgrParams } from '../pen';
import type { ScreenName } from '../state/state';
import { cellWidth, isUnsureCharacter } from '../width';
import { CHARSET_SLOTS, type Cursor, HOME } from './cursor';
import type { Placement } from './placement';
import { CELL, putTab, showsNothing, WIDTH_SHIFT } from './row';
import { type Core, patcher, type ScreenBuffer } from './xterm-internals';

/** The state that the patches keep in place of xterm.js, and what they read of the grid. */
export interface PatchedGrid {
  readonly terminal: Terminal;
  readonly screen: ScreenName;
  readonly cursor: Cursor;
  readonly repeatable: number;
  readonly charsetNames: Map<unknown, string>;
  readonly pen: Pen;
  readonly link: string;
  readonly placement: Placement;
  saved: Partial<Record<ScreenName, Cursor>>;
  lastPrinted: number;
  buffer(): ScreenBuffer;
  setPen(pen: Pen, link?: string): void;
}

type Patch = ReturnType<typeof patcher<'input'>>;

export function patchXterm(grid: PatchedGrid, core: Core): void {
  const patch = patcher(core, 'input');
  takeOverPen(grid, patch);
  takeOverSavedCursors(grid, core, patch);
  patchPrinting(grid, core, patch);
  keepTabs(grid, patch);
  patchMotion(grid, core, patch);
  patchScrolling(grid, core, patch);
  shareBetweenScreens(grid, core);
}

/** xterm.js loses the underline's style inside a link, cannot reset its colour, and never frees some links. */
function takeOverPen(grid: PatchedGrid, patch: Patch): void {
  patch('charAttributes', () => (params) => {
    if (params.params[0] === MARGIN_TAB_SGR) combine(grid, TAB);
    applySgr(grid.pen, params);
    grid.setPen(grid.pen);
  });
  patch('selectProtected', () => ({ params }) => {
    grid.setPen({ ...grid.pen, bg: params[0] === 1 ? grid.pen.bg | PROTECTED : grid.pen.bg & ~PROTECTED });
  });
  grid.terminal.parser.registerOscHandler(LINK, (link) => {
    grid.setPen(grid.pen, opensLink(link) ? link : '');
    return true;
  });
  patch('softReset', (reset) => (params) => {
    reset(params);
    delete grid.saved[grid.screen];
    grid.setPen({ ...DEFAULT_PEN }, '');
  });
  patch('fullReset', (reset) => () => {
    reset();
    grid.saved = {};
    grid.terminal.options.convertEol = false;
    grid.setPen({ ...DEFAULT_PEN }, '');
  });
}

/** xterm.js saves neither origin mode nor the character sets. */
function takeOverSavedCursors(grid: PatchedGrid, core: Core, patch: Patch): void {
  const { _charsetService: sets, _inputHandler: input, coreService } = core;
  patch('selectCharset', (select) => (slotAndName) => {
    select(slotAndName);
    // xterm.js keeps a set only as a table. A table that is not yet known must be the one that was just selected.
    const unnamed = sets._charsets.find((set) => set && !grid.charsetNames.has(set));
    if (unnamed) grid.charsetNames.set(unnamed, slotAndName.charAt(1));
  });
  patch('saveCursor', () => (params) => {
    // With two parameters, CSI s sets margins instead.
    if (!params || params.length < 2) grid.saved[grid.screen] = grid.cursor;
  });
  patch('restoreCursor', () => () => {
    const { x, y, pen, origin, charsets, shift } = grid.saved[grid.screen] ?? HOME;
    Object.assign(grid.buffer(), { x, y });
    coreService.decPrivateModes.origin = origin;
    for (const [index, slot] of CHARSET_SLOTS.entries()) input.selectCharset(slot + charsets[index]);
    sets.setgLevel(shift);
    grid.setPen({ ...pen });
    input._restrictCursor();
  });
  // These shift the upper half of an 8-bit character set, which xterm.js mistakes for the lower half.
  for (const final of '|}~') grid.terminal.parser.registerEscHandler({ final }, () => true);
}

/** xterm.js gives a combining mark a cell of its own after any sequence, and lets a cell grow without bound. */
function patchPrinting(grid: PatchedGrid, { _inputHandler: input }: Core, patch: Patch): void {
  const { placement } = grid;
  patch('print', (print) => (codePoints, start, end) => {
    let from = start;
    for (let at = start; at < end; at++) {
      const codePoint = codePoints[at] as number;
      if (codePoint < 0xa0) continue;
      const [combines, unsure] = [cellWidth(codePoint) === 0, isUnsureCharacter(codePoint)];
      if (!combines && !unsure) continue;
      if (at > from) placement.printing(() => print(codePoints, from, at));
      if (unsure) placement.beforeUnsureCharacter();
      if (combines) combine(grid, codePoint);
      from = combines ? at + 1 : at;
    }
    if (end > from) placement.printing(() => print(codePoints, from, end));
    const last = end > from ? (codePoints[end - 1] as number) : 0;
    const mayNotFit = last >= 0xa0 && cellWidth(last) > 1 && !grid.terminal.modes.wraparoundMode;
    grid.lastPrinted = mayNotFit ? 0 : last;
  });
  patch('repeatPrecedingCharacter', () => ({ params }) => {
    const count = params[0] || 1;
    if (grid.repeatable) input.print(new Uint32Array(count).fill(grid.repeatable), 0, count);
  });
}

function combine(grid: PatchedGrid, mark: number): void {
  const { lines, ybase, x, y } = grid.buffer();
  const line = lines.get(ybase + y);
  const base = x > 1 && line.getWidth(x - 2) === 2 && line.getWidth(x - 1) === 0 ? x - 2 : x - 1;
  if (base < 0 || line.getString(base).length >= CELL_TEXT_MAX) return;
  const cell = line._data.subarray(base * CELL, (base + 1) * CELL);
  if (line.getString(base) === '') cell.set([SPACE | (1 << WIDTH_SHIFT), 0, (cell[2] as number) & COLOUR]);
  line.addCodepointToCell(base, mark, 0);
}

/** For xterm.js a tab only moves the cursor; see paint/tabs.ts. */
function keepTabs(grid: PatchedGrid, patch: Patch): void {
  patch('tab', (tab) => () => {
    const buffer = grid.buffer();
    const { x } = buffer;
    const { _data: cells } = buffer.lines.get(buffer.ybase + buffer.y);
    tab();
    if (buffer.x > x) putTab(cells, x, buffer.x);
    else if (x >= grid.terminal.cols || showsNothing(cells, x)) combine(grid, TAB);
  });
}

/** In origin mode, xterm.js adds the region's top to the row again on each relative or horizontal move. */
function patchMotion(grid: PatchedGrid, { _inputHandler: input }: Core, patch: Patch): void {
  const moveBy = (x: number, y: number) => {
    input._restrictCursor();
    grid.buffer().x += x;
    grid.buffer().y += y;
    input._restrictCursor();
  };
  const toColumn = ({ params }: SgrParams) => {
    grid.buffer().x = 0;
    moveBy((params[0] || 1) - 1, 0);
    grid.placement.movedAbsolutely();
  };
  patch('_moveCursor', () => (x, y) => grid.placement.movingRelatively(() => moveBy(x, y)));
  patch('backspace', (backspace) => () => grid.placement.movingRelatively(backspace));
  patch('_setCursor', (set) => (x, y) => {
    set(x, y);
    grid.placement.movedAbsolutely();
  });
  patch('cursorCharAbsolute', () => toColumn);
  patch('charPosAbsolute', () => toColumn);
}

/**
 * xterm.js loops once for each unit of a count, however large, and does not add the rows that SU scrolls out to
 * history.
 */
function patchScrolling(
  grid: PatchedGrid,
  { _inputHandler: input, _bufferService: service }: Core,
  patch: Patch,
): void {
  const height = () => grid.buffer().scrollBottom - grid.buffer().scrollTop + 1;
  for (const name of ['insertLines', 'deleteLines', 'scrollDown'] as const) {
    patch(name, (shift) => (params) => {
      params.params[0] = Math.min(params.params[0] as number, height());
      shift(params);
    });
  }
  patch('scrollUp', () => ({ params }) => {
    const count = Math.min(params[0] || 1, height());
    for (let done = 0; done < count; done++) service.scroll(input._eraseAttrData());
  });
  patch('screenAlignmentPattern', (fill) => () => {
    const { pen, link } = grid;
    Object.assign(grid.buffer(), { scrollTop: 0, scrollBottom: grid.terminal.rows - 1 });
    grid.setPen({ ...DEFAULT_PEN }, '');
    fill();
    grid.setPen(pen, link);
  });
}

/** Real terminals have one scroll region and one set of tab stops; xterm.js has them for each screen. */
function shareBetweenScreens(grid: PatchedGrid, core: Core): void {
  const { buffers } = core._bufferService;
  for (const name of ['activateNormalBuffer', 'activateAltBuffer'] as const) {
    patcher(core, 'buffers')(name, (activate) => (fill) => {
      const { scrollTop, scrollBottom, tabs } = buffers.active;
      activate(fill);
      Object.assign(buffers.active, { scrollTop, scrollBottom, tabs });
      if (grid.screen === 'normal') delete grid.saved.alternate;
    });
  }
}
