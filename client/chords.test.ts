import { expect, test } from 'vitest';
import { InputDecoder } from '../terminal/input/decoder';
import { ChordReader } from './chords';

/** What reaches the session, with each chord in its place as <command>. */
function read(chunks, prefix = 0x1c) {
  const [decoder, chords] = [new InputDecoder(), new ChordReader('terminal', prefix)];
  const events = [chunks].flat().flatMap((chunk) => decoder.feed(Buffer.from(chunk)));
  const shown = ({ action, bytes = [] }) => (action ? `<${action}>` : `${Buffer.from(bytes)}`);
  return events
    .flatMap((event) => chords.feed(event))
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
  expect(read('\x1cd\x01d\x1b[97;5uc', 0x01)).toBe('\x1cd<detach><create>');
  expect(read('\x00d\x1b[32;5uc', 0x00)).toBe('<detach><create>');
});
