import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAddress } from '../../protocol/target';
import { temporaryHome } from '../../transport/testing/pipes';
import { forgetKey, pairedKey, pairedUrls, storeKey } from './paired';

const BOX = parseAddress('wss://box:7000');
const KEY = { secret: 's'.repeat(43), fingerprint: 'f'.repeat(43) };
const pairedFile = () => join(temporaryHome(), '.local/state/mux/paired.json');

test('a key is kept in private, for its own URL only, until it is forgotten', async () => {
  const file = pairedFile();
  await storeKey(BOX, KEY);
  await storeKey(parseAddress('quic://[::1]:7000'), KEY);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(pairedKey(parseAddress('WSS://Box:7000/'))).toEqual(KEY);
  expect(pairedKey({ ...BOX, port: 7001 })).toBeUndefined();
  expect([await forgetKey(BOX), await forgetKey(BOX)]).toEqual([true, false]);
  expect(pairedUrls()).toEqual(['quic://[::1]:7000']);
});

test.each([
  [`{"format": 1, "keys": {"wss://box:7000": mux1.${KEY.secret}`, /are damaged; repair/],
  ['{"format": 2, "keys": []}', /a later mux/],
  ['{"format": 1, "keys": {}, "note": "Büro"}', /paired.json:1: this line is not UTF-8; save/],
])('a file with %s is reported without its contents, and never overwritten', async (text, message) => {
  const file = pairedFile();
  await storeKey(BOX, KEY);
  writeFileSync(file, text, 'latin1');
  expect(() => pairedKey(BOX)).toThrow(message);
  expect(() => pairedKey(BOX)).not.toThrow('mux1');
  await expect(storeKey(BOX, KEY)).rejects.toThrow(message);
  expect(readFileSync(file, 'latin1')).toBe(text);
});
