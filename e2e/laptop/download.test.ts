// `mux download`, as a user runs it.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, statSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ABANDONED_MS } from '../../client/core/laptop/download';
import { HOST_RETURN_MS } from '../../client/core/laptop/host-transfers';
import { TRANSFER_RESUME_MS } from '../../protocol/channels/transfer';
import { treeOf } from '../../transport/files/testing/transfers';
import { crashDaemon, Host, memoryMb, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { acceptDownload, downloadsOf, namesIn, OVER_SSH } from './transfers';

const WIDE = { cols: 200 };
const DATA = randomBytes(3_000_000);

/** A download over a slow link, which has begun to arrive. */
async function underWay(world, command = 'mux download data.bin') {
  const host = await Host.start(world, { bytesPerSecond: 1_000_000 });
  host.write('data.bin', DATA);
  const term = await world.attach(OVER_SSH, WIDE);
  const result = term.sh(command);
  await until(() => term.output.includes('saves to'));
  await acceptDownload(term);
  await until(() => /downloading "data.bin": [1-9]\d?% of 3 MB/.test(term.output));
  return { host, term, result };
}

test('files and folders arrive once they are accepted, beside what is there, and not executable', async ({ world }) => {
  const host = await Host.start(world);
  world.write('Downloads/run.sh', 'mine');
  world.write('Downloads/.mux-partial-recent/0', '');
  const abandoned = join(downloadsOf(world), '.mux-partial-old');
  mkdirSync(abandoned);
  utimesSync(abandoned, 0, (Date.now() - ABANDONED_MS) / 1000);
  const before = treeOf(downloadsOf(world));
  host.write('run.sh', 'theirs', 0o4755);
  host.write('site/bin/key', 'plum', 0o700);
  symlinkSync('/', join(host.home, 'site/root'));
  const term = await world.attach(OVER_SSH, WIDE);
  term.type('mux download run.sh site; echo status=$?');
  await until(() => term.output.includes('box#0 sends "run.sh", "site" (10 B in 4 files and folders)'));
  expect(treeOf(downloadsOf(world))).toEqual(before);
  await acceptDownload(term);
  await term.expect('status=0');
  await until(() => term.output.includes('saved "run-1.sh", "site" in ~/Downloads'));
  expect(term.output).toContain('left out 1 link');
  const { '.mux-partial-old': _, ...kept } = before;
  const added = { 'run-1.sh': 'theirs', site: 'folder', 'site/bin': 'folder', 'site/bin/key': 'plum' };
  expect(treeOf(downloadsOf(world))).toEqual({ ...kept, ...added });
  const modeOf = (name) => statSync(join(downloadsOf(world), name)).mode & 0o7777;
  expect([modeOf('run-1.sh') & 0o7111, modeOf('site/bin/key')]).toEqual([0, 0o600]);
});

test('a refusal, a missing file, a bad folder and a missing client each get a line and a status', async ({ world }) => {
  const file = world.write('a.txt', 'plum');
  world.writeSettings('downloads: ~/a.txt/in\n');
  const term = await world.attach([], WIDE);
  expect(await term.sh('mux download nothing')).toMatchObject({
    status: 1,
    output: expect.stringMatching(/cannot read nothing/),
  });
  term.type(`mux download ${file}; echo status=$?`);
  await term.expect('saves to ~/a.txt/in');
  term.chord('\x1b');
  await term.expect(/it was dismissed[\s\S]*status=1/);
  term.type(`mux download ${file}; echo again=$?`);
  await acceptDownload(term);
  await term.expect('again=1');
  expect(term.output).toContain('it cannot be saved (not a directory)');
  const env = { MUX_SESSION: (await world.session()).id };
  await term.detach();
  expect(await world.run(['mux', 'download', file], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/no client/),
  });
  world.writeSettings('downloads: here\n');
  expect((await world.run(['mux', 'ls'])).stderr).toContain('is not a full path');
});

