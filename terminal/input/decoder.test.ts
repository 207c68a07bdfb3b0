import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { seeded } from '../../protocol/testing/seeded';
import { decodeWhole, HELD_MAX, InputDecoder } from './decoder';
import { isTyped } from './sequence';

const bytesOf = (text) => Buffer.from(text, 'latin1');
const textOf = (bytes) => Buffer.from(bytes).toString('latin1');

/** Events as [kind, text], with runs that a split may cut joined again. */
function summary(events) {
  const joined = [];
  for (const { kind, part, bytes } of events) {
    const label = part && part !== 'text' ? `paste ${part}` : kind;
    if ((label === 'text' || label === 'paste') && joined.at(-1)?.[0] === label) joined.at(-1)[1] += textOf(bytes);
    else joined.push([label, textOf(bytes)]);
  }
  return joined;
}

function decode(...chunks) {
  const decoder = new InputDecoder();
  return [...chunks.flatMap((chunk) => decoder.feed(bytesOf(chunk))), ...decoder.flush()];
}

const SEQUENCES = {
  key: ['\x1b[A', '\x1bOP', '\x1b[1;5C', '\x1b[92;5u', '\x1b[27;5;92~', '\x1bx', '\x1b[1;2R', '\x1b[3$'],
  mouse: ['\x1b[<0;10;5M', '\x1b[<0;10;5m', '\x1b[M !\xff', '\x1b[32;10;5M'],
  focus: ['\x1b[I', '\x1b[O'],
  report: ['\x1b[48;24;80;384;640t', '\x1b_Gi=1;OK\x1b\\'],
  reply: [
    '\x1b[?997;1n',
    ...['\x1b[?62;22c', '\x1b[>1;95;0c', '\x1b[?0u', '\x1b[6;16;8t', '\x1b[12;40R', '\x1b[1;1R', '\x1b[?2026;2$y'],
    ...['\x1b]11;rgb:0/0/0\x07', '\x1b]52;c;aGk=\x1b\\', '\x1bP>|kitty(1)\x1b\\', '\x1bP1$r0m\x1b\\', '\x1b[0n'],
  ],
};

describe.each(Object.entries(SEQUENCES))('a %s', (kind, sequences) => {
  test.each(sequences)('%j is told from the text around it, even a byte at a time', (sequence) => {
    const wanted = [
      ['text', 'a'],
      [kind, sequence],
      ['text', 'b'],
    ];
    expect(summary(decode(`a${sequence}b`))).toEqual(wanted);
    expect(summary(decode(...`a${sequence}b`))).toEqual(wanted);
  });
});

test.each([
  ['\x1b[92;5u', 'C-\\'],
  ['\x1b[92;197:1u', 'C-\\'],
  ['\x1b[27;5;92~', 'C-\\'],
  ['\x1b[92;6u', 'C-|'],
  ['\x1b[92;13u', ''],
  ['\x1b[1092::97;5u', 'C-a'],
  ['\x1b[27;5;65~', 'C-a'],
  ['\x1b[32;5u', 'C-@'],
  ['\x1b[47;2u', '?'],
  ['\x1b[223:63;2u', '?'],
  ['\x1b[97;2u', 'A'],
  ['\x1b[100;129u', 'd'],
  ['\x1b[57401;129u', '2'],
  ['\x1b[27u', 'Escape'],
  ['\x1b[5~', 'PageUp'],
  ['\x1bOA', 'Up'],
])('%j is the key %j', (sequence, name) => {
  expect(decode(sequence)).toMatchObject([{ kind: 'key', name, silent: false }]);
});

