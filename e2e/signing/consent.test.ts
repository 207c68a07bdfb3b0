// The client checks consent itself, so a hostile daemon gets only what the settings offer to its host.
import { expect } from 'vitest';
import { GIT_CREDENTIAL, GPG_AGENT, GPG_KEYS } from '../../protocol/channels/signing';
import { ChannelTable } from '../../protocol/channels/table';
import { Agent, FakeDaemon, Host } from '../rig';
import { test } from '../rig/fixture';
import { agentLog, keepCredential, makeGpgKey } from './laptop';

const BOTH = 'hosts: {box: {gpg: true, credentials: [forge.example]}}';
const FORGE = { session: 'any', forge: 'forge.example' };

/** Resolves with a function that opens a channel to the client, and gives all that the client writes on it. */
async function hostileDaemon(world, settings, flags = []) {
  const [host, agent] = await Promise.all([
    Host.start(world),
    Agent.start(world, 'alice'),
    makeGpgKey(world, 'a@example.org'),
  ]);
  const calls = keepCredential(world, 'alice:plum');
  world.writeSettings(settings);
  const daemon = await FakeDaemon.start(host);
  world.term(['mux', ...flags, '--transport', 'ssh', '--sock', daemon.socket, 'box'], agent);
  const table = new ChannelTable((await daemon.attached()).peer.link, 'daemon');
  const ask = (service, params, commands = '') =>
    new Promise((resolve) => {
      const chunks = [];
      const channel = table.open(service, params);
      channel.handle({ data: (bytes) => chunks.push(Buffer.from(bytes)), closed: () => resolve(chunks.join('')) });
      channel.write(Buffer.from(commands));
      channel.end();
    });
  return { ask, calls };
}

test.for([
  ['-A alone', '', ['-A']],
  ['an offer to another host', BOTH.replace('box', 'other'), []],
  ['a read-only link', BOTH, ['--read-only']],
])('%s gives a daemon neither gpg nor a credential', async ([, settings, flags], { world }) => {
  const { ask, calls } = await hostileDaemon(world, settings, flags);
  const answers = [await ask(GIT_CREDENTIAL, FORGE), await ask(GPG_AGENT, FORGE), await ask(GPG_KEYS, {})];
  expect([answers, calls()]).toEqual([['', '', ''], []]);
});

test('an offer gives a daemon only the named forge, and only a restricted agent', async ({ world }) => {
  const { ask, calls } = await hostileDaemon(world, BOTH);
  expect(await ask(GIT_CREDENTIAL, FORGE)).toBe('username=alice\npassword=plum\n');
  for (const trick of [{ forge: 'other.example' }, { path: 'a\nhost=other.example' }, { username: 'a\rhost=other' }]) {
    expect(await ask(GIT_CREDENTIAL, { ...FORGE, ...trick })).toBe('');
  }
  expect(calls()).toEqual(['get host=forge.example']);

  const [, keygrip] = /^grp:+(\w+)/m.exec(await world.ok(['gpg', '--with-colons', '--with-keygrip', '-K']));
  const commands = [
    `EXPORT_KEY ${keygrip}`,
    '# a comment',
    `sigkey ${keygrip}`,
    `SETHASH 8 ${'0'.repeat(64)}`,
    'pksign',
    'PKSIGN',
  ];
  expect(await ask(GPG_AGENT, FORGE, `${commands.join('\n')}\n`)).toMatch(/ERR \d+ Forbidden.*sig-val/s);
  expect(await agentLog(world)).toMatchObject([{ kind: 'credential' }, { signed: true }, { kind: 'gpg' }]);
});
