// Generates what programs print: well-formed output of every kind, floods of text, and junk.
import fc from 'fast-check';
import { concat, toBytes } from '../../protocol/bytes';

const small = fc.integer({ min: 0, max: 12 });
const byte = fc.integer({ min: 0, max: 255 });

const word = fc.oneof(
  fc.stringMatching(/^[a-z ]{1,12}$/),
  fc.stringMatching(/^[a-z]{15,45}$/),
  fc.constantFrom('日本語', '語', 'e\u0301', '\u0308', '🚀', '👩\u200d🔬', 'é', '°', '✝', 'lqk', ' '),
);

const style = fc
  .array(
    fc.oneof(
      fc.constantFrom(...',0,0,1,2,3,4,4:3,4:0,5,7,8,9,21,22,23,24,27,39,49,53,59,31,42,95,104'.split(',')),
      fc.tuple(fc.constantFrom(38, 48, 58), byte).map(([code, index]) => `${code};5;${index}`),
      fc.tuple(fc.constantFrom('38;2;', '48;2;', '58;2;'), byte).map(([code, red]) => `${code}${red};2;255`),
      fc.tuple(fc.constantFrom(38, 58), byte).map(([code, red]) => `${code}:2::${red}:0:9`),
    ),
    { minLength: 1, maxLength: 3 },
  )
  .map((codes) => `\x1b[${codes.join(';')}m`);

const MODES = [1, 6, 7, 12, 25, 45, 47, 66, 1000, 1002, 1004, 1006, 1007, 1047, 1048, 1049, 1049, 2004, 2026, 7727];

const sequence = fc.oneof(
  fc.tuple(small, fc.constantFrom(...'@ABCDEFGILMPSTXZ`abde')).map(([count, final]) => `\x1b[${count}${final}`),
  fc.tuple(small, small, fc.constantFrom('H', 'H', 'r')).map(([a, b, final]) => `\x1b[${a};${b}${final}`),
  fc.tuple(fc.constantFrom(...MODES), fc.constantFrom('h', 'l')).map(([mode, final]) => `\x1b[?${mode}${final}`),
  fc.constantFrom(...'J 1J 2J 3J K 1K 2K ?J ?K g 3g 4h 4l 20h 20l s u r !p 1"q 0"q'.split(' ')).map((s) => `\x1b[${s}`),
  fc.constantFrom('5 q', '>5u', '<u', '=3;2u', '>4;2m', '>4m', '22t', '23t', '999;999H').map((s) => `\x1b[${s}`),
  fc.constantFrom(...'7 8 D E H M = > c n (0 (B )0 *A #8'.split(' ')).map((s) => `\x1b${s}`),
  fc
    .constantFrom(
      '0;one',
      '2;två',
      '8;;https://a.example/é',
      '8;id=1;b',
      '8;;',
      '4;1;#102030',
      '104',
      '11;red',
      '133;A',
      '133;B',
      '133;D;1',
    )
    .chain((text) => fc.constantFrom(`\x1b]${text}\x07`, `\x1b]${text}\x1b\\`)),
);

const removed = fc.constantFrom(
  ...['\x1b[6n', '\x1b[c', '\x1b[?u', '\x1b[?6$p', '\x1b]11;?\x07', '\x1bP$qm\x1b\\', '\x05'],
  ...['\x1b]52;c;aGk=\x07', '\x1b]52;c;?\x1b\\', '\x1b]7770;A\x07'],
);

const control = fc.constantFrom('\r\n', '\r\n', '\r\n', '\r', '\n', '\b', '\t', '\x0e', '\x0f', '\x07');

function weighted(...choices) {
  return fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
}

const token = weighted([5, word], [3, control], [2, style], [6, sequence], [1, removed]);

export const program = fc.array(token, { maxLength: 60, size: 'max' }).map((tokens) => tokens.join(''));

const floodToken = weighted(
  [3, word],
  [4, fc.stringMatching(/^[a-z ]{1,3}$/)],
  [3, style],
  [2, fc.constant('\x1b[0m')],
  [1, fc.constantFrom('\n', '\r', '\t', '\b', '\x1b[K', '\x1b[3D', '\x1b(B', '\x0f', '\x1b]2;t\x07', '\x1b[?25l')],
);

/** Lines of plain and coloured text. */
export const flood = fc
  .array(fc.array(floodToken, { maxLength: 3 }), { minLength: 30, maxLength: 70, size: 'max' })
  .map((lines) => lines.map((tokens) => `${tokens.join('')}\r\n`).join(''));

const FRAGMENTS = [
  ...[
    '\x1b',
    '\x1b[',
    '\x1b]',
    '\x1bP',
    '\x1b_',
    '\x1b\\',
    '\x07',
    '\x18',
    '\x00',
    '\x7f',
    '\n',
    '\x05',
    ';',
    '?',
    ':',
  ],
  ...[
    '52',
    '052;c;',
    '5',
    '2',
    '6',
    'n',
    'c',
    'm',
    '$q',
    '+q',
    '99999999999',
    '\u009b',
    '\u009d',
    '\u009c',
    '\u0090',
    '\ufeff',
  ],
];

export const junk = fc
  .array(
    weighted(
      [6, fc.constantFrom(...FRAGMENTS).map(toBytes)],
      [2, token.map(toBytes)],
      [1, fc.constantFrom(0xc2, 0x9b, 0x9c, 0x9d, 0xe2, 0xf0, 0x80, 0xff).map((one) => Uint8Array.of(one))],
      [1, fc.uint8Array({ maxLength: 8 })],
    ),
    { maxLength: 80, size: 'max' },
  )
  .map((parts) => concat([...parts, new Uint8Array()]));

export const size = fc.record({ cols: fc.integer({ min: 2, max: 24 }), rows: fc.integer({ min: 1, max: 7 }) });

/** Lengths of chunks, for `split`. */
export const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 8 });

/** Cuts output into chunks of the given lengths, used in turn. */
export function split(output, lengths) {
  const bytes = typeof output === 'string' ? toBytes(output) : output;
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.slice(at, at + lengths[chunks.length % lengths.length]));
  }
  return chunks;
}