test('a key going up, and a modifier alone, type nothing', () => {
  expect(decode('\x1b[92;5:3u\x1b[57442;5u\x1b[1;1:3A\x1b[92;5:2u').map(({ silent }) => silent)).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test('inside a paste nothing is a key or a reply', () => {
  const inside = 'a\x1cd\x1b[?62c\x1b[200~\x1b[201\x1b';
  expect(summary(decode(`\x1b[200~${inside}\x1b[201~z`))).toEqual([
    ['paste start', '\x1b[200~'],
    ['paste', inside],
    ['paste end', '\x1b[201~'],
    ['text', 'z'],
  ]);
});

test('a paste begins and ends wherever its marks are split', () => {
  const input = '\x1b[200~a\x1b[201~z';
  for (let at = 1; at < input.length; at++) {
    const kinds = summary(decode(input.slice(0, at), input.slice(at))).map(([kind]) => kind);
    expect(kinds).toEqual(['paste start', 'paste', 'paste end', 'text']);
  }
});

test('a paste comes out in as many pieces as it was read in, whatever it holds', () => {
  const decoder = new InputDecoder();
  decoder.feed(bytesOf('\x1b[200~'));
  expect(decoder.feed(bytesOf('\x1b[31mred\r'.repeat(200_000)))).toHaveLength(1);
});

describe('after a lone Escape was flushed', () => {
  function after(rest) {
    const decoder = new InputDecoder();
    expect([...decoder.feed(bytesOf('\x1b')), ...decoder.flush()]).toMatchObject([{ name: 'Escape' }]);
    return summary(decoder.feed(bytesOf(rest)));
  }

  test('the rest of a reply is still a reply', () => {
    expect(after('[?62c')).toEqual([['reply', '\x1b[?62c']]);
  });

  test('the rest of a paste is still a paste, with no byte twice', () => {
    expect(after('[200~\x1c')).toEqual([
      ['paste start', '[200~'],
      ['paste', '\x1c'],
    ]);
  });

  test.each(['[', ']', 'P', 'O', '[['])('%j is only text', (typed) => {
    expect(after(typed)).toEqual([['text', typed]]);
  });
});

test('a reply without an end is bounded, and gives way to a control key', () => {
  const events = decode('\x1b]52;c;', ...Array(100).fill('A'.repeat(4000)), '\x03');
  expect(events.map(({ kind }) => kind)).toEqual(['reply', 'text']);
  expect(events[0].bytes.length).toBeLessThanOrEqual(HELD_MAX);
});

test('any input gives the same events however it is split, and loses no byte', () => {
  const piece = fc.oneof(
    fc.constantFrom(...Object.values(SEQUENCES).flat(), '\x1b[200~', '\x1b[201~'),
    fc.constantFrom(...'\x1b\x1b[]P_O;?<M~u\\\x07\x1c012'),
    fc.uint8Array({ maxLength: 4 }).map(textOf),
  );
  const property = fc.property(fc.array(piece, { maxLength: 30 }), fc.array(fc.nat(12)), (pieces, sizes) => {
    const input = pieces.join('');
    let at = 0;
    const chunks = sizes.map((size) => {
      at += size;
      return input.slice(at - size, at);
    });
    const whole = summary(decode(input));
    expect(summary(decode(...chunks, input.slice(at)))).toEqual(whole);
    // A paste that never ends is given its closing mark, or the rest of it.
    const output = whole.map(([, text]) => text).join('');
    expect(output.slice(0, input.length)).toBe(input);
    expect(output === input || (whole.at(-1)[0] === 'paste end' && output.endsWith('\x1b[201~'))).toBe(true);
  });
  fc.assert(property, seeded(1500));
});

test('keys, clicks and the wheel are typing, and focus and motion are not', () => {
  const reports = ['\x1b[I', '\x1b[O', '\x1b[<35;1;1M', '\x1b[MC!!'];
  const typed = ['a', '\x1b', '\x1b[A', '\x1b[<0;1;1M', '\x1b[<64;1;1M', '\x1b[M !!'];
  expect([...reports, ...typed].filter((input) => decodeWhole(toBytes(input)).some(isTyped))).toEqual(typed);
});
