// After a reboot, a restored shell has its lost command typed at the prompt, and not run.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { RESUME_COMMAND_MAX } from '../../protocol/script';
import { muxa, SHELLS, spareFish, startProgram, startShell } from '../muxa/muxa';
import { cutPower, need, until } from '../rig';
import { test } from '../rig/fixture';
import { savedFiles } from '../rig/saves';

const stored = (world) =>
  savedFiles(world)
    .filter((path) => path.endsWith('.json'))
    .map((path) => readFileSync(path, 'utf8'))
    .join('');
function savedResume(world) {
  const { resumeWith, resume = [] } = JSON.parse(stored(world) || '{}');
  return (resumeWith ?? resume.flat()).join(' ');
}

async function restoreAfterPowerCut(world, shell, typed) {
  await cutPower(world);
  const [{ id }] = (await world.json(['muxa', 'restore'], { env: { SHELL: need(shell) } })).restored;
  await muxa(world, 'wait', '-s', id, '--for', `new shell\\][^]*${typed}`);
  return id;
}

test.for([...SHELLS, 'sh'])('in %s, the words of resume-with stay text until Enter', async (shell, { world }) => {
  spareFish(world);
  const name = `it's $(touch ran)\n\t\x1b[201~\r!! é`;
  await startProgram(world, 'job', 'sh', '-c', 'muxa resume-with -- touch "$0" last; sleep 600', name);
  await until(() => savedResume(world).includes('last'));
  const id = await restoreAfterPowerCut(world, shell, 'l\\s?a\\s?s\\s?t');
  await muxa(world, 'wait', '-s', id, '--idle');
  expect(existsSync(world.path(name))).toBe(false);
  await muxa(world, 'keys', '-s', id, 'Enter');
  await until(() => existsSync(world.path('last')));
  expect([name, 'ran'].map((file) => existsSync(world.path(file)))).toEqual([true, false]);
});

test("resume-with ends with its job; the next job's pipeline is typed, and a script's text replaces that", async ({
  world,
}) => {
  world.writeSettings('save: history\n');
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', `sh -c 'sh -c "muxa resume-with -- first"; read a'`);
  await until(() => savedResume(world) === 'first');
  await shell.send('--enter', `\rsleep 600 | grep 'a b'`);
  await until(() => savedResume(world).includes('grep'));
  const id = await restoreAfterPowerCut(world, 'bash', "sleep 600 \\| grep 'a b'");
  await muxa(world, 'send', '-s', id, '--enter', 'echo $((6 * 7))');
  await muxa(world, 'wait', '-s', id, '--for', '^42$');
});

test("a job's words are encrypted on disk, and come back after a stop of the daemon", async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', 'tail -f /dev/null secret-$((6 * 7))');
  await until(() => stored(world).includes('"running":"tail"'));
  await world.ok(['muxd', 'upgrade']);
  await world.ok(['muxd', 'stop']);
  expect(stored(world)).toMatch(/^(?!.*secret-42).*"encrypted"/s);
  await muxa(world, 'restore');
  await muxa(world, 'wait', '-s', 'bash', '--for', 'tail -f /dev/null secret-42');
});

test('resume-with needs a session, and a command that is not too long', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  const statusOf = async (words) => (await shell.run(`muxa resume-with -- ${words}`)).exitCode;
  const lengths = [0, RESUME_COMMAND_MAX, RESUME_COMMAND_MAX + 1];
  for (const [at, length] of lengths.entries()) expect(await statusOf('x'.repeat(length))).toBe([2, 0, 2][at]);
  expect(JSON.parse((await world.run(['muxa', 'resume-with', '--', 'x'])).stdout).error.code).toBe('unknown_sender');
});
