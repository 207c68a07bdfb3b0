// Both sides of each limit under "Saved sessions" in docs/limits.md.
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ENDED_AGE_MAX_MS, ENDED_BYTES_MAX, ENDED_COUNT_MAX } from '../../server/session/saving/ended';
import { muxa } from '../muxa/muxa';
import { daemonsOf, foregroundDaemon, until } from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { savedFiles } from '../rig/saves';

/** Puts copies of one real record on disk, each with its own ending, and returns the names that a daemon then keeps. */
async function kept(world, endings) {
  await muxa(world, 'new', '--', 'false');
  await until(() => daemonsOf(world).length === 0);
  const file = savedFiles(world).find((each) => each.endsWith('.json'));
  const record = JSON.parse(readFileSync(file, 'utf8'));
  await muxa(world, 'kill', '--ended', '-s', '0');
  await until(() => daemonsOf(world).length === 0);
  const [now, newest] = [Date.now(), 2 * ENDED_AGE_MAX_MS];
  writeFileSync(join(dirname(file), 'clock'), JSON.stringify({ format: 1, ms: newest }));
  for (const [at, { reason = 'exited', ageMs = at, bytes }] of endings.entries()) {
    const [id, end] = [`id${at}`, { reason, exitCode: 1, at: now, clock: newest - ageMs }];
    const path = file.replace(record.id, id);
    writeFileSync(path, JSON.stringify({ ...record, id, name: `${at}`, end }));
    writeFileSync(path.replace(/json$/, 'output'), '');
    truncateSync(path.replace(/json$/, 'output'), bytes ?? 0);
  }
  await foregroundDaemon(world);
  const names = (await muxa(world, 'ls', '--ended')).ended.map(({ name }) => Number(name));
  await until(() => savedFiles(world).length === 2 * names.length);
  return names;
}

test('of one exited or one lost session too many, the oldest of that kind goes', async ({ world }) => {
  const { exited, lost } = ENDED_COUNT_MAX;
  const endings = [...range(exited + 1).map(() => ({})), ...range(lost + 1).map(() => ({ reason: 'lost' }))];
  expect(await kept(world, endings)).toEqual(range(exited + lost + 1).filter((at) => at !== exited));
});

test('an ended session is kept until it is too old', async ({ world }) => {
  expect(await kept(world, [{ ageMs: ENDED_AGE_MAX_MS - 60_000 }, { ageMs: ENDED_AGE_MAX_MS + 1 }])).toEqual([0]);
});

test('ended sessions are kept up to the limit in bytes, and then the oldest goes', async ({ world }) => {
  const half = { bytes: ENDED_BYTES_MAX / 2 - 4096 };
  expect(await kept(world, [half, half, { bytes: 8192 }])).toEqual([0, 1]);
});
