// Links that are cut, frozen or away for long.
import { existsSync, readFileSync, renameSync } from 'node:fs';

import { describe, expect } from 'vitest';
import { DAEMON_SILENCE_MS, INPUT_GAP_MS } from '../../protocol/limits';
import { failureOf, PREFIX, PROMPT, RELAYED, stopNow, TestClock, until, wayBy } from '../rig';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';

const RECONNECTING = /reconnect/i;
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}`);

async function goDown({ relay }, term) {
  relay.down = true;
  relay.cut();
  await term.expect(RECONNECTING);
}

describe.concurrent('waiting', () => {
  test('what was typed in a long gap is dropped, and the user is told', async ({ world }) => {
    const clock = await TestClock.start(world);
    const way = await wayBy(world, 'ws');
    const term = await way.attach([], { screen: true });
    await goDown(way, term);
    term.type('touch blind');
    await clock.during(term.screen.waitFor(/\b3 ?s/));
    await clock.advance(INPUT_GAP_MS);
    // Back-off: far fewer dials than a tight loop would make, and still some.
    expect(way.relay.refused).toBeGreaterThan(3);
    expect(way.relay.refused).toBeLessThan(40);
    way.relay.down = false;
    await term.screen.waitFor(/dropped/);
    await term.ok('touch seen');
    expect(['blind', 'seen'].map((name) => existsSync(`${way.far.home}/${name}`))).toEqual([false, true]);
  });

  test('so is what was typed at a session that was opened during the gap', async ({ world }) => {
    const way = await wayBy(world, 'ws');
    const term = await way.attach([], { screen: true });
    await goDown(way, term);
    term.chord('c');
    term.type('touch blind');
    await term.screen.waitFor(/dropped/);
    way.relay.down = false;
    await term.screen.waitFor(PROMPT);
    await term.ok('touch seen');
    expect(['blind', 'seen'].map((name) => existsSync(`${way.far.home}/${name}`))).toEqual([false, true]);
  });

  test.for(RELAYED)(
    'a silently dead %s link is replaced, with what was typed into it',
    async (transport, { world }) => {
      const clock = await TestClock.start(world);
      const way = await wayBy(world, transport);
      const term = await way.attach();
      way.relay.freeze();
      const printed = term.ok('echo once >>file; cat file');
      await clock.during(way.relay.nextConnection());
      expect(await printed).toBe('once');
      expect([way.relay.accepted, (await way.far.session()).clients]).toEqual([2, 1]);
    },
  );

  test('a QUIC link comes back after an outage', async ({ world }) => {
    const clock = await TestClock.start(world);
    const way = await wayBy(world, 'quic');
    const term = await way.attach();
    way.udpRelay.down = true;
    await clock.during(term.expect(RECONNECTING));
    await way.udpRelay.roam();
    way.udpRelay.down = false;
    await until(async () => (await way.far.session()).clients === 1);
    expect(await term.ok('echo back')).toBe('back');
  });

  test('an idle link is kept', async ({ world }) => {
    const clock = await TestClock.start(world);
    const way = await wayBy(world, 'ws');
    const term = await way.attach();
    await clock.advance(2 * DAEMON_SILENCE_MS);
    expect(await term.ok('echo awake')).toBe('awake');
    expect(way.relay.accepted).toBe(1);
  });

  test('a client that slept while its link died redials by itself', async ({ world }) => {
    const clock = await TestClock.start(world);
    const way = await wayBy(world, 'ws');
    const term = await way.attach();
    term.kill('SIGSTOP');
    way.relay.freeze();
    await clock.jump(5000);
    term.kill('SIGCONT');
    await way.relay.nextConnection();
    expect(await term.ok('echo back')).toBe('back');
  });
});

describe.each(RELAYED)('over %s', (transport) => {
  /** Cuts the link a few times, each time once the one before has carried a step of `progress`. */
  async function cutRepeatedly({ relay }, step) {
    for (let count = 0; count < 4; count++) {
      await step(count);
      relay.cut();
      await relay.nextConnection();
    }
  }

  test('input arrives exactly once across cuts', async ({ world }) => {
    const way = await wayBy(world, transport, { rttMs: 20 });
    const term = await way.attach();
    term.type('cat >typed; echo closed-$?');
    let sent = 0;
    const typist = setInterval(() => term.type(`${++sent}`), 3);
    world.defer(() => clearInterval(typist));
    await cutRepeatedly(way, () => term.expect(new RegExp(`^${sent + 1}\r`, 'm')));
    clearInterval(typist);
    term.send('\x04');
    await term.expect('closed-0');
    expect(readFileSync(`${way.far.home}/typed`, 'utf8').trim().split('\n')).toEqual(numbers(sent));
  });

  test('each line of output reaches the scrollback once across cuts, and no notice stays', async ({ world }) => {
    const way = await wayBy(world, transport, { rttMs: 20 });
    const term = await way.attach([], { screen: true });
    term.type('n=0; until [ -e stop ]; do n=$((n + 1)); echo $n; sleep 0.005; done; echo last-$n-');
    const shown = () => [...term.screen.scrollback(), ...term.screen.lines()];
    await cutRepeatedly(way, () => {
      const before = shown().length;
      return term.screen.waitUntil(() => shown().length > before + 5);
    });
    way.far.write('stop', '');
    const [, last] = await term.screen.waitFor(/last-(\d+)-/);
    await term.screen.waitUntil(() => !RECONNECTING.test(shown().join('\n')));
    expect(shown().filter((line) => /^\d+$/.test(line))).toEqual(numbers(Number(last)));
  });
});

test('the last output of a session that ends during an outage is shown after it', async ({ world }) => {
  const way = await wayBy(world, 'ws');
  const term = await way.attach();
  term.type(`echo ready-$?; until [ -e ${world.path('go')} ]; do sleep 0.05; done; echo last-$?; exit 3`);
  await term.expect('ready-0');
  way.relay.down = true;
  way.relay.cut();
  await term.expect(RECONNECTING);
  world.write(world.path('go'), '');
  await until(async () => (await way.far.status()).sessions.length === 0);
  way.relay.down = false;
  expect(await term.exited()).toBe(3);
  expect(term.output).toContain('last-0');
});

test('the end of the last session reaches a client whose link was silent at that moment', async ({ world }) => {
  const way = await wayBy(world, 'ssh');
  const term = await way.attach();
  term.type(`echo ready-$?; until [ -e ${world.path('go')} ]; do sleep 0.05; done; echo last-$?; exit 3`);
  await term.expect('ready-0');
  way.relay.freeze();
  world.write(world.path('go'), '');
  await until(async () => (await way.far.ok(['muxd', 'log'])).includes('ended with status 3'));
  await way.far.status();
  way.relay.cut();
  expect(await term.exited()).toBe(3);
  expect(term.output).toContain('last-0');
  await until(async () => (await way.far.ok(['muxd', 'log'])).includes('the daemon exits'));
});

test('keys for a new session wait for a slow daemon for as long as the link is up', async ({ world }) => {
  const clock = await TestClock.start(world);
  const term = await world.attach();
  const { pid } = await world.status();
  await stopNow(pid);
  term.send(`${PREFIX}cecho typed-$?\r`);
  await clock.advance(INPUT_GAP_MS + 1000);
  process.kill(pid, 'SIGCONT');
  await term.expect('typed-0');
});

test('the prefix alone gives up, restores the terminal, and leaves the session', async ({ world }) => {
  const way = await wayBy(world, 'ws');
  const term = await way.attach();
  await goDown(way, term);
  term.send(PREFIX);
  expect(await failureOf(term)).toEqual({ status: 255, said: expect.stringMatching(/mux: .*; .*$/) });
  expect(term.settings()).toMatch(/ icanon .* echo /s);
  expect((await way.far.session()).name).toBe('0');
});

test('a redial never creates a session, nor takes one that has the same name', async ({ world }) => {
  const way = await wayBy(world, 'ws');
  const term = await way.attach(['-s', 'work']);
  await goDown(way, term);
  await way.far.ok(['muxa', 'kill', '-s', 'work']);
  await way.far.ok(['muxa', 'new', '-s', 'work']);
  term.type('touch misplaced');
  way.relay.down = false;
  expect(await term.exited()).not.toBe(0);
  expect([(await way.far.session()).clients, existsSync(`${way.far.home}/misplaced`)]).toEqual([0, false]);
});

test('a redial never starts a daemon', async ({ world }) => {
  const way = await wayBy(world, 'ssh');
  const term = await way.attach();
  await goDown(way, term);
  await way.far.ok(['muxd', 'stop']);
  way.relay.down = false;
  expect(await failureOf(term)).toEqual({ status: 255, said: expect.stringMatching(/mux: .*daemon.*box.*; .*$/) });
  expect((await way.far.run(['muxd', 'status'])).status).toBe(1);
});

test("a tile's first login that is denied says so, and is tried again on a keystroke", async ({ world }) => {
  const { far } = await wayBy(world, 'ssh');
  await far.ok(['muxa', 'new', '-s', 'work']);
  const { privateFile } = far.loginKey;
  renameSync(privateFile, `${privateFile}.away`);
  const term = world.term(['mux', 'wall', 'box#work'], { screen: true, cols: 160 });
  await term.screen.waitFor(/could not log in[\s\S]*press a key/);
  renameSync(`${privateFile}.away`, privateFile);
  term.type('');
  await term.screen.waitFor(/box#work.*live/);
});

test('a login that is denied on a redial says so, and is tried again on a keystroke', async ({ world }) => {
  const way = await wayBy(world, 'ssh');
  const term = await way.attach([], { screen: true, cols: 160 });
  const { privateFile } = way.far.loginKey;
  renameSync(privateFile, `${privateFile}.away`);
  way.relay.cut();
  await term.screen.waitFor(/could not log in[\s\S]*press a key/);
  renameSync(`${privateFile}.away`, privateFile);
  expect(await term.ok('echo back')).toBe('back');
});

test('a paste that a long gap has cut is closed, so that later keys are not taken for it', async ({ world }) => {
  const clock = await TestClock.start(world);
  const way = await wayBy(world, 'ws');
  const recorder = new Recorder(world, String.raw`\033[?2004h`);
  const term = world.term(['mux', ...way.args, '--', ...recorder.argv], { env: way.env, screen: true });
  await term.screen.waitFor('recording');
  term.send('\x1b[200~arrived');
  await recorder.through('arrived');
  way.relay.hold();
  way.relay.cut();
  term.send(' and lost\x1b[201~');
  await term.screen.waitFor(/reconnecting/i);
  await clock.advance(INPUT_GAP_MS + 1000);
  way.relay.release();
  await term.screen.waitFor('dropped');
  term.send('key');
  // The daemon closes the paste when the link goes, and opens it again for the client's own closing mark.
  expect((await recorder.through('key')).replace('\x1b[200~\x1b[201~', '')).toBe('\x1b[200~arrived\x1b[201~key');
});
