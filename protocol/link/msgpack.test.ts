import fc from 'fast-check';
import { Packr } from 'msgpackr';
import { expect, test } from 'vitest';
import { seeded } from '../testing/seeded';
import { pack, unpack } from './msgpack';

/** With the options under which it wrote the saved sessions, journals and handover state of earlier versions. */
const library = new Packr({ useRecords: false, variableMapSize: true, encodeUndefinedAsNil: true });

const EDGES = [0, 1, 10, 11, 15, 16, 31, 32, 85, 86, 127, 128, 255, 256, 21_845, 21_846, 65_535, 65_536];
const length = fc.constantFrom(...EDGES);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, false, 0.5, Infinity, 2 ** 32 - 1, 2 ** 32, -(2 ** 31), '\ufeffa'),
    fc.maxSafeInteger(),
    fc.integer(),
    length.chain((edge) => fc.constantFrom(edge, -edge - 1)),
    fc.string({ unit: 'grapheme' }),
    fc.tuple(length, fc.constantFrom('x', '語')).map(([count, unit]) => unit.repeat(count)),
    length.map((count) => Buffer.alloc(count, 7)),
    fc.array(tie('value'), { maxLength: 18, size: 'max' }),
    fc.dictionary(fc.stringMatching(/^[A-Zé]{1,4}$/), tie('value'), {
      maxKeys: 18,
      size: 'max',
      noNullPrototype: true,
    }),
  ),
}));

/** Compares by the library's bytes, which is far quicker than a deep comparison. */
const same = (a, b) => Buffer.from(library.pack(a)).equals(library.pack(b));

test('the library reads what this writes, and this reads what the library writes', () => {
  const agrees = fc.property(value, (each) => {
    expect(same(library.unpack(pack(each)), each)).toBe(true);
    expect(same(unpack(Buffer.from(library.pack(each)), 'it'), each)).toBe(true);
  });
  fc.assert(agrees, seeded(200));
});

test('the largest arrays and maps come through', () => {
  const array = Array.from({ length: 70_000 }, (_, index) => index);
  const large = { array, map: Object.fromEntries(array.map((index) => [`k${index}`, index])) };
  expect(same(library.unpack(pack(large)), large)).toBe(true);
  expect(same(unpack(pack(large), 'it'), large)).toBe(true);
});

test('an undefined property is left out, and no key sets a prototype', () => {
  expect(Object.keys(unpack(pack({ a: undefined, b: [undefined] }), 'it'))).toEqual(['b']);
  expect(unpack(pack(JSON.parse('{"__proto__": {"admin": true}}')), 'it').admin).toBeUndefined();
});

test('decoded bytes outlive a reused input', () => {
  const input = Buffer.from(pack(Uint8Array.of(1, 2)));
  const bytes = unpack(input, 'it');
  input.fill(0);
  expect([...bytes]).toEqual([1, 2]);
});

test.each([
  ['it is cut short', [0xdd, 0xff, 0xff, 0xff, 0xff]],
  ['it is cut short', [0xa2, 0x61]],
  ['bytes follow its end', [1, 2]],
  ['a key is not a string', [0x81, 0x90, 1]],
  ['it has the type 212', [0xd4, 0, 0]],
  ['Maximum call stack', Array(100_000).fill(0x91)],
])('is malformed where %s', (reason, bytes) => {
  expect(() => unpack(Uint8Array.from(bytes), 'it')).toThrow(`it that is not msgpack (${reason}`);
});
