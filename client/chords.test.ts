import { expect, test } from 'vitest';
import { InputDecoder } from '../terminal/input/decoder';
import { ChordReader, REPEAT_MS } from './chords';
import { DEFAULT_PREFIX, Keymap } from './keymap';

/** What reaches the session, with each chord in its place as <command>. Chunks come `apartMs` after each other. */
function read(chunks, prefix = DEFAULT_PREFIX, { bareKeys = {}, apartMs = 0 } = {}) {
  const keymap = new Keymap('terminal', prefix, {
    bareKeys: new Map(Object.entries(bareKeys).map(([key, action]) => [key, { action }])),
  });
  const [decoder, chords] = [new InputDecoder(), new ChordReader(keymap)];
  const shown = ({ action, bytes = [] }) => (action ? `<${action}>` : `${Buffer.from(bytes)}`);
  return [chunks]
    .flat()
    .flatMap((chunk, at) => chords.feed(decoder.feed(Buffer.from(chunk)), at * apartMs))
    .map(shown)
    .join('');
}

test.each([
  ['d', 'detach'],
  ['c', 'create'],
  ['n', 'next'],
  ['p', 'previous'],
  ['1', 'select-tile'],
  ['9', 'select-tile'],
  ['w', 'wall'],
  ['[', 'copy-mode'],
  ['?', 'help'],
  ['\x1b[D', 'focus-left'],
  ['\x1b[6~', 'next-page'],
])('the prefix and %j is %s, and the text around them goes on', (key, command) => {
  expect(read(`ab\x1c${key}yz`)).toBe(`ab<${command}>yz`);
  expect(read(['ab\x1c', `${key}yz`])).toBe(`ab<${command}>yz`);
});

test.each(['\x1c', '\x1b[92;5u', '\x1b[92;133:1u', '\x1b[27;5;92~'])('%j is the prefix, and twice is itself', (key) => {
  expect(read(`${key}d`)).toBe('<detach>');
  expect(read(`${key}${key}d`)).toBe(`${key}d`);
});

test('keys going up, modifiers and reports do not end a chord, and its own keys never go up in the program', () => {
  const [prefixUp, controlUp, shiftDown] = ['\x1b[92;5:3u', '\x1b[57442;1:3u', '\x1b[57441;2u'];
  expect(read(`\x1b[92;5u${prefixUp}${controlUp}\x1b[I${shiftDown}\x1b[47:63;2u\x1b[47:63;2:3u`)).toBe('\x1b[I<help>');
  expect(read('\x1b[97;1:3u')).toBe('\x1b[97;1:3u');
});

test('a key that is no chord is dropped whole', () => {
  expect(read('\x1cq1\x1cé2\x1c\x1b[15~3')).toBe('123');
});

test('a paste is never a chord, and cancels one that was begun', () => {
  const paste = '\x1b[200~d\x1cd\x1b[92;5ud\x1b[201~';
  expect(read(`\x1c${paste}d`)).toBe(`${paste}d`);
});

test('with another prefix, the usual one is an ordinary key', () => {
  expect(read('\x1cd\x01d\x1b[97;5uc', 'C-a')).toBe('\x1cd<detach><create>');
  expect(read('\x00d\x1b[32;5uc', 'C-@')).toBe('<detach><create>');
});

test.each([
  ['`', '`'],
  ['§', '§'],
  ['F12', '\x1b[24~'],
  ['M-a', '\x1ba'],
  ['C-M-a', '\x1b\x01'],
])('%s can be the prefix, and twice is itself', (name, key) => {
  expect(read(`a${key}db\x1c`, name)).toBe('a<detach>b\x1c');
  expect(read(`${key}${key}d`, name)).toBe(`${key}d`);
});

test('resizing repeats without the prefix, until another key or a pause', () => {
  expect(read('\x1cLLJxL')).toBe('<resize-right><resize-right><resize-down>xL');
  expect(read(['\x1cL', 'L'], DEFAULT_PREFIX, { apartMs: REPEAT_MS - 1 })).toBe('<resize-right><resize-right>');
  expect(read(['\x1cL', 'L'], DEFAULT_PREFIX, { apartMs: REPEAT_MS })).toBe('<resize-right>L');
  expect(read('\x1cll')).toBe('<focus-right>l');
});

test.each([
  ['M-h', '\x1bh'],
  ['M-h', '\x1b[104;3u'],
  ['C-h', '\x08'],
  ['C-M-h', '\x1b\x08'],
  ['M-é', '\x1bé'],
  ['S-Left', '\x1b[1;2D'],
  ['F5', '\x1b[15~'],
])('the bare key %s is read from %j, but not from a paste', (name, key) => {
  const bareKeys = { [name]: 'focus-left' };
  expect(read(`a${key}b`, DEFAULT_PREFIX, { bareKeys })).toBe('a<focus-left>b');
  expect(read(`a${key}b`)).toBe(`a${key}b`);
  expect(read(`\x1b[200~${key}\x1b[201~`, DEFAULT_PREFIX, { bareKeys })).toBe(`\x1b[200~${key}\x1b[201~`);
});

test.each([
  ['Cyrillic', '\x1cв', '<detach>'],
  ['a Cyrillic capital', '\x1cЧ', '<kill-workspace>'],
  ['a Cyrillic letter in the place of a bracket', '\x1cх', '<copy-mode>'],
  ['Greek', '\x1cψα', '<create>α'],
  ['Hebrew', '\x1cג', '<detach>'],
  ['kitty, without the base-layout key', '\x1c\x1b[1074u\x1b[1074;1:3u', '<detach>'],
  ['kitty, whose base-layout key goes before the table', '\x1c\x1b[1074::119u', '<wall>'],
  ['kitty, with shift', '\x1c\x1b[1093:1061:120;2u', '<kill-workspace>'],
  ['kitty, in a script that has no table', '\x1c\x1b[1380::100u', '<detach>'],
  ['kitty, on Dvorak, which is Latin', '\x1c\x1b[101::100u', ''],
  ['no prefix', 'вψג', 'вψג'],
])('a chord is read in %s', (_, keys, expected) => {
  expect(read(keys)).toBe(expected);
});

test.each([
  ['C-a', '\x1b[1092;5uв', '<detach>'],
  ['C-a', '\x1b[27;5;1092~в', '<detach>'],
  ['C-a', '\x1b[1092;5u\x1b[1092;5u', '\x1b[1092;5u'],
  ['M-a', '\x1bфв', '<detach>'],
  ['M-a', '\x1b[1072::97;3ud', '<detach>'],
  ['`', 'ёв', 'ёв'],
])('the prefix %s goes by its place, unless it is text: %j', (prefix, keys, expected) => {
  expect(read(keys, prefix)).toBe(expected);
});

test('a bare key goes by its place, unless it is text', () => {
  const bareKeys = { 'M-h': 'focus-left', d: 'detach' };
  expect(read(['\x1bр', 'в', '\x1bо'], DEFAULT_PREFIX, { bareKeys })).toBe('<focus-left>в\x1bо');
});
