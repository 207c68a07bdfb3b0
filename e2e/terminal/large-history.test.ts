// Sessions with very much history, or very long lines: nothing is lost, and nobody waits for all of it.
import { expect } from 'vitest';
import { CAPTURE, TAIL } from '../../protocol/script';
import { LINK_SNAPSHOTS_MAX } from '../../server/session/output/snapshot-transfer';
import { failure, muxa } from '../muxa/muxa';
import { PATIENCE_MS, PREFIX, PROMPT, RawClient, until, wayBy } from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { startPrinter } from '../rig/terminal/printer';
import { STREAM, TestClient } from '../rig/wire/test-client';

const keepMost = (machine) => machine.writeSettings('history: 100000\n');

/** Numbered lines that do not compress. */
const noise = (count) => `head -c ${count * 54} /dev/urandom | base64 -w 72 | nl -ba -w1`;

test('narrowing after a line of 2 MB keeps that line, and all before it', async ({ world }) => {
  keepMost(world);
  const client = await TestClient.withDaemon(world);
  const { id, print } = await startPrinter(world, client);
  const { attachment } = await client.attach(id, { ...STREAM, cols: 200, rows: 50 });
  await print(`first\r\n${'a'.repeat(2_000_000)}\r\nlast`);
  attachment.setView({ ...STREAM, cols: 12 });
  await until(async () => (await client.session(id)).cols === 12);
  const text = (await client.call(CAPTURE, { session: id, history: true })).lines.join('');
  expect([text.replace(/a{100,}/, '…'), text.length]).toEqual(['first…last', 2_000_009]);
});

test('of the sizes in a drag, the program is spared most, and gets the last', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const { id, print } = await startPrinter(world, client);
  const { attachment } = await client.attach(id, { ...STREAM, cols: 300, rows: 50 });
  await print('{"key":"value"},'.repeat(125_000));
  const widths = [];
  const onEvent = ({ event }) => event?.type === 'resize' && widths.push(event.cols);
  await new Promise((attached) => {
    client.call(TAIL, { session: id }, { onEvent: (event) => attached(onEvent(event)) }).catch(() => {});
  });
  for (const at of range(100)) attachment.setView({ ...STREAM, cols: 299 - at, rows: 50 });
  await until(() => widths.at(-1) === 200);
  expect(widths.length).toBeLessThan(50);
});

test('the attachments of one link take turns at their snapshots, and each gets its own', async ({ world }) => {
  const term = await world.attach();
  await term.ok(`${noise(5000)} >noise; cat noise`);
  const client = await RawClient.connect(world);
  const underWay = new Map();
  let [most, done] = [0, 0];
  client.link.handle({
    snapshot(id, { length }) {
      most = Math.max(most, underWay.set(id, length).size);
    },
    snapshot_data(id, { length }) {
      underWay.set(id, underWay.get(id) - length);
      if (underWay.get(id) === 0 && underWay.delete(id)) done++;
    },
  });
  const view = { ...STREAM, serial: 1 };
  client.link.batch(() => {
    for (const at of range(300))
      client.link.send('attach', at + 1, { create: 'never', token: `${at}`, view, readOnly: true });
  });
  await until(() => done === 300);
  expect(most).toBeLessThanOrEqual(LINK_SNAPSHOTS_MAX);
});

test('on a slow link the screen shows and takes keys before the history has come, and that follows', async ({
  world,
}) => {
  const way = await wayBy(world, 'ws', { bytesPerSecond: 250_000 });
  keepMost(way.far);
  await muxa(way.far, 'new');
  await muxa(way.far, 'run', '-s', '0', noise(20_000));
  const term = await way.attach([], { screen: true });
  term.type('echo typed-$((6*7))');
  await term.screen.waitFor('typed-42');
  expect(way.relay.carried).toBeLessThan((20_000 * 54) / 2);

  const numbers = () => term.screen.scrollback().flatMap((row) => /^(\d+)\s/.exec(row)?.[1] ?? []);
  await until(() => numbers().length > 19_000);
  await term.screen.waitFor(`typed-42\n${PROMPT}`);
  expect(numbers()).toEqual(range(numbers().length).map((at) => `${at + 1}`));
});

test('with more history than a message holds, copy mode reaches its start, and capture its end', async ({ world }) => {
  keepMost(world);
  await muxa(world, 'new', '--size', '360x30');
  await muxa(world, 'send', '-s', '0', '--enter', `seq -f 'row %g ${'x'.repeat(340)}' 99000; echo over-$?`);
  await muxa(world, 'wait', '-s', '0', '--for', 'over-0');
  expect(await failure(world, ['capture', '-s', '0', '--history'])).toMatchObject({
    code: 'too_large',
    message: expect.stringContaining('--lines'),
  });
  const { text } = await muxa(world, 'capture', '-s', '0', '--lines', '1000');
  expect(text.match(/^row \d+/gm)).toEqual(range(998).map((at) => `row ${98_003 + at}`));

  const term = world.term(['mux'], { cols: 360, rows: 30 });
  await term.expect('over-0');
  term.send(`${PREFIX}[?row 1 \r`);
  term.send('yy');
  const [, copied] = await term.expect(/\x1b\]52;c;(.*?)\x07/, 2 * PATIENCE_MS);
  expect(atob(copied)).toBe(`row 1 ${'x'.repeat(340)}\n`);
});
