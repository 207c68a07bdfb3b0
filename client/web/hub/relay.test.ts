// The relay between a real client's attachments and a daemon that the test plays.
import { afterEach, expect, test, vi } from 'vitest';
import { toBytes } from '../../../protocol/bytes';
import { ChannelTable } from '../../../protocol/channels/table';
import { Failure } from '../../../protocol/failure';
import { encodeInputHead } from '../../../protocol/input';
import { MESSAGES, RAW } from '../../../protocol/messages';
import { encodeOutputHead } from '../../../protocol/output';
import { LOCAL } from '../../../protocol/target';
import { linkPair } from '../../../protocol/testing/pipes';
import { DaemonRelay } from './relay';

afterEach(() => vi.useRealTimers());

const SIZE = { cols: 80, rows: 24 };
const STREAM = { kind: 'stream', ...SIZE };
const SESSION = {
  id: 'id',
  name: '0',
  pid: 1,
  command: [],
  tags: {},
  title: '',
  ...SIZE,
  createdAt: 0,
  usedAt: 0,
  agentSocket: '',
  clients: 1,
  attached: [],
  signer: null,
  cwd: '/',
  foreground: 'sh',
  lastExitCode: null,
  attention: null,
  workspace: 'w',
  window: 1,
  split: null,
};
const LOST = new Failure('lost', 'cut');

/** Every frame that arrives on a link, as [name, id, body]. */
function record(link) {
  const frames = [];
  const names = [...Object.keys(MESSAGES), ...Object.keys(RAW)].filter(
    (name) => !/^(p[io]ng|part|moved|bye)$/.test(name),
  );
  link.handle(Object.fromEntries(names.map((name) => [name, (id, body) => frames.push([name, id, body])])));
  return frames;
}

function setUp({ agent = undefined } = {}) {
  const far = linkPair();
  const near = linkPair();
  const relay = new DaemonRelay({ target: LOCAL, agent });
  relay.connect({ link: far.a, channels: new ChannelTable(far.a, 'client'), daemon: { version: '1' } });
  relay.serve(near.b);
  const toDaemon = record(far.b);
  const toPage = record(near.a);
  const settle = () => [near, far, near].map((pair) => pair.settle());
  const attach = (id, fields = {}) => {
    near.a.send('attach', id, {
      token: `t${id}`,
      id: 'id',
      create: 'never',
      view: { ...STREAM, serial: 1 },
      ...fields,
    });
    settle();
    far.b.send('attached', toDaemon.findLast(([name]) => name === 'attach')[1], { session: SESSION, input: 0 });
    settle();
  };
  const print = (id, length) => far.b.sendRaw('output', id, encodeOutputHead({ offset: 0 }), new Uint8Array(length));
  const named = (frames, pattern) => frames.filter(([name]) => pattern.test(name));
  return { far, near, relay, page: near.a, daemon: far.b, toDaemon, toPage, settle, attach, print, named };
}

const screen = (serial, changed) => ({
  serial,
  changed,
  cursor: { x: 0, y: 0, visible: true },
});

test('a page attaches to a session that exists, and can start none, offer no agent and open no port', () => {
  const { page, toDaemon, settle, attach } = setUp();
  attach(7, { create: 'always', name: 'new', launch: { command: ['sh'] }, probing: true });
  for (const name of ['agent_offer', 'channel_data']) page.sendRaw(name, 7);
  page.send('channel_open', 1, { service: 'local-forward', params: { to: { path: '/x' } } });
  page.send('request', 1, { method: 'stop' });
  settle();
  expect(toDaemon).toEqual([
    ['attach', 1, expect.objectContaining({ token: 't7', id: 'id', create: 'never', probing: false })],
  ]);
  expect(Object.keys(toDaemon[0][2])).not.toContain('launch');
});

