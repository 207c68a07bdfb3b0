import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parseForward } from '../../../protocol/forwarding';
import { OFFERED_MAX, PortMemory, REMEMBERED_MAX } from './memory';

let folder = '';
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'mux-ports-'));
  vi.stubEnv('XDG_STATE_HOME', folder);
});
afterEach(() => rmSync(folder, { recursive: true }));

const numbers = (length) => Array.from({ length }, (_, at) => String(3000 + at));

test("past the limit a daemon's oldest forward is forgotten, and no other daemon's", async () => {
  const [box, other] = ['box', 'other'].map((daemon) => new PortMemory(daemon, expect.fail));
  const remembered = async (memory, ports) => {
    for (const port of ports) memory.remember(parseForward('L', port));
    await memory.written();
    return memory.forwards().map(({ spec }) => spec);
  };
  const ports = numbers(REMEMBERED_MAX);
  await remembered(other, ['80']);
  expect(await remembered(box, ports)).toEqual(ports);
  expect(await remembered(box, ['9000'])).toEqual([...ports.slice(1), '9000']);
  expect(await remembered(other, [])).toEqual(['80']);
});

test('past the limit the oldest offer is forgotten', async () => {
  const memory = new PortMemory('box', expect.fail);
  const offers = numbers(OFFERED_MAX + 1);
  memory.noteOffered(offers);
  await memory.written();
  expect(memory.offered()).toEqual(offers.slice(1));
});
