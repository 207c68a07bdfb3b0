import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes, toText } from '../../../protocol/bytes';
import { seeded } from '../../../protocol/testing/seeded';
import { OutputLog } from './output-log';

function logOf(texts, limit = undefined) {
  const log = new OutputLog(0, limit);
  for (const text of texts) log.append(toBytes(text));
  return log;
}

test('reading on from any offset that is kept gives exactly what was appended', () => {
  const texts = fc.array(
    fc.nat(100).map((count) => `${count}\n`.repeat(count)),
    { maxLength: 40, size: 'max' },
  );
  const property = fc.property(texts, fc.nat(), fc.integer({ min: 1, max: 500 }), (appended, pick, budget) => {
    const log = logOf(appended, 2000);
    const from = log.start + (pick % (log.end - log.start + 1));
    let read = '';
    while (from + read.length < log.end) {
      const piece = log.read(from + read.length, budget);
      expect(piece.length > 0 && piece.length <= budget).toBe(true);
      read += toText(piece);
    }
    expect(read).toBe(appended.join('').slice(from));
    expect(log.end - log.start).toBeLessThanOrEqual(2000);
  });
  fc.assert(property, seeded(200));
});

test('a read ends where an append did, or else after a line', () => {
  const log = logOf(['one', 'two', 'three\nfour']);
  expect([toText(log.read(0, 8)), toText(log.read(6, 8))]).toEqual(['onetwo', 'three\n']);
});

test('an image larger than the log survives the prompt after it', () => {
  expect(logOf(['i'.repeat(5000), '$ '], 1000).start).toBe(0);
});

test('trimming keeps the chunk that holds the offset', () => {
  const log = logOf(['one', 'two', 'three']);
  log.trim(4);
  expect(log.start).toBe(3);
  log.trim(log.end);
  expect(log.start).toBe(log.end);
});
