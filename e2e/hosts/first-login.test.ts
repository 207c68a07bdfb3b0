// `mux HOST` sends its first frames before the daemon has answered.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Host, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

test('the attach reaches the host before muxd has started there', async ({ world }) => {
  await Host.start(world);
  const got = world.path('got');
  const muxd = world.write('silent-muxd', `#!/bin/sh\nexec cat > ${got}\n`, 0o755);
  world.term(['mux', '--muxd', muxd, '-s', 'sent-ahead', 'box']);
  await until(() => existsSync(got) && readFileSync(got).includes('sent-ahead'));
});

test('a login script that reads its input gets none of the frames', async ({ world }) => {
  const stolen = world.path('stolen');
  // The script must outlast the client's loading, and no event tells it of that.
  await Host.start(world, { preamble: `timeout 1 cat > ${stolen}` });
  const term = world.term(['mux', 'box']);
  await term.expect(PROMPT);
  expect([await term.ok('echo in'), readFileSync(stolen, 'latin1')]).toEqual(['in', '']);
});
