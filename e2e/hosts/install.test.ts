// `mux install`, onto a host that has nothing but sh and a Node that only its login shell finds.
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { version } from '../../package.json';
import { commandLine, Host, PROMPT } from '../rig';
import { test } from '../rig/fixture';

async function bareHost(world, options = {}) {
  const host = await Host.start(world, { build: false, path: '/nonexistent', ...options });
  symlinkSync(process.execPath, join(host.bin, 'node'));
  host.write('.profile', `echo welcome; [ -t 0 ] || read -r answer; PATH=${host.bin}; PS1='${host.env.PS1}'\n`);
  return host;
}

const installed = (host, ...parts) => join(host.home, '.local/share/mux', ...parts);
const versions = (host) => readdirSync(installed(host, 'versions'));
const current = (host) => realpathSync(installed(host, 'bin')).split('/').at(-2);

async function install(world) {
  const { status, stdout, stderr } = await world.run(['mux', 'install', 'box']);
  return { status, stdout, stderr, last: stderr.trimEnd().split('\n').at(-1) };
}

test('one login installs it, with progress, and then every transport works', async ({ world }) => {
  const host = await bareHost(world);
  const { status, stdout, stderr } = await install(world);
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
  expect(stderr).toMatch(/Found Node v\d+.* 0%\n.*100%\nInstalled mux /s);
  expect(host.logins()).toBe(1);
  host.write('.profile', `PATH=/nonexistent; PS1='${host.env.PS1}'\n`);
  for (const transport of ['ssh', 'wss', 'quic']) {
    const term = await world.attach(['-s', transport, '--transport', transport, 'box']);
    expect(await term.ok('~/.local/bin/muxd --version')).toBe(`muxd ${version}`);
  }
});

test('old versions go, but not the one that a daemon runs from', async ({ world }) => {
  const host = await bareHost(world);
  await install(world);
  const first = current(host);
  const term = await world.attach(['--transport', 'ssh', 'box']);
  await term.detach();
  const later = [];
  for (let count = 0; count < 3; count++) {
    expect((await install(world)).last).toContain('took over 1 session');
    later.push(current(host));
  }
  expect(versions(host).sort()).toEqual([first, later[1], later[2]].sort());
  expect(await (await world.attach(['--transport', 'wss', 'box'])).ok('echo alive')).toBe('alive');
});

test('an install moves a running daemon and its session to the new version', async ({ world }) => {
  const host = await bareHost(world);
  await install(world);
  const term = await world.attach(['--transport', 'ssh', 'box']);
  await term.ok('kept=yes');
  await term.detach();
  await install(world);
  const { pid } = await host.json([installed(host, 'bin/muxd'), 'status', '--json']);
  expect(commandLine(pid).join(' ')).toContain(current(host));
  expect(await (await world.attach(['--transport', 'ssh', 'box'])).ok('echo $kept')).toBe('yes');
});

test('a link that drops during the copy changes nothing', async ({ world }) => {
  const host = await bareHost(world, { bytesPerSecond: 100_000 });
  const term = world.term(['mux', 'install', 'box']);
  await term.expect(/Copying.* [1-9]\d?%/);
  host.relay.cut();
  await term.expect(/\nmux: cannot reach box/);
  expect(await term.exited()).toBe(255);
  expect(existsSync(installed(host))).toBe(false);
});

test('a version that does not run there leaves the one before in place', async ({ world }) => {
  const host = await bareHost(world);
  await install(world);
  const before = current(host);
  const broken = host.write('no-modules.js', 'process.dlopen = () => { throw new Error("wrong C library"); };');
  host.write('.profile', `PATH=${host.bin}`);
  rmSync(join(host.bin, 'node'));
  host.write(join(host.bin, 'node'), `#!/bin/sh\nNODE_OPTIONS="-r ${broken}" exec ${process.execPath} "$@"\n`, 0o755);
  expect(await install(world)).toMatchObject({
    status: 255,
    last: expect.stringMatching(/pty module.*nothing was changed/),
  });
  expect([current(host), ...versions(host)]).toEqual([before, before]);
});

test('a file that the host cuts short is noticed, and nothing is installed', async ({ world }) => {
  const host = await bareHost(world);
  rmSync(join(host.bin, 'node'));
  host.write(join(host.bin, 'node'), `#!/bin/sh\nulimit -f 1000; exec ${process.execPath} "$@"\n`, 0o755);
  expect(await install(world)).toMatchObject({
    status: 255,
    last: expect.stringMatching(/cannot install into .*(cut short|EFBIG).*free space/),
  });
  expect(existsSync(installed(host))).toBe(false);
});

test('a host of another platform is told plainly', async ({ world }) => {
  const script = `exec ${process.execPath} --import 'data:text/javascript,Object.defineProperty(process,"arch",{value:"s390x"})' "$@"`;
  const message = /box is \w+-s390x, for which this mux has no pty module/;
  const host = await bareHost(world);
  rmSync(join(host.bin, 'node'));
  host.write(join(host.bin, 'node'), `#!/bin/sh\n${script}\n`, 0o755);
  expect(await install(world)).toMatchObject({ status: 255, last: expect.stringMatching(message) });
  expect(existsSync(installed(host))).toBe(false);
});

test('a folder that cannot be made is named', async ({ world }) => {
  const host = await bareHost(world);
  host.write('.local/share', 'a file');
  const { status, last } = await install(world);
  expect(status).toBe(255);
  expect(last).toContain(`mux: on box: cannot install into ${installed(host)}`);
});

test("a muxd of the user's own is left alone, and pointed out", async ({ world }) => {
  const host = await bareHost(world, { path: world.path('box/.local/bin') });
  const own = host.write('.local/bin/muxd', '#!/bin/sh\n', 0o755);
  expect((await install(world)).last).toContain(`${own} comes first there`);
  expect(readFileSync(own, 'utf8')).toBe('#!/bin/sh\n');
});

test('`mux box` asks whether to install, and attaches after a yes', async ({ world }) => {
  const host = await bareHost(world);
  for (const answer of ['\r', 'no\r', '\x04']) {
    const declined = world.term(['mux', 'box']);
    await declined.expect('muxd was not found on box. Install mux');
    declined.send(answer);
    await declined.expect(/\nmux: muxd was not found on box; run `mux install box`/);
    expect([await declined.exited(), existsSync(installed(host))]).toEqual([255, false]);
  }
  const term = world.term(['mux', 'box']);
  await term.expect('[y/N] ');
  term.type('y');
  await term.expect(PROMPT);
  expect(await term.ok('echo $HOME')).toBe(host.home);
});
