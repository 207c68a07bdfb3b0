// macOS, Windows and WSL, with stand-ins for what those systems have.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { ARM_MS } from '../../client/core/laptop/consent';
import { bin } from '../../package.json';
import { Host, PROMPT, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { preload } from '../rig/preload';

test.for([
  ['moves it', 'NAMESPACE=background exec "$@"', 'background'],
  ['fails', 'echo "nohup: can\'t detach from console" >&2; exit 127', undefined],
])('on macOS the daemon starts where nohup %s', async ([, nohup, namespace], { world }) => {
  const standIn = world.write('nohup', `#!/bin/sh\n${nohup}\n`, 0o755);
  // The daemon itself must load Linux's pty module.
  preload(
    world,
    `if (/muxa/.test(process.argv[1])) Object.defineProperty(process, 'platform', { value: 'darwin' });
    const children = require('node:child_process'), { spawn } = children;
    children.spawn = (file, args, options) => spawn(file, args.map((arg) => arg.replaceAll('/usr/bin/nohup', '${standIn}')), options);`,
  );
  await world.ok(['muxa', 'new', '--', 'cat']);
  const environment = readFileSync(`/proc/${(await world.status()).pid}/environ`, 'utf8');
  expect(/NAMESPACE=(\w+)/.exec(environment)?.[1]).toBe(namespace);
});

test("a local session does not share the id of Apple's Terminal's tab", async ({ world }) => {
  const term = await world.attach([], { env: { TERM_SESSION_ID: 'a', ITERM_SESSION_ID: 'b', OTHER_ID: 'c' } });
  expect(await term.ok('echo "$TERM_SESSION_ID$ITERM_SESSION_ID$OTHER_ID"')).toBe('c');
});

test('on Windows each program says to use WSL', async ({ world }) => {
  preload(world, `Object.defineProperty(process, 'platform', { value: 'win32' })`);
  for (const name of Object.keys(bin)) {
    const stderr = expect.stringMatching(new RegExp(`^${name}: .*Windows.*WSL\\n$`));
    expect(await world.run([name])).toMatchObject({ status: 1, stderr });
  }
});

test("under WSL, the clipboard and the browser are Windows's", async ({ world }) => {
  const [clock, host] = [await TestClock.start(world), await Host.start(world)];
  const [copied, opened, image] = ['copied', 'opened', 'image'].map((name) => world.write(name, ''));
  const script = `case $4 in *Set-Clipboard*) base64 -d >${copied};; *Start-Process*) base64 -d >${opened};; *GetImage*) base64 -w0 ${image};; esac`;
  world.write(`${world.bin}/powershell.exe`, `#!/bin/sh\n${script}\n`, 0o755);
  const term = await world.attach(['--transport', 'ssh', 'box'], {
    cols: 200,
    screen: true,
    env: { WSL_DISTRO_NAME: 'Ubuntu' },
  });

  term.type('echo plüm-$((6*7))');
  await term.expect(new RegExp(`m-42\\s+${PROMPT}`));
  term.chord('[kVy');
  await until(() => readFileSync(copied, 'utf8').trim() === 'plüm-42');

  const url = 'https://example.test/?a=$(b);c&d';
  term.type(`mux open '${url}'`);
  await clock.during(term.screen.waitFor('asks to open'));
  await clock.advance(ARM_MS);
  term.chord('\r');
  await until(() => readFileSync(opened, 'utf8') === url);

  world.write(image, '\x89PNG\r\n');
  term.chord('v');
  const [path] = await term.expect(new RegExp(`${host.home}/[\\w./-]*/clipboard\\.png`));
  expect(readFileSync(path, 'utf8')).toBe('\x89PNG\r\n');
});
