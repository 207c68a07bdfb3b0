import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { ASSUAN_LINE_MAX, assuanLines } from './gpg';

const linesOf = (...chunks) =>
  Readable.from(assuanLines(Readable.from(chunks.map((text) => Buffer.from(text))))).toArray();

test('a line that arrives in pieces is joined', async () => {
  expect(await linesOf('PKSI', 'GN\nBYE', '\n')).toEqual(['PKSIGN\n', 'BYE\n']);
});

test('a line past the limit is refused, even before its end has come', async () => {
  const longest = `${'x'.repeat(ASSUAN_LINE_MAX - 1)}\n`;
  expect(await linesOf(longest)).toEqual([longest]);
  await expect(linesOf(`x${longest}`)).rejects.toThrow('too long');
  await expect(linesOf('x'.repeat(ASSUAN_LINE_MAX))).rejects.toThrow('too long');
});
