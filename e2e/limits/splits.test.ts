// The limits of splits and their tiles.
import { expect } from 'vitest';
import { SPLIT_TILES_MAX } from '../../protocol/workspace/split-tree';
import { ROW_LINKS_MAX } from '../../terminal/limits';
import { muxa } from '../muxa/muxa';
import { test } from '../rig/fixture';
import { withSplits } from '../rig/terminal/tiles';

function roster(world, count) {
  const names = ['main', ...Array.from({ length: count - 1 }, (_, at) => `s${at}`)];
  return world.write(
    'r.yaml',
    JSON.stringify({ name: 'r', sessions: names.map((name) => ({ name })), layouts: [{ rows: names }] }),
  );
}

test('a split has so many tiles, by a roster or by keys', async ({ world }) => {
  expect((await world.run(['muxa', 'up', roster(world, SPLIT_TILES_MAX + 1)])).stdout).toContain('more than 32');
  await muxa(world, 'up', roster(world, SPLIT_TILES_MAX - 1));
  const term = await withSplits(world, '%%', [], { rows: 100 });
  await term.screen.waitFor('this split has 32 tiles');
  expect((await world.status()).sessions).toHaveLength(SPLIT_TILES_MAX);
});

test.for([
  [ROW_LINKS_MAX / 4 - 100, true],
  [ROW_LINKS_MAX / 4 + 1, false],
])('a row with four links of %i bytes keeps them: %s', async ([length, kept], { world }) => {
  const links = [...'abcd'].map((each) => `\x1b]8;;${each.repeat(length)}\x1b\\${each}`).join('');
  const term = await withSplits(world, '%');
  term.type(`cat ${world.write('links', `${links}\x1b]8;;\x1b\\\n`)}`);
  await term.screen.waitFor('│abcd');
  expect(term.output.includes('\x1b]8;;dddd')).toBe(kept);
});
