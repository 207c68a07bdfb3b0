import { Terminal } from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SILENT } from '../../../protocol/failure';
import { applyScreenUpdate } from '../../../protocol/screen';
import { LOCAL } from '../../../protocol/target';
import { seeded } from '../../../protocol/testing/seeded';
import { NO_INPUT_MODES } from '../../../terminal/modes';
import { paintFrame, UNPAINTED } from '../../../terminal/paint/frame';
import { WIDTH_TABLE } from '../../../terminal/width';
import { DEFAULT_PREFIX, Keymap } from '../../keymap';
import { focusedSplit } from '../layout';
import { HelpOverlay } from '../overlays/help';
import { Tile } from '../tile';
import { UiState } from '../ui-state';
import { wall } from '../wall/grid';
import { BareFrame, compose } from './compose';

const NOW = 1000;

const frameOf = (ui) => compose({ ui, hosts: { all: [] } }, ui.overlays(NOW), NOW);

function uiWith(size, screens, { layout = wall, focus = 0, notice = '', help = false, name = 's', title = '' } = {}) {
  const ui = new UiState(size, new Keymap('terminal', DEFAULT_PREFIX));
  const host = {
    workspaces: { placeOf() {} },
    directory: { rows: new Map() },
    prediction: { predicts: false },
    label: 'box',
    destination: { target: LOCAL },
    live: true,
    sshMessages: [],
    client: { state: { kind: 'live' } },
  };
  for (const lines of screens) {
    const tile = new Tile(host, {});
    const cursor = { x: lines.length, y: 0, visible: lines.length % 2 === 0, shape: 0 };
    tile.attachment = { session: { name }, view: {} };
    tile.received({ lines, cursor, title, size, origin: { x: 0, y: 0 }, modes: NO_INPUT_MODES, colours: {} });
    ui.add(tile);
  }
  ui.focus(ui.tiles[focus % screens.length]);
  ui.layout = layout;
  if (help) ui.open(new HelpOverlay(ui));
  ui.notices.begin(0);
  if (notice) ui.notices.add(notice, 0);
  return ui;
}

test("a notice has the session painted, and a lost link's status does not", () => {
  const size = { cols: 80, rows: 24 };
  const [noticed, lost] = ['hello', ''].map((notice) => uiWith(size, [[]], { layout: focusedSplit, notice }));
  lost.focused.host.client.state = { kind: 'reconnecting', since: 0, reason: SILENT };
  expect([noticed, lost].map((ui) => ui.overlays(NOW).length)).toEqual([1, 1]);
  expect([noticed, lost].map((ui) => ui.views(NOW).get(ui.focused).kind)).toEqual(['screen', 'stream']);
});

/**
 * What a terminal shows after these bytes. Unless `agrees`, it uses an older table of character widths than mux does.
 */
async function shown(size, painted, agrees = true) {
  const terminal = new Terminal({ ...size, allowProposedApi: true, logLevel: 'off' });
  terminal.unicode.register(WIDTH_TABLE);
  if (agrees) terminal.unicode.activeVersion = WIDTH_TABLE.version;
  await new Promise((resolve) => terminal.write(painted, resolve));
  const { active } = terminal.buffer;
  const describe = (cell) => `${cell.getChars() || ' '}${cell.getFgColor()},${cell.getBgColor()},${cell.isBold()}`;
  const rows = Array.from({ length: size.rows }, (_, y) => active.getLine(active.baseY + y));
  return {
    text: rows.map((row) => row.translateToString()),
    cells: rows.map((row) => Array.from({ length: size.cols }, (_, x) => describe(row.getCell(x))).join()),
    cursor: [active.cursorX, active.cursorY],
    scrolled: active.baseY,
  };
}

test('painting the differences gives the same screen as painting everything', async () => {
  const piece = fc.constantFrom(
    'a',
    'hello world',
    ' ',
    '日本',
    '🚀',
    'e\u0301',
    '\x1b[1;31m',
    '\x1b[44m',
    '\x1b[m',
    '\x1b[H\n',
  );
  const line = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const size = fc.record({ cols: fc.integer({ min: 2, max: 90 }), rows: fc.integer({ min: 1, max: 20 }) });
  const state = fc.record({
    screens: fc.array(fc.array(line, { maxLength: 5 }), { minLength: 1, maxLength: 5 }),
    focus: fc.nat(4),
    notice: fc.constantFrom('', '', 'a notice that is long enough to wrap on a narrow terminal'),
    help: fc.constantFrom(false, false, false, true),
    layout: fc.constantFrom(wall, wall, focusedSplit),
  });
  const property = fc.asyncProperty(size, fc.array(state, { minLength: 2, maxLength: 5 }), async (size, states) => {
    const frames = states.map(({ screens, ...options }) => frameOf(uiWith(size, screens, options)));
    const byDifferences = frames.map((frame, index) => paintFrame(frames[index - 1] ?? UNPAINTED, frame)).join('');
    const whole = await shown(size, paintFrame(UNPAINTED, frames.at(-1)));
    expect(await shown(size, byDifferences)).toEqual(whole);
    expect(whole.scrolled).toBe(0);
  });
  await fc.assert(property, seeded(150));
});

const SIZE = { cols: 101, rows: 8 };

