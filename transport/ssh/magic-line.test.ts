import { expect, test } from 'vitest';
import { MagicLineScanner, PROXY_MAGIC } from './magic-line';

test('the magic line is found behind a false start, however the bytes are cut', () => {
  const all = Buffer.from(`welcome${PROXY_MAGIC.slice(0, -2)}no newline${PROXY_MAGIC}frames`);
  for (let size = 1; size <= all.length; size++) {
    const scanner = new MagicLineScanner();
    let rest;
    let at = 0;
    for (; !rest && at < all.length; at += size) rest = scanner.take(all.subarray(at, at + size));
    expect(`${rest}${all.subarray(at)}`).toBe('frames');
  }
});
