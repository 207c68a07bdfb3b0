// `gpg: true`: gpg on a host uses the keys of the user's own machine.
import { readFileSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { accepts, crashDaemon, Host, until } from '../rig';
import { test } from '../rig/fixture';
import { AUTHOR, agentLog, makeGpgKey } from './laptop';

const BOX = ['--transport', 'ssh', 'box'];
const OFFER = 'hosts: {box: {gpg: true}}';
const SIGN = 'echo text | gpg --batch -u a@example.org --clearsign';

async function offered(world) {
  const [host, key] = await Promise.all([Host.start(world), makeGpgKey(world, 'A <a@example.org>')]);
  world.writeSettings(OFFER);
  return { host, key };
}

const imported = (host, key) => until(async () => (await host.run(['gpg', '-k', key])).status === 0, 'the public key');

test('an old shell signs a commit with the key of each client in turn', async ({ world }) => {
  const { host, key } = await offered(world);
  const laptop = world.machine('second');
  const secondKey = await makeGpgKey(laptop, 'B <b@example.org>');
  host.write('.gitconfig', AUTHOR);
  const commit = (by = '') => `git commit -q -S${by} --allow-empty -m more && git --no-pager log -1 --format=%GF`;

  // This also leaves an agent with no keys running on the host.
  const unoffered = await laptop.attach(BOX);
  await unoffered.ok('git init -q work && cd work && gpg -k && gpgconf --launch gpg-agent');
  expect((await unoffered.sh(commit(secondKey))).status).not.toBe(0);
  await unoffered.detach();

  const first = await world.attach(BOX);
  await imported(host, key);
  expect(await first.ok(commit())).toBe(key);
  host.relay.cut();
  expect(await first.ok(commit())).toBe(key);
  laptop.writeSettings(OFFER);
  const second = await laptop.attach(BOX);
  await imported(host, secondKey);
  expect(await second.ok(commit(secondKey))).toBe(secondKey);
  expect(await first.ok(commit())).toBe(key);
  const entry = { kind: 'gpg', host: 'box', session: '0', key, signed: true, operation: 'sign' };
  expect(await agentLog(world)).toMatchObject([entry, entry, entry]);
});

test("a new session's first command signs; a host can decrypt, and cannot export the key", async ({ world }) => {
  await offered(world);
  await world.term(['mux', ...BOX, '--', 'sh', '-c', SIGN]).expect('END PGP SIGNATURE');
  const term = await world.attach(BOX);
  expect(await term.ok('echo plum | gpg --trust-model always -e -r a@example.org | gpg -qd')).toContain('plum');
  expect(await agentLog(world)).toMatchObject([{ signed: true }, { operation: 'decrypt', granted: true }]);
  expect((await term.sh('gpg --batch --armor --export-secret-keys')).output).not.toContain('PRIVATE KEY');
});

test("pinentry runs on the user's machine, and the host never sees the passphrase", async ({ world }) => {
  const host = await Host.start(world);
  const asked = world.write('asked', '');
  const answers = `case $command in GETPIN*) echo $HOME >>${asked}; echo D fig;; esac; echo OK`;
  const pinentry = world.write('pinentry', `#!/bin/sh\necho OK\nwhile read command; do ${answers}; done\n`, 0o755);
  world.write('.gnupg/gpg-agent.conf', `pinentry-program ${pinentry}\ns2k-count 65536\n`);
  const key = await makeGpgKey(world, 'a@example.org', 'fig');
  await world.ok(['gpgconf', '--kill', 'gpg-agent']);
  world.writeSettings(OFFER);
  const term = await world.attach(BOX);
  await imported(host, key);
  expect((await term.sh(SIGN.replace('--batch', '--pinentry-mode loopback'))).status).toBe(2);
  await term.ok(SIGN);
  expect(readFileSync(asked, 'utf8')).toBe(`${world.home}\n`);

  rmSync(pinentry);
  await world.ok(['gpgconf', '--kill', 'gpg-agent']);
  term.send(`${SIGN}\r`);
  await term.expect('could not ask for your passphrase');
});

test("with no offer the refusal is explained, and the host's own gpg still works", async ({ world }) => {
  const { host } = await offered(world);
  await (await world.attach(BOX)).detach();
  const term = await world.machine('second').attach(BOX);
  term.send(`${SIGN}\r`);
  await term.expect('attach with `gpg: true`');
  expect(await term.sh(SIGN)).toEqual({ status: 2, output: expect.stringContaining('No secret key') });

  const own = await makeGpgKey(host, 'h@example.org');
  await until(async () => !(await term.sh('mux doctor')).output.includes('gpg'), 'the daemon to give the socket up');
  await term.ok(`echo text | gpg --batch -u ${own} --clearsign`);
});

test('an agent that holds secret keys is never displaced, whether it runs or not', async ({ world }) => {
  const { host } = await offered(world);
  await makeGpgKey(host, 'h@example.org');
  for (const prepare of ['--launch', '--kill']) {
    await host.ok(['gpgconf', prepare, 'gpg-agent']);
    const term = world.term(['mux', ...BOX], { cols: 200 });
    await term.expect('secret keys of its own');
    await host.ok(['gpg', '--batch', '-u', 'h@example.org', '--clearsign']);
    await term.detach();
  }
  expect((await world.run(['mux', 'doctor', 'box'])).stdout).toMatch(/FAIL +gpg .*secret keys of its own/);
});

test('the offer lasts through an upgrade, a crash and a deleted socket', async ({ world }) => {
  const { host } = await offered(world);
  expect(await world.ok(['mux', 'doctor', 'box'])).toMatch(/ok +gpg/);
  const term = await world.attach(BOX);
  await term.ok(`muxd upgrade && ${SIGN}`);
  await crashDaemon(host);
  await term.ok(SIGN);
  const socket = (await host.ok(['gpgconf', '--list-dirs', 'agent-socket'])).trim();
  rmSync(socket);
  await until(() => accepts(socket), 'the socket to be bound again');
  await term.ok(SIGN);
  expect(await term.ok('mux doctor')).toMatch(/ok +gpg .* answers/);
});

test('mux -N signs for a job, and a client that sleeps does not keep the job waiting', async ({ world }) => {
  const { host, key } = await offered(world);
  await host.ok(['muxa', 'new', '-s', 'job']);
  const held = world.start(['mux', '-N', ...BOX]);
  await imported(host, key);
  const sign = async () => (await host.run(['muxa', 'run', '-s', 'job', SIGN])).stdout;
  expect(await sign()).toContain('END PGP SIGNATURE');
  held.kill('SIGSTOP');
  expect(await sign()).toContain('No secret key');
  held.kill('SIGCONT');
  await until(async () => (await sign()).includes('END PGP SIGNATURE'), 'the client to wake');
});