const bareFrameOf = (ui) => BareFrame.of(frameOf(ui), ui, ui.overlays(NOW));

function follow(bare, tile, update) {
  tile.received(applyScreenUpdate(tile.screen, update));
  return bare.follow(tile, update);
}

test('a bare frame that follows text and cursors equals one that is composed anew', () => {
  const line = fc.constantFrom('', 'a', '\x1b[31m日本', 'x'.repeat(200), '\x1b[H\n');
  const update = fc.record({
    changed: fc.array(fc.tuple(fc.nat(25), line)),
    cursor: fc.record({ x: fc.nat(120), y: fc.nat(25), visible: fc.boolean(), shape: fc.nat(2) }),
  });
  const property = fc.property(fc.array(fc.tuple(fc.nat(3), update)), fc.nat(3), (updates, focus) => {
    const ui = uiWith({ cols: 101, rows: 20 }, [[], ['one'], [], ['two']], { focus });
    Object.assign(ui.focused.screen, { reversed: true, colours: { background: 0xff, cursor: 0xff00 } });
    const bare = bareFrameOf(ui);
    for (const [index, each] of updates) {
      const before = bare.frame;
      const painted = paintFrame(UNPAINTED, before);
      expect(follow(bare, ui.tiles[index], each)).toBe(true);
      expect(paintFrame(UNPAINTED, bare.frame)).toBe(paintFrame(UNPAINTED, frameOf(ui)));
      expect(paintFrame(UNPAINTED, before)).toBe(painted);
    }
  });
  fc.assert(property, seeded(50));
});

test('a bare frame does not follow new facts or colours, and a frame with an overlay or in full screen is not bare', () => {
  const ui = uiWith(SIZE, [[], []]);
  const { screen } = ui.focused;
  const follows = (more) => follow(bareFrameOf(ui), ui.focused, { changed: [], cursor: screen.cursor, ...more });
  expect([{}, { facts: screen }, { colours: {} }].map(follows)).toEqual([true, false, false]);
  const others = [{ notice: 'hello' }, { help: true }, { layout: focusedSplit }];
  expect(others.map((options) => bareFrameOf(uiWith(SIZE, [[], []], options)))).toEqual(others.map(() => undefined));
});

test('only what changed is painted', () => {
  const frame = (second) => frameOf(uiWith(SIZE, [['same', second], ['other']]));
  expect(paintFrame(frame('old'), frame('old'))).toBe('');
  expect(paintFrame(frame('old'), frame('new')).replace(/\x1b\[[\d;?]*\w/g, '')).toBe('new');
});

test.each([
  ['too long', 'x'.repeat(200), true],
  ['full of cursor movements', '\x1b[60Cx\r\nx\tx\x1b[2J', true],
  ['wider on the terminal than by our table', 'x\u1ab0'.repeat(50), false],
])('a line that is %s leaves its neighbour alone', async (_, line, agrees) => {
  const frames = [[''], [line]].map((lines) => frameOf(uiWith(SIZE, [lines, ['neighbour']])));
  const { text } = await shown(SIZE, paintFrame(UNPAINTED, frames[0]) + paintFrame(...frames), agrees);
  expect(text[1]).toMatch(/^ *x.*│neighbour *$/);
  expect(text[2].trim()).toBe('│');
});

test('names and titles from a far host lose their control characters', async () => {
  const ui = uiWith(SIZE, [[]], { name: 'a\x1b[31m\x07b', title: 'c\x1b]0;\x9b\u202ed' });
  const { text } = await shown(SIZE, paintFrame(UNPAINTED, frameOf(ui)));
  expect(text[0]).toMatch(/^ 1 box#a\[31mb c]0;d +live, no keys $/);
});

test("a notice keeps off the cursor's row and the one above it", async () => {
  const rowOfNotice = (y) => {
    const ui = uiWith(SIZE, [[]], { layout: focusedSplit, notice: 'hello' });
    ui.focused.screen.cursor.y = y;
    return frameOf(ui).rows.findIndex(([{ text }]) => text.includes('hello'));
  };
  expect([0, 1, 6, 7].map(rowOfNotice)).toEqual([7, 7, 7, 0]);
});

test('keys go to the topmost overlay that takes them, and never to one on another tile', () => {
  const ui = uiWith(SIZE, [[], []], { notice: 'takes no keys' });
  const [here, there, everywhere] = [ui.tiles[0], ui.tiles[1], undefined].map((tile) => ({ tile, press() {} }));
  ui.open(there);
  expect(ui.keyTarget(NOW)).toBeUndefined();
  ui.open(everywhere);
  ui.open(here);
  expect(ui.keyTarget(NOW)).toBe(everywhere);
  ui.close((overlay) => overlay === everywhere);
  expect(ui.keyTarget(NOW)).toBe(here);
});

test('a session is asked for as a stream only while it has the whole terminal and no overlay', () => {
  const kinds = (options) => {
    const ui = uiWith(SIZE, [[], []], options);
    return Array.from(ui.views(NOW).values(), ({ kind }) => kind);
  };
  expect(kinds({ layout: focusedSplit })).toEqual(['stream', 'none']);
  expect(kinds({ layout: focusedSplit, notice: 'hello' })).toEqual(['screen', 'none']);
  expect(kinds({ layout: wall })).toEqual(['tile', 'tile']);
});
