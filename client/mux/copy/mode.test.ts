import { expect, test } from 'vitest';
import { unstyled } from '../../../terminal/paint/line';
import { CopyMode } from './mode';

const SIZE = { cols: 60, rows: 5 };
const NUMBERS = Array.from({ length: 50 }, (_, n) => `line ${n + 1}`);

function open(lines, wrapped = []) {
  const history = { lines, wrapped, size: { cols: 60, rows: 1 }, cursor: { x: 0, y: lines.length - 1 } };
  const seen = { fetches: 0, closed: false, copied: undefined };
  const mode = new CopyMode(SIZE.rows, {
    fetch: () => seen.fetches++,
    close: (copied) => Object.assign(seen, { closed: true, copied }),
  });
  const press = (keys) => {
    for (const [key, named] of keys.matchAll(/<([\w-]+)>|./g)) mode.press(named ?? key);
    return seen;
  };
  const rows = () => mode.picture(SIZE).lines.map(unstyled);
  return { mode, press, rows, load: () => mode.load(history) };
}

function copied(lines, keys, wrapped) {
  const { load, press } = open(lines, wrapped);
  load();
  return press(keys).copied;
}

test('a number repeats a search', () => {
  expect(copied(NUMBERS, '?line<Enter>3nyy')).toBe('line 46\n');
});

test.each([
  ['', 50],
  ['k', 49],
  ['10k<Down>', 41],
  ['gg', 1],
  ['gG', 50],
  ['20G', 20],
  ['b', 49],
  ['<C-b>', 46],
  ['<C-b><PageUp><C-f>', 46],
  [':12<Enter>', 12],
  ['KKJ', 49],
  ['u', 48],
  ['g<C-f>d', 7],
  ['H', 47],
  ['999k', 1],
  ['?line 3<Enter>', 39],
  ['?line 3<Enter>nnN', 38],
  ['/line 3<Enter>', 3],
  ['/LINE<Enter>', 50],
  ['/e 2.$<Enter>n', 21],
  ['/line 3<Escape>', 50],
])('the keys %j lead to line %i', (keys, number) => {
  expect(copied(NUMBERS, `${keys}yy`)).toBe(`line ${number}\n`);
});

test.each([
  ['gvey', 'one'],
  ['gwwyw', '.'],
  ['gWyE', 'two.three'],
  ['g$vby', 'three'],
  ['gwvj$<Enter>', 'two.three   \n  日本 e\u0301'],
  ['gj^vly', '日本'],
  ['g2Y', 'one two.three   \n  日本 e\u0301\n'],
  ['Vky', '  日本 e\u0301\na[1] (x\n'],
  ['g/a[1] (<Enter>y$', 'a[1] (x'],
  ['g$bD', 'three'],
  ['gw e<Enter>', 'two'],
  ['gwveohy', ' two'],
  ['gvfty', 'one t'],
  ['gv2fty', 'one two.t'],
  ['gvft;,y', 'one t'],
  ['gvtt;y', 'one two.'],
  ['g$vFwy', 'wo.three'],
  ['gyt.', 'one two'],
  ['gvf9y', 'o'],
  ['Glv%y', '[1]'],
  ['G3lv%y', '[1]'],
  ['G5lv%y', '('],
  ['g<Enter>', undefined],
])('the keys %j copy %j', (keys, text) => {
  expect(copied(['\x1b[31mone\x1b[m two.three   ', '  日本 e\u0301', 'a[1] (x'], keys)).toBe(text);
});

test.each([
  ['g2l<C-v>jj3ly', 'cdef\n日本\n3456'],
  ['g2l<C-v>3l3jy', 'cdef\n日本\n3456\n'],
  ['g3l<C-v>jjy', 'd\n日\n4'],
  ['g2l<C-v> jj<Enter>', 'c\n日\n3'],
  ['g2l vjj<Enter>', 'c\n日\n3'],
  ['g2lvjj<C-v>y', 'c\n日\n3'],
  ['g<C-v>jVy', 'abcdefgh\nxy日本語\n'],
])('the keys %j copy the block %j', (keys, text) => {
  expect(copied(['abcdefgh', 'xy日本語', '12345678', 'z'], keys)).toBe(text);
});

test('only the cells of a block are drawn as selected', () => {
  const { load, press, mode } = open(['abcd', 'efgh']);
  load();
  press('gl<C-v>jl');
  expect(
    mode
      .picture(SIZE)
      .lines.slice(0, 2)
      .map((line) => /\x1b\[7m(\w+)/.exec(line)[1]),
  ).toEqual(['bc', 'fg']);
});

test.each([
  ['g}jyy', 'cat dog\n'],
  ['G{kyy', 'concat\n'],
  ['g*yy', 'cat dog\n'],
  ['gl#yy', 'cat dog\n'],
])('by paragraphs and whole words, the keys %j copy %j', (keys, text) => {
  expect(copied(['cat', 'concat', '', 'cat dog', 'end'], keys)).toBe(text);
});

test('a line that wrapped is searched and copied as one', () => {
  const lines = ['start', 'a long li', 'ne that ', 'wraps', 'end'];
  expect(copied(lines, '?line that w<Enter>yy', [2, 3])).toBe('a long line that wraps\n');
  expect(copied(lines, '?line<Enter>ye', [2, 3])).toBe('line');
});

test('keys typed before the history arrives count', () => {
  const { load, press, rows } = open(NUMBERS);
  press('g');
  expect(rows().at(-1)).toContain('loading');
  load();
  expect(rows().slice(0, -1)).toEqual(NUMBERS.slice(0, 4));
});

test('Escape clears a selection first, and then leaves with nothing copied', () => {
  const { load, press } = open(NUMBERS);
  load();
  expect(press('v<Escape>').closed).toBe(false);
  expect(press('<Escape>')).toMatchObject({ closed: true, copied: undefined });
});

test('a search that fails says so, and one that succeeds marks its matches', () => {
  const { load, press, rows, mode } = open(NUMBERS);
  load();
  press('/absent<Enter>');
  expect(rows().at(-1)).toContain('not found');
  press('/49<Enter>');
  expect(mode.picture(SIZE).lines[2]).toMatch(/line .*\x1b\[30;43m49/);
});

test('G fetches the history again only after new output', () => {
  const { load, press, mode } = open(NUMBERS);
  load();
  expect(press('G').fetches).toBe(0);
  mode.noteOutput();
  expect(press('G').fetches).toBe(1);
});
