// A model that records its events, and a description of all that it shows, for comparing two of them.

import { DEFLATE } from '../../machine/packer';
import { concat, toBytes, toText } from '../../protocol/bytes';
import { withoutNewline } from '../emulator/history';
import { PLACED } from '../emulator/row';
import { TerminalModel } from '../model';

export const packer = DEFLATE;

export function snapshotOf(model, options) {
  return concat(model.snapshot(options).chunks.map((chunk) => chunk.bytes()));
}

export function linesOf(model, { history, ansi }) {
  const steps = model.readLines({ ansi, from: history && model.state.screen === 'normal' ? 0 : undefined });
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

export function compact(model) {
  do model.compact();
  while (model.expanded);
}

export function createModel({ cols = 20, rows = 5, history = 100, saved = undefined } = {}) {
  const seen = { answers: [], clipboard: [], marks: [], notifications: [], statuses: [], bells: 0, faults: [] };
  const model = new TerminalModel(
    { size: { cols, rows }, history, packer, saved },
    {
      answer: (bytes) => seen.answers.push(toText(bytes)),
      clipboard: (bytes) => seen.clipboard.push(toText(bytes)),
      mark: (payload, offset) => seen.marks.push([payload, offset]),
      erasedHistory: () => {},
      bell: () => seen.bells++,
      notification: (text) => seen.notifications.push(text),
      status: (change) => seen.statuses.push(change),
      fault: (error) => seen.faults.push(error),
    },
  );
  const print = (text) => toText(model.write(typeof text === 'string' ? toBytes(text) : text));
  const rowsOf = (options = {}) => linesOf(model, { history: true, ansi: false, ...options }).lines;
  return Object.assign(model, { seen, print, rowsOf });
}

/** A new model that has been shown `bytes`, as a client's terminal would be. */
export function shown(bytes, options) {
  const model = createModel(options);
  model.write(bytes);
  return model;
}

/** Read from the cells and modes themselves, not through a snapshot. An erased cell counts as a space. */
export function describeModel(model) {
  const text = linesOf(model, { history: true, ansi: true });
  const { grid } = model.emulator;
  const { cols, rows, modes, options } = grid.terminal;
  const screens = grid.screen === 'normal' ? ['normal'] : ['normal', 'alternate'];
  const { scrollTop, scrollBottom, tabs } = grid.buffer();
  const clamp = (cursor) => cursor && { ...cursor, x: Math.min(cursor.x, cols - 1) };
  const { savedModes: _, region: __, modes: privateModes, ...state } = model.state;
  return {
    ...text,
    history: describeHistory(model),
    cells: screens.map((screen) => Array.from({ length: rows }, (_, y) => describeRow(grid.row(y, screen), cols))),
    gridCursor: grid.cursor,
    saved: screens.map((screen) => clamp(grid.saved[screen])),
    link: grid.link,
    repeatable: grid.repeatable,
    scrollRegion: [scrollTop, scrollBottom],
    tabs: Object.keys(tabs).filter((x) => tabs[x] && x > 0 && x < cols),
    drawingModes: [modes.insertMode, modes.wraparoundMode, modes.reverseWraparoundMode, options.convertEol],
    privateModes: [...privateModes].filter(([mode]) => ![6, 7, 45, 2026].includes(mode)),
    state,
    faults: model.seen.faults,
  };
}

/** The cells of each row in history, which must all be of the model's present width. */
export function describeHistory(model) {
  model.catchUp();
  const { history } = model.emulator;
  if (history.rows === 0) return [];
  const { cols } = model.size;
  const tall = shown(withoutNewline(concat(history.text(0).map((chunk) => chunk.bytes()))), {
    cols,
    rows: history.rows,
  });
  tall.catchUp();
  // An erased last cell may be the gap before a wide character, which has a colour only once that is drawn.
  const describe = (y) => describeRow(tall.emulator.grid.row(y), cols).replace(/ <0,\d+,>$/, ' ');
  return Array.from({ length: history.rows }, (_, y) => describe(y));
}

function describeRow({ cells, combined, extras, marks }, cols) {
  // A mark is drawn no further right than the text, so only which ones a row has is compared.
  let described = marks
    .map(({ text }) => `[${text}]`)
    .sort()
    .join('');
  for (let x = 0; x < cols; x++) {
    const [content, fg, bg] = cells.subarray(x * 3, x * 3 + 3);
    const wide = content >> 22 === 2;
    const erased = (content & 0x3fffff) === 0 || (wide && cells[x * 3 + 3] !== 0);
    const text = content & 0x200000 ? combined[x] : String.fromCodePoint(content & 0x1fffff);
    const extra = bg & (1 << 28) ? `${extras[x].underline},${extras[x].link}` : '';
    described += erased ? ` <0,${bg & 0x3ffffff},>` : `${text}<${fg},${bg & ~PLACED},${extra}>`;
    if (wide && !erased) x++;
  }
  return described.replaceAll('<0,0,>', '');
}
