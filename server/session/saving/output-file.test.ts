import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { OutputKeys } from '../../../machine/saved/keys';
import { toBytes } from '../../../protocol/bytes';
import { seeded } from '../../../protocol/testing/seeded';
import { createModel } from '../../../terminal/testing/models';
import { appendOutput, readOutput, writeOutput } from './output-file';
import { openModel } from './replay';

const folder = mkdtempSync(`${tmpdir()}/mux-output-`);
afterAll(() => rmSync(folder, { recursive: true }));

const KEYS = new OutputKeys(folder);

async function write(path, keys, before, ...after) {
  const model = createModel();
  model.print(before);
  await writeOutput(path, { checkpoint: model.save(), output: toBytes('') }, { keys, keepOld: true });
  for (const text of after) await appendOutput(path, model.write(toBytes(text)), keys);
}

async function shown(path) {
  const { saved } = await readOutput(path, KEYS);
  const model = await openModel({ size: saved.checkpoint.size, history: 100 }, saved);
  return model.readLines({ ansi: false }).next().value.lines.join('');
}

test('a sequence that is unfinished at the checkpoint is replayed once', async () => {
  await write(`${folder}/unfinished`, KEYS, 'a\x1b[3', 'Cb');
  expect(await shown(`${folder}/unfinished`)).toBe('a   b');
});

test('encrypted output is locked without its key, and output in the clear is not', async () => {
  await write(`${folder}/encrypted`, KEYS, 'secret');
  await write(`${folder}/clear`, undefined, 'secret');
  const stranger = new OutputKeys(folder);
  expect(await readOutput(`${folder}/encrypted`, stranger)).toEqual({ problem: 'locked' });
  expect(await readOutput(`${folder}/clear`, stranger)).toEqual({ saved: expect.any(Object) });
});

test('a file that cannot be read is an error, and a missing one is not', async () => {
  expect(await readOutput(`${folder}/missing`, KEYS)).toEqual({});
  await expect(readOutput(folder, KEYS)).rejects.toMatchObject({ code: 'EISDIR' });
});

test.for(['encrypted', 'clear'])(
  'a file (%s) that is cut short or damaged anywhere gives a state that was once saved',
  async (kind) => {
    const [path, keys] = [`${folder}/damaged-${kind}`, kind === 'encrypted' ? KEYS : undefined];
    await write(path, keys, 'old');
    await write(path, keys, 'a', 'b', 'c');
    const whole = readFileSync(path);
    const seen = new Set();
    const property = fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), async (at, cut) => {
      writeFileSync(path, cut ? whole.subarray(0, at) : whole.map((byte, index) => (index === at ? ~byte : byte)));
      seen.add(await shown(path));
    });
    await fc.assert(property, seeded(300));
    // gzip's header has bytes that nothing depends on.
    expect([...seen].filter((text) => text !== 'abc').sort()).toEqual(['a', 'ab', 'old']);
  },
);
