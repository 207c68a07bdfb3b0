// This checkout against each released revision, as client, as daemon, and across an upgrade.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { version } from '../../package.json';
import { Agent, CHECKOUT, Host, PREFIX, PROMPT, RawClient, until } from '../rig';
import { test } from '../rig/fixture';
import { preload } from '../rig/preload';
import { withSplits } from '../rig/tiles';
import { buildRevision, revisions } from './revisions';

const NEW = join(CHECKOUT, 'dist');

/** A revision with other dependencies needs `npm ci`. */
const BUILD_MS = 10 * 60_000;

/** A daemon of this build with one session, and a way to attach to it with -A from any build. */
async function scene(world, transport, build) {
  const agent = await Agent.start(world, 'alice');
  const far = transport === 'unix' ? world : await Host.start(world, { build });
  const target = { unix: [], ssh: ['--transport', 'ssh', 'box'], 'ssh moved to wss': ['box'] }[transport];
  const { pid } = await far.json([`${build}/muxa.js`, 'new', '-s', 'work']);
  const data = world.write('data', 'to be signed');
  return {
    far,
    async attach(client) {
      const term = world.term([`${client}/mux.js`, '-A', '-s', 'work', ...target], { env: agent.env });
      await term.expect(PROMPT);
      if (transport === 'ssh moved to wss') await until(() => far.relay.open === 0, 'the link to leave ssh');
      return term;
    },
    /** It is the same shell, it follows the terminal's size, and it gets a real signature. */
    async expectToWork(term, cols) {
      term.resize(cols, 30);
      await until(async () => (await term.ok('echo $$ $(stty size)')) === `${pid} 30 ${cols}`);
      const key = world.write('key.pub', agent.key.publicKey);
      expect(await term.ok(`ssh-keygen -Y sign -n test -f ${key} <${data}`)).toContain('BEGIN SSH SIGNATURE');
    },
  };
}

async function canHandOver(machine) {
  const client = await RawClient.dial(machine);
  client.link.send('hello', 0, { version, features: [] });
  const { body } = await client.next('hello');
  await client.link.close();
  return body.features.includes('upgrade');
}

describe.each(revisions())('%s', (revision) => {
  let old: string;
  beforeAll(() => {
    old = buildRevision(revision);
  }, BUILD_MS);

  test('an old daemon is listed by the picker, and refuses a split in one line', async ({ world }) => {
    await world.ok([`${old}/muxa.js`, 'new', '-s', 'other']);
    const term = await world.attach(['-s', 'work'], { screen: true });
    term.chord('%');
    await term.screen.waitFor(/keep\s+a\s+split/);
    term.send(`${PREFIX}sother\r`);
    expect(await term.variable('MUX_SESSION')).toBe((await world.session('other')).id);
  });

  test('keys are predicted with a new daemon, and not with an old one', async ({ world }) => {
    world.writeSettings('predict: always\n');
    const loaded = world.path('loaded');
    preload(
      world,
      `process.on('exit', () => Object.keys(require.cache).some((path) => path.endsWith('predictor.js')) &&
        require('node:fs').writeFileSync('${loaded}', ''))`,
    );
    for (const build of [old, NEW]) {
      const sock = ['--sock', world.path(`${build === NEW}.sock`)];
      await world.ok([`${build}/muxa.js`, 'new', ...sock]);
      const term = await world.attach(sock);
      expect(await term.ok('echo typed')).toBe('typed');
      await term.detach();
      expect(existsSync(loaded)).toBe(build === NEW);
    }
  });

  test('an old client shows one session of a split', async ({ world }) => {
    await (await withSplits(world, '%')).detach();
    const term = world.term([`${old}/mux.js`, '-s', 'main']);
    await term.expect(PROMPT);
    expect(await term.ok('stty size')).toBe('24 80');
  });

  describe.each(['unix', 'ssh', 'ssh moved to wss'])('over %s', (transport) => {
    test.for(['old client, new daemon', 'new client, old daemon'])('%s', async (pair, { world }) => {
      const [client, daemon] = pair.startsWith('old') ? [old, NEW] : [NEW, old];
      const { far, attach, expectToWork } = await scene(world, transport, daemon);
      const first = await attach(client);
      await expectToWork(first, 100);
      first.type('echo shown-$?');
      await first.expect('shown-0');
      await first.detach();
      expect((await far.json([`${client}/muxa.js`, 'capture', '-s', 'work', '--history'])).text).toContain('shown-0');
      expect((await far.json([`${client}/muxa.js`, 'run', '-s', 'work', 'echo ran'])).output).toBe('ran\n');

      const second = await attach(client);
      expect(second.output).toContain('shown-0');
      await expectToWork(second, 90);
      second.type('exit 7');
      expect(await second.exited()).toBe(7);
    });

    test('an upgrade from old to new keeps the shell, whether it is made or refused', async ({ world }) => {
      const { far, attach, expectToWork } = await scene(world, transport, old);
      const terms = [await attach(old), await attach(NEW)];
      terms[1].type('seq -f row-%g- 100');
      await terms[1].expect('row-100-');
      const [before, able] = [await far.status(), await canHandOver(far)];

      const { status, stderr } = await far.run([`${NEW}/muxd.js`, 'upgrade']);
      const { pid, ...after } = await far.status();
      expect({ status, stderr, replaced: pid !== before.pid, version: after.version }).toEqual(
        able
          ? { status: 0, stderr: '', replaced: true, version }
          : {
              status: 1,
              stderr: expect.stringMatching(/^muxd: .*too old.*; .*\n$/),
              replaced: false,
              version: before.version,
            },
      );
      expect(after.sessions[0]).toMatchObject({
        id: before.sessions[0].id,
        agentSocket: before.sessions[0].agentSocket,
      });
      const { text } = await far.json([`${NEW}/muxa.js`, 'capture', '-s', 'work', '--history']);
      expect(text.match(/row-\d+-/g)).toHaveLength(100);
      for (const [index, term] of terms.entries()) await expectToWork(term, 90 + index);
      terms[0].type('exit 7');
      expect(await Promise.all(terms.map((term) => term.exited()))).toEqual([7, 7]);
    });
  });
});
