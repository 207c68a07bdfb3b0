import { expect, test } from 'vitest';
import { formatKey, parseKey } from './key';

const secret = Buffer.alloc(32, 0xfb).toString('base64url');
const fingerprint = Buffer.alloc(32, 0xff).toString('base64url');
const whole = formatKey({ secret, fingerprint });

test('a key is one word, and reads back with or without a fingerprint', () => {
  expect(whole).toMatch(/^[\w.-]+$/);
  expect(parseKey(whole)).toEqual({ secret, fingerprint });
  expect(parseKey(formatKey({ secret }))).toEqual({ secret });
});

test('what copying and saving add is ignored', () => {
  expect(parseKey(`\ufeff  ${whole}\r\n\r\n`)).toEqual({ secret, fingerprint });
});

test.each(['', whole.slice(0, -1), whole.slice(1), `${whole}A`, `${whole}\n${whole}`])(
  'a damaged key is refused without being quoted (%#)',
  (text) => {
    expect(() => parseKey(text)).toThrow(/^that is not a mux key; use the whole line that `muxd listen` printed$/);
  },
);
