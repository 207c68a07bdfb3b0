// The main job: `mux -A host`, `git push`, lose the link, and `git push` again in the same shell.
import { expect } from 'vitest';
import { Agent, Host, need, until } from '../rig';
import { test } from '../rig/fixture';

/** A session on a host, in a repository whose remote lets in only the key that the laptop's agent holds. */
async function atWork(world, args) {
  const [host, alice] = await Promise.all([Host.start(world), Agent.start(world, 'alice')]);
  host.authorize(alice.key);
  await world.ok([need('git'), 'init', '-q', '--bare', 'origin.git']);
  const config = `[user]\nname = A\nemail = a@example.org\nsigningkey = ${alice.key.publicKey}\n[gpg]\nformat = ssh\n`;
  host.write('.gitconfig', config);
  const term = await world.attach(['-A', ...args, 'box'], { env: alice.env });
  await term.ok(`git init -q work && cd work && git remote add origin box-agent:${world.path('origin.git')}`);
  const pushed = async () => Number(await world.ok(['git', '-C', 'origin.git', 'rev-list', '--count', 'main']));
  return { host, alice, term, pushed };
}

const PUSH = 'git commit -q -S --allow-empty -m more && git push -q origin HEAD:refs/heads/main';

test('a signed push works before and after a lost link, and not without -A', async ({ world }) => {
  const { host, alice, term, pushed } = await atWork(world, ['--transport', 'ssh']);
  const shell = await term.ok('echo $$ $HOME');
  expect(shell).toContain(host.home);
  await term.ok(PUSH);
  host.relay.cut();
  await term.ok(PUSH);
  expect([await pushed(), await term.ok('echo $$ $HOME'), host.relay.accepted]).toEqual([2, shell, 2]);

  await term.detach();
  const withoutConsent = await world.attach(['--transport', 'ssh', 'box'], { env: alice.env });
  expect(await withoutConsent.sh('git ls-remote origin')).toEqual({
    status: 128,
    output: expect.stringContaining('Permission denied'),
  });
});

test('a push works over the direct link with ssh gone, and from a new client after a crash', async ({ world }) => {
  const { host, alice, term, pushed } = await atWork(world, []);
  await until(() => host.relay.open === 0, 'the link to leave ssh');
  await term.ok(PUSH);
  term.kill();
  await (await world.attach(['-A', 'box'], { env: alice.env })).ok(PUSH);
  expect(await pushed()).toBe(2);
});

test('many logins at once all get their signature', async ({ world }) => {
  const { term } = await atWork(world, ['--transport', 'ssh']);
  expect(await term.ok('seq 20 | xargs -P 20 -I N ssh box-agent echo in | grep -c in', 50_000)).toBe('20');
});
