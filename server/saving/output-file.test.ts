import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { seeded } from '../../protocol/testing/seeded';
import { createModel } from '../../terminal/testing/models';
import { appendOutput, readOutput, writeOutput } from './output-file';
import { openModel } from './restore';

const folder = mkdtempSync(`${tmpdir()}/mux-output-`);
afterAll(() => rmSync(folder, { recursive: true }));

async function write(path, before, ...after) {
  const model = createModel();
  model.print(before);
  await writeOutput(path, { checkpoint: model.save(), output: toBytes('') });
  for (const text of after) await appendOutput(path, model.write(toBytes(text)));
}

async function shown(path) {
  const saved = await readOutput(path);
  const model = await openModel({ size: saved.checkpoint.size, history: 100 }, saved);
  return model.readLines({ ansi: false }).next().value.lines.join('');
}

test('a sequence that is unfinished at the checkpoint is replayed once', async () => {
  await write(`${folder}/unfinished`, 'a\x1b[3', 'Cb');
  expect(await shown(`${folder}/unfinished`)).toBe('a   b');
});

test('a file that is cut short or damaged anywhere gives a state that was once saved', async () => {
  const path = `${folder}/damaged`;
  await write(path, 'old');
  await write(path, 'a', 'b', 'c');
  const whole = readFileSync(path);
  const seen = new Set();
  const property = fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), async (at, cut) => {
    writeFileSync(path, cut ? whole.subarray(0, at) : whole.map((byte, index) => (index === at ? ~byte : byte)));
    seen.add(await shown(path));
  });
  await fc.assert(property, seeded(300));
  // gzip's header has bytes that nothing depends on.
  expect([...seen].filter((text) => text !== 'abc').sort()).toEqual(['a', 'ab', 'old']);
});
