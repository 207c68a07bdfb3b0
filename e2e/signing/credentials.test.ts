// `credentials`: git on a host pushes over HTTPS with the credential helper of the user's own machine.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { crashDaemon, Host, until } from '../rig';
import { test } from '../rig/fixture';
import { startForge } from './forge';
import { AUTHOR, agentLog, keepCredential } from './laptop';

const BOX = ['--transport', 'ssh', 'box'];
const PUSH = 'git commit -q --allow-empty -m more && git push -q origin HEAD:refs/heads/main';
const offering = (forge) => `hosts: {box: {credentials: ['${forge}']}}`;
const fill = (host, protocol = 'https') =>
  `printf 'protocol=${protocol}\\nhost=${host}\\n' | GIT_TERMINAL_PROMPT=0 git credential fill`;

function secondLaptop(world, forge) {
  const laptop = world.machine('second');
  keepCredential(laptop, 'bob:pear');
  laptop.writeSettings(offering(forge));
  return laptop;
}

test('an old shell pushes with the token of each client in turn, and the host stores none', async ({ world }) => {
  const [host, forge] = await Promise.all([Host.start(world), startForge(world, ['alice:plum', 'bob:pear'])]);
  const calls = keepCredential(world, 'alice:plum');
  host.write('.gitconfig', `${AUTHOR}${forge.trust}[credential]\nhelper = store\n`);
  const unoffered = await world.attach(BOX);
  await unoffered.ok(`export GIT_TERMINAL_PROMPT=0; git init -q work; cd work; git remote add origin ${forge.url}`);
  expect((await unoffered.sh(PUSH)).status).toBe(128);
  await unoffered.detach();

  world.writeSettings(offering(forge.name));
  const first = await world.attach(BOX);
  await first.ok(PUSH);
  host.relay.cut();
  await first.ok(PUSH);
  const second = await secondLaptop(world, forge.name).attach(BOX);
  await second.ok(PUSH);
  await first.ok(PUSH);
  first.kill();
  await second.ok(PUSH);

  expect(forge.pushers).toEqual(['alice', 'alice', 'bob', 'alice', 'bob']);
  expect(calls()).toEqual(Array(3).fill(`get host=${forge.name}`));
  expect((await host.run(['grep', '-rlE', 'plum|pear', host.home, host.runtime])).stdout).toBe('');
  const entry = { kind: 'credential', host: 'box', session: '0', destination: forge.name, granted: true };
  expect(await agentLog(world)).toMatchObject([entry, entry, entry]);
});

test("only the named forge gets a token, and the host's helpers and variables go on working", async ({ world }) => {
  const variables = `GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=credential.helper GIT_CONFIG_VALUE_0=store`;
  const host = await Host.start(world, { preamble: `export ${variables} GIT_CONFIG_PARAMETERS="'a.b=c'"` });
  const calls = keepCredential(world, 'alice:plum');
  world.writeSettings(offering('HTTPS://Forge.example:443/'));
  const term = await world.attach(BOX);
  expect(await term.ok(fill('forge.example'))).toMatch(/username=alice\s+password=plum$/);
  for (const other of ['forge.example:8443', 'a.forge.example', 'forge.example.org']) {
    expect(await term.sh(fill(other))).toEqual({ status: 128, output: expect.stringContaining('`credentials`') });
  }
  expect((await term.sh(fill('forge.example', 'http'))).status).toBe(128);

  const report = (verb, forge) => term.ok(`echo url=https://me:fig@${forge} | git credential ${verb}`);
  await report('approve', 'other.example');
  await report('reject', 'forge.example');
  await report('approve', 'forge.example');
  expect(readFileSync(`${host.home}/.git-credentials`, 'utf8')).toBe('https://me:fig@other.example\n');
  expect(await term.ok(`${fill('other.example')}; git config a.b`)).toMatch(/password=fig\s+c$/);
  expect(calls()).toEqual(['get host=forge.example']);
});

test("with no offer a job is refused and told why, unless the host's own helper has a token", async ({ world }) => {
  const host = await Host.start(world);
  keepCredential(world, 'alice:plum');
  world.writeSettings(offering('forge.example'));
  host.write('.gitconfig', '[credential]\nhelper = store\n');
  await (await world.attach(BOX)).detach();
  const watcher = await world.attach(['--read-only', ...BOX]);
  const ask = () => host.run(['muxa', 'run', '-s', '0', 'echo url=https://forge.example | git credential fill']);
  expect((await ask()).stdout).toMatch(/no client offers a credential for forge.example.*told us to quit/s);
  await watcher.detach();

  const held = world.start(['mux', '-N', ...BOX]);
  await until(async () => (await ask()).stdout.includes('password=plum'), 'mux -N to offer');
  held.kill();
  host.write('.git-credentials', 'https://me:fig@forge.example\n');
  await until(async () => (await ask()).stdout.includes('password=fig'), "the host's own token");
});

test('a tile from the wall file is offered no token until the user turns to it', async ({ world }) => {
  await Host.start(world);
  keepCredential(world, 'alice:plum');
  world.writeSettings(offering('forge.example'));
  await (await world.attach(BOX)).detach();
  const wall = world.term(['mux', 'wall'], { screen: true });
  const ask = async (round) => {
    wall.type(`${fill('forge.example')}; echo round-${round}-$?`);
    await wall.screen.waitFor(new RegExp(`round-${round}-\\d`));
    return wall.screen.text();
  };
  await wall.screen.waitFor('live');
  expect(await ask(1)).not.toContain('plum');
  wall.chord('w');
  expect(await ask(2)).toContain('password=plum');
});

test("a session's own client comes first, and one that sleeps is passed over", async ({ world }) => {
  const host = await Host.start(world);
  keepCredential(world, 'alice:plum');
  world.writeSettings(offering('forge.example'));
  const alice = await world.attach(['-s', 'hers', ...BOX]);
  await host.ok(['muxa', 'new', '-s', 'job']);
  const bob = await secondLaptop(world, 'forge.example').attach(['-s', 'his', ...BOX]);
  const userIn = async (name) =>
    /username=(\w+)/.exec(await host.ok(['muxa', 'run', '-s', name, fill('forge.example')]))?.[1];
  expect([await userIn('hers'), await userIn('job')]).toEqual(['alice', 'bob']);
  await alice.ok('true');
  expect([await userIn('his'), await userIn('job')]).toEqual(['bob', 'alice']);
  await bob.ok('true');
  process.kill(bob.pid, 'SIGSTOP');
  expect(await userIn('his')).toBe('alice');
});

test('an offer lasts through an upgrade and a crash, and the doctor follows it', async ({ world }) => {
  const host = await Host.start(world);
  world.writeSettings(offering('forge.example'));
  expect(await world.run(['mux', 'doctor', 'box'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/FAIL +credentials +git here has no credential/),
  });
  keepCredential(world, 'alice:plum');
  expect(await world.ok(['mux', 'doctor', 'box'])).toMatch(/ok +credentials/);
  const term = await world.attach(BOX);
  expect(await term.ok(`muxd upgrade && ${fill('forge.example')}`)).toContain('password=plum');
  await crashDaemon(host);
  expect(await term.ok(fill('forge.example'))).toContain('password=plum');
  expect(await term.ok('mux doctor')).toMatch(/ok +credentials .* answers for forge.example/);
});
