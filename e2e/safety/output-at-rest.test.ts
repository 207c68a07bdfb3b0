// What a session has printed is encrypted on disk, comes back to whoever holds its key, and goes with `clear`.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { savesFolder } from '../../machine/saved/folder';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import { CHECKOUT, crashDaemon, cutPower, daemonsOf, Host, reboot, until } from '../rig';
import { test } from '../rig/fixture';
import { removeKeyFilesUnder } from '../rig/output-keys';
import { savedFiles, savedWith, textIn } from '../rig/saves';

const PRINT = String.raw`printf '\033]2;title-%s\007token-%s\n' 42 42`;
const history = async (machine, ...args) => (await muxa(machine, 'capture', '--history', ...args)).text;

/** All that someone with the disk alone, or with the keys too, could read. */
async function onDisk(machine, options) {
  const read = (path) => (path.includes('.output') ? textIn(machine, path, options) : readFileSync(path, 'utf8'));
  return (
    await Promise.all(
      savedFiles(machine).map((path) =>
        Promise.resolve()
          .then(() => read(path))
          .catch(() => ''),
      ),
    )
  ).join();
}

test.for([
  ['by default', '', false],
  ['with `save: history`', 'save: history\n', true],
])('what the disk alone gives away %s', async ([, settings, readable], { world }) => {
  world.writeSettings(settings);
  await startProgram(world, 'api', 'sh', '-c', `${PRINT}; exec cat`);
  await savedWith(world, 'token-42');
  const text = await onDisk(world, { withKeys: false });
  expect([text.includes('token-42'), text.includes('title-42'), text.includes('"api"')]).toEqual([
    readable,
    readable,
    true,
  ]);
});

test('a stop loses nothing, even where the key file was deleted under a daemon that then crashed', async ({
  world,
}) => {
  await startProgram(world, 'api', 'sh', '-c', `${PRINT}; exec cat`);
  await savedWith(world, 'token-42');
  removeKeyFilesUnder(world.home);
  await crashDaemon(world);
  await world.ok(['muxd', 'stop']);
  await until(() => daemonsOf(world).length === 0);
  expect((await muxa(world, 'ls', '--ended')).ended).toMatchObject([{ title: 'title-42' }]);
  expect(await history(world, '--ended', '-s', 'api')).toContain('token-42');
});

test('after a reboot, a local session comes back without its output, and one line names the setting', async ({
  world,
}) => {
  await startProgram(world, 'api', 'sh', '-c', `${PRINT}; exec cat`);
  const file = await savedWith(world, 'token-42');
  await cutPower(world);
  await muxa(world, 'restore');
  await savedWith(world, 'a new shell');
  const text = (await history(world, '-s', 'api')).replaceAll('\n', '');
  expect([text.includes('token-42'), text.includes('`save: history`')]).toEqual([false, true]);
  expect([existsSync(file), (await muxa(world, 'ls', '--ended')).ended]).toEqual([true, []]);
});

describe('after a host has rebooted', () => {
  async function workedOn(world, args = []) {
    const box = await Host.start(world);
    await startProgram(box, 'api', 'sh', '-c', `${PRINT}; exec sh`);
    await (await world.attach(['-s', 'api', ...args, 'box'])).detach();
    await savedWith(box, 'token-42');
    await reboot(box);
    return box;
  }

  test('its client brings the key back', async ({ world }) => {
    const box = await workedOn(world);
    expect(await onDisk(box)).not.toContain('token-42');
    expect((await world.attach(['-s', 'api', 'box'])).output).toContain('token-42');
  });

  test('a read-only client has no key to bring', async ({ world }) => {
    await workedOn(world, ['--read-only']);
    expect((await world.attach(['-s', 'api', 'box'])).output).not.toContain('token-42');
  });

  test('a restore without the key says so and erases nothing', async ({ world }) => {
    const box = await workedOn(world);
    await muxa(box, 'restore');
    await savedWith(box, 'a new shell');
    expect((await history(box, '-s', 'api')).replaceAll('\n', '')).toContain('brings the key back');
    expect((await muxa(box, 'restore')).restored).toEqual([]);
    expect(await history(world, '--host', 'box', '--ended', '-s', 'api')).toContain('token-42');
  });
});

test("a client that shares its host's home keeps no copy of the key there", async ({ world }) => {
  const { url, env } = await world.listen('ws');
  const other = world.machine('other');
  for (const machine of [world, other]) await machine.ok(['muxa', 'ls', '--host', url], { env });
  const hasCopy = ({ home }) => readdirSync(join(home, '.local/state/mux')).includes('output-keys');
  expect([hasCopy(world), hasCopy(other)]).toEqual([false, true]);
});

test('output that the last release saved in the clear outlasts a restore and a reboot, until `clear`', async ({
  world,
}) => {
  vi.stubEnv('XDG_STATE_HOME', join(world.home, '.local/state'));
  cpSync(join(CHECKOUT, 'e2e/fixtures/491c524/sessions'), savesFolder(world.socket), { recursive: true });
  vi.unstubAllEnvs();
  await muxa(world, 'restore', '-s', 'left');
  await savedWith(world, 'a new shell');
  await cutPower(world);
  await muxa(world, 'restore', '-s', 'left');
  expect(await history(world, '-s', 'left')).toContain('row-60');
  const { id } = await world.session('left');
  await until(() => savedFiles(world).some((path) => path.endsWith(`${id}.output.plain`)));
  await muxa(world, 'run', '-s', 'left', 'clear');
  await until(() => !savedFiles(world).some((path) => path.endsWith(`${id}.output.plain`)));
});

test.for([
  ['`clear`', 'clear'],
  ['a `clear` that erases the scrollback first', String.raw`printf '\033[3J\033[H\033[2J'`],
])('%s takes the output out of every generation', async ([, clear], { world }) => {
  const shell = await startShell(world, 'bash');
  await shell.run(PRINT);
  await savedWith(world, 'token-42');
  // So much output begins a second generation.
  await shell.run('yes $(seq 15) | head -n 9000; echo token-$((6*7)) again');
  await savedWith(world, 'token-42 again');
  expect(savedFiles(world).filter((path) => path.endsWith('.output.old'))).toHaveLength(1);
  await shell.run(`${clear}; echo after-$((6*7))`);
  await until(async () => !(await onDisk(world)).includes('token-42') && (await onDisk(world)).includes('after-42'));
});