test.for([
  ['input with a gap', (page) => page.sendRaw('input', 7, encodeInputHead({ offset: 9 }), toBytes('x'))],
  ['an acknowledgement of output that never came', (page) => page.send('output_ack', 7, { bytes: 1 })],
  ['a view of no size', (page) => page.send('view', 7, { ...STREAM, cols: 0, serial: 2 })],
  [
    'a second attach under one id',
    (page) => page.send('attach', 7, { token: 't', id: 'id', view: { ...STREAM, serial: 1 } }),
  ],
])("%s ends the page's link, and never reaches the daemon", ([, send]) => {
  const { page, daemon, toDaemon, settle, attach } = setUp();
  attach(7);
  page.sendRaw('input', 7, encodeInputHead({ offset: 0 }), toBytes('ok'));
  settle();
  expect(page.closed).toBe(false);
  send(page);
  settle();
  expect([page.closed, daemon.closed]).toEqual([true, false]);
  expect(toDaemon.map(([name]) => name)).toEqual(['attach', 'input', 'detach']);
});

test("the hub's agent is offered to the one session that is open, and never to a tile", () => {
  const { page, toDaemon, settle, attach, named } = setUp({ agent: '/agent' });
  attach(1, { readOnly: true, view: { ...STREAM, kind: 'tile', serial: 1 } });
  attach(2);
  attach(3);
  page.send('view', 3, { ...STREAM, kind: 'none', serial: 2 });
  settle();
  const offers = named(toDaemon, /^agent/).map(([name, id]) => `${name} ${id}`);
  expect(offers).toEqual(['agent_withdraw 2', 'agent_withdraw 3']);
  expect(named(toDaemon, /^attach/).flatMap(([, id, { offers }]) => (offers ? id : []))).toEqual([2, 3]);
});

test.for([
  ['is lost', LOST, [1]],
  ['is closed', new Failure('closed', 'gone'), []],
])('when a page %s, the daemon is told whether it may be back', ([, failure, payload]) => {
  const { near, toDaemon, settle, attach } = setUp();
  attach(7);
  near.b.destroy(failure);
  settle();
  expect(toDaemon.at(-1)).toEqual(['detach', 1, Uint8Array.from(payload)]);
});

test('output that waits is dropped for a new view and acknowledged, and screens that wait are merged', () => {
  const { far, daemon, toDaemon, toPage, settle, attach, print, named } = setUp();
  attach(7);
  for (let count = 0; count < 10; count++) print(1, 50_000);
  daemon.send(
    'screen',
    1,
    screen(2, [
      [0, 'old'],
      [1, 'kept'],
    ]),
  );
  daemon.send('screen', 1, screen(2, [[0, 'new']]));
  far.settle();
  settle();
  expect(named(toPage, /^output/)).toHaveLength(1);
  expect(named(toPage, /^relay_backlog/).map(([, , { behind }]) => behind)).toEqual([true, false]);
  expect(named(toPage, /^screen/).map(([, , { changed }]) => changed)).toEqual([
    [
      [0, 'new'],
      [1, 'kept'],
    ],
  ]);
  expect(toDaemon.at(-1)).toEqual(['output_ack', 1, { bytes: 450_000 }]);
});

test('output that waits is kept for a first screen of the same view', () => {
  const { daemon, toPage, settle, attach, print, named } = setUp();
  attach(7);
  for (let count = 0; count < 10; count++) print(1, 50_000);
  daemon.send('screen', 1, screen(1, [[0, 'cropped']]));
  settle();
  expect(named(toPage, /^output/)).toHaveLength(10);
});

test('a slow page gets the last output and the exit status of a daemon that has gone, and hears of the silence', async () => {
  const { far, near, relay, page, daemon, toPage, attach, print, named } = setUp();
  attach(7);
  for (let count = 0; count < 3; count++) print(1, 50_000);
  daemon.send('exit', 1, { status: 3 });
  far.settle();
  relay.disconnect(Date.now() - 4000);
  await vi.waitUntil(() => near.settle() ?? page.closed);
  expect(named(toPage, /^(output|exit)/).map(([name]) => name)).toEqual(['output', 'output', 'output', 'exit']);
  expect(named(toPage, /^relay_lost/)[0][2].silentMs).toBeGreaterThanOrEqual(4000);
});
