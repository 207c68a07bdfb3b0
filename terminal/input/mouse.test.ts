import { expect, test } from 'vitest';
import { NO_INPUT_MODES } from '../modes';
import { InputDecoder } from './decoder';
import { encodeMouse } from './mouse';

function rewrite(report, mouse, mouseEncoding = 0) {
  const [event] = new InputDecoder().feed(Buffer.from(report, 'latin1'));
  const bytes = encodeMouse(event.mouse, { ...NO_INPUT_MODES, mouse, mouseEncoding }, { width: 10, height: 20 });
  return bytes && Buffer.from(bytes).toString('latin1');
}

test.each([
  [0, '\x1b[M \x84%', '\x1b[M#\x84%'],
  [1005, '\x1b[M \xc2\x84%', '\x1b[M#\xc2\x84%'],
  [1006, '\x1b[<0;100;5M', '\x1b[<0;100;5m'],
  [1015, '\x1b[32;100;5M', '\x1b[35;100;5M'],
  [1016, '\x1b[<0;995;90M', '\x1b[<0;995;90m'],
])('a press and a release in encoding %i', (encoding, press, release) => {
  expect(rewrite('\x1b[<0;100;5M', 1000, encoding)).toBe(press);
  expect(rewrite('\x1b[<0;100;5m', 1000, encoding)).toBe(release);
});

test('the old encodings are read too', () => {
  expect(rewrite('\x1b[M"\x84%', 1000, 1006)).toBe('\x1b[<2;100;5M');
  expect(rewrite('\x1b[34;100;5M', 1000, 1006)).toBe('\x1b[<2;100;5M');
});

test('a program gets only the reports that its mode asks for', () => {
  const reports = { press: '0;1;1M', release: '0;1;1m', drag: '32;1;1M', move: '35;1;1M' };
  const passed = (mode) => Object.keys(reports).filter((name) => rewrite(`\x1b[<${reports[name]}`, mode));
  expect([0, 9, 1000, 1002, 1003].map(passed)).toEqual([
    [],
    ['press'],
    ['press', 'release'],
    ['press', 'release', 'drag'],
    ['press', 'release', 'drag', 'move'],
  ]);
});

test('a position that does not fit in a byte is dropped, not wrapped', () => {
  expect(rewrite('\x1b[<0;223;1M', 1000)).toBe('\x1b[M \xff!');
  expect(rewrite('\x1b[<0;224;1M', 1000)).toBeUndefined();
});
