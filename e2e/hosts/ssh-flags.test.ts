// ssh's own flags and URLs, in each program that takes a host.
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Host } from '../rig';
import { test } from '../rig/fixture';

/** The configuration knows nothing of `plain`, so only flags get in. The key's name would mean much to a shell. */
async function unconfigured(world) {
  const host = await Host.start(world);
  const key = 'my key; $(touch ran) #1';
  copyFileSync(host.loginKey.privateFile, `${world.home}/${key}`);
  const rest = ['-i', key, '-o', 'HostKeyAlias box'];
  return { host, rest, flags: ['-p', `${host.relay.port}`, '-l', world.env.USER, ...rest], here: { cwd: world.home } };
}

test.for(['flags', 'a URL'])('%s: kept for a redial, and for the wall from another folder', async (form, { world }) => {
  const { host, rest, flags, here } = await unconfigured(world);
  const url = `ssh://${world.env.USER}@plain:${host.relay.port}`;
  const term = await world.attach(
    ['--transport', 'ssh', ...(form === 'flags' ? [...flags, 'plain'] : [...rest, url])],
    here,
  );
  host.relay.cut();
  await host.relay.nextConnection();
  term.type('echo far-$((6*7))');
  await term.expect('far-42');
  await term.detach();
  expect(readFileSync(`${world.home}/.local/state/mux/wall`, 'utf8')).toContain(`\n${url}#0 `);
  await world.term(['mux', 'wall'], { screen: true, cwd: '/' }).screen.waitFor('far-42');
  expect(existsSync(`${world.home}/ran`)).toBe(false);
});

test('muxa, muxd and the other commands of mux take them', async ({ world }) => {
  const { host, flags, here } = await unconfigured(world);
  await world.ok(['muxa', 'new', '-s', 'work', '--host', 'plain', ...flags], here);
  await world.ok(['mux', 'rename', ...flags, 'plain#work', 'renamed'], here);
  expect(await world.ok(['mux', ...flags, 'ls', 'plain'], here)).toContain('renamed');
  expect(await world.ok(['muxd', 'status', '--host', 'plain', ...flags], here)).toContain('renamed');
  const { stderr } = await world.run(['mux', 'ls', '-p', `${host.port}`, '-o', 'HostKeyAlias box', 'plain']);
  expect(stderr).toContain(`could not log in to ssh://plain:${host.port}`);
});

test('-F and -J', async ({ world }) => {
  const host = await Host.start(world);
  const config = world.write('other', readFileSync(host.sshConfig, 'utf8').replaceAll(/^Host box\b/gm, 'Host other'));
  await world.attach(['-F', config, '-J', 'other', 'other']);
  expect(host.logins()).toBe(2);
});

test.for([
  [['-C', 'box'], 'pass it to ssh as -o Compression=yes'],
  [['-4', 'box'], 'pass it to ssh as -o AddressFamily=inet'],
  [['-vvv', 'box'], 'run `ssh -v HOST`'],
  [['-W', 'db:80', 'box'], 'run ssh itself'],
  [['-t', 'box'], 'leave it out'],
  [['-p', '22'], '-p is for a host that ssh reaches'],
  [['-p', 'ssh', 'box'], '"ssh" is not a port'],
  [['-l', '-oProxyCommand=x', 'box'], "is not a user's name"],
  [['-J', 'a;b', 'box'], 'is not a jump host'],
  [['ssh://box/path'], 'is not an ssh URL'],
])('mux %j is wrong usage', async ([args, message], { world }) => {
  const { status, stderr } = await world.run(['mux', ...args]);
  expect([status, stderr.split('\n').length]).toEqual([2, 2]);
  expect(stderr).toContain(message);
});
