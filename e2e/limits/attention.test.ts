// Both sides of the limits on attention and on `mux switch` in docs/limits.md.
import { expect } from 'vitest';
import { ATTENTION_TEXT_MAX } from '../../protocol/attention';
import { SWITCH_MS } from '../../server/requests/steer';
import { startShell } from '../muxa/muxa';
import { TestClock } from '../rig';
import { justUnder } from '../rig/edges';
import { test } from '../rig/fixture';

test('a text is kept up to the limit, and the latest replaces the one before', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  const longest = `${'x'.repeat(ATTENTION_TEXT_MAX - 1)}y`;
  await shell.run(`muxa notify first; muxa notify ${longest}z`);
  expect((await world.session()).attention.text).toBe(longest);
});

test.for([
  ['just in time succeeds', true],
  ['too late fails', false],
])('a switch that the client follows %s', async ([, inTime], { world }) => {
  const clock = await TestClock.start(world);
  const shell = await startShell(world, 'bash');
  const term = await world.attach(['-s', 'bash']);
  term.kill('SIGSTOP');
  const switching = shell.run('mux switch other');
  if (inTime) {
    await clock.advance(justUnder(SWITCH_MS));
    term.kill('SIGCONT');
  }
  expect((await (inTime ? switching : clock.during(switching))).exitCode === 0).toBe(inTime);
});