test('it goes on after a lost link, an upgrade and a crash, without asking again', async ({ world }) => {
  const { host, term, result } = await underWay(world);
  expect(namesIn(downloadsOf(world))).toEqual([expect.stringMatching(/^\.mux-partial-/)]);
  host.relay.cut();
  await until(() => /: [3-9]\d% of 3 MB;/.test(term.output) && host.logins() > 1);
  await host.ok(['muxd', 'upgrade']);
  await until(() => /: [6-9]\d% of 3 MB;/.test(term.output) && host.logins() > 2);
  await crashDaemon(host);
  expect((await result).status).toBe(0);
  expect(namesIn(downloadsOf(world))).toEqual(['data.bin']);
  expect(readFileSync(join(downloadsOf(world), 'data.bin')).equals(DATA)).toBe(true);
});

test('the chord cancels it, and no half file is left', async ({ world }) => {
  const { term, result } = await underWay(world);
  term.chord('\x03');
  expect(await result).toMatchObject({ status: 1, output: expect.stringMatching(/cancelled/) });
  await until(() => namesIn(downloadsOf(world)).length === 0);
});

test('so does Ctrl-C', async ({ world }) => {
  const { term, result } = await underWay(world, 'trap : INT; mux download data.bin');
  term.send('\x03');
  expect((await result).status).toBe(130);
  await until(() => term.output.includes('was not saved in ~/Downloads: it was cancelled'));
  expect(namesIn(downloadsOf(world))).toEqual([]);
});

test('so does a detach', async ({ world }) => {
  const { host, term, result } = await underWay(world, 'mux download data.bin 2>said');
  result.catch(() => {});
  await term.detach();
  expect(namesIn(downloadsOf(world))).toEqual([]);
  await until(() => readFileSync(join(host.home, 'said'), 'utf8').includes('the client has left the host'));
});

test('a download that is given up during an outage is removed soon after', async ({ world }) => {
  const clock = await TestClock.start(world);
  const { host, term, result } = await underWay(world, 'mux download data.bin');
  result.catch(() => {});
  host.relay.hold();
  host.relay.cut();
  await host.ok(['muxa', 'keys', '-s', '0', 'C-c']);
  host.relay.release();
  await until(() => host.logins() > 1);
  await until(
    async () => (await clock.advance(HOST_RETURN_MS / 10)) ?? term.output.includes('the host has given it up'),
  );
  expect(namesIn(downloadsOf(world))).toEqual([]);
});

test('a request goes with its program, and the program gives up on a client that was killed', async ({ world }) => {
  const clock = await TestClock.start(world);
  const file = world.write('a.txt', 'plum');
  const term = await world.attach([], { ...WIDE, screen: true });
  const env = { MUX_SESSION: (await world.session()).id };
  const offered = () => term.screen.text().includes('saves to');
  const first = world.start(['mux', 'download', file], { env });
  await until(offered);
  first.kill('SIGKILL');
  await until(() => !offered());
  const results = [];
  void world.run(['mux', 'download', file], { env }).then((outcome) => results.push(outcome));
  await until(offered);
  term.kill();
  await until(async () => (await clock.jump(TRANSFER_RESUME_MS)) ?? results[0]);
  expect(results[0]).toMatchObject({ status: 1, stderr: expect.stringMatching(/has not come back/) });
});

test('memory does not grow with the size', async ({ world }) => {
  const file = world.write('sparse', '');
  truncateSync(file, 400_000_000);
  const term = await world.attach([], WIDE);
  const program = world.start(['mux', 'download', file], { env: { MUX_SESSION: (await world.session()).id } });
  const pids = [term.pid, (await world.status()).pid, program.pid];
  await acceptDownload(term);
  let most = 0;
  await until(() => {
    most = Math.max(most, ...pids.map(memoryMb).filter(Boolean));
    return program.exitCode !== null;
  });
  expect([program.exitCode, statSync(join(downloadsOf(world), 'sparse')).size]).toEqual([0, 400_000_000]);
  expect(most).toBeLessThan(250);
});
