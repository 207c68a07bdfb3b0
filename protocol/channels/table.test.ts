// Two channel tables on a link in memory.
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { concat, toBytes, toText } from '../bytes';
import { Failure } from '../failure';
import { LINK_WINDOW_START } from '../limits';
import { RAW } from '../messages';
import { linkPair } from '../testing/pipes';
import { seeded } from '../testing/seeded';
import { ChannelTable } from './table';

const WINDOW = 64;
const BULK = {
  name: 'test',
  params: v.object({ n: v.number() }),
  lane: 'bulk',
  frameMax: 16,
  window: WINDOW,
  openMax: 2,
};
const OPENING = { service: 'test', params: { n: 1 } };

/** Records what happens at one end of a channel. It consumes nothing by itself. */
function record(channel) {
  const end = { channel, chunks: [], events: [], text: () => toText(concat(end.chunks)) };
  channel.handle({
    data: (bytes) => end.chunks.push(bytes),
    eof: () => end.events.push('eof'),
    closed: (reason) => end.events.push(reason === undefined ? 'closed' : `closed: ${reason}`),
  });
  return end;
}

function setUp(service = BULK) {
  const pair = linkPair();
  const [client, daemon] = [new ChannelTable(pair.a, 'client'), new ChannelTable(pair.b, 'daemon')];
  const accepted = [];
  for (const table of [client, daemon]) table.serve(service, (channel) => accepted.push(record(channel)));
  const failures = [];
  pair.b.onClose((failure) => failures.push(failure));
  /** Returns the opener's end, and the other end if the channel was accepted. */
  const open = (table = client, opened = service, params = { n: 1 }) => {
    const near = record(table.open(opened, params));
    pair.settle();
    return [near, accepted.pop()];
  };
  return { ...pair, client, daemon, accepted, failures, open };
}

describe.each(['bulk', 'immediate'])('in the %s lane', (lane) => {
  const service = { ...BULK, lane };

  test.for([
    ['end', ['eof']],
    ['close', ['closed']],
  ])('data and the %s wait for a handler that comes late', ([ending, events]) => {
    const { client, daemon, settle } = setUp(service);
    const unhandled = [];
    daemon.serve(service, (channel) => unhandled.push(channel));
    const near = client.open(service, { n: 1 });
    for (const text of ['one ', 'two']) near.write(toBytes(text));
    near[ending]();
    settle();
    const far = record(unhandled[0]);
    expect([far.text(), far.events]).toEqual(['one two', events]);
  });

  test('the client opens odd ids and the daemon even ones, and data follows without waiting for a reply', () => {
    const { client, daemon, aPipe, bPipe, accepted } = setUp({ ...service, openMax: 3 });
    for (const table of [client, client, daemon]) table.open(service, { n: 1 }).write(toBytes('hi'));
    const ids = (pipe) => pipe.frames().flatMap(({ type, id }) => (type === RAW.channel_data ? id : []));
    expect([ids(aPipe), ids(bPipe)]).toEqual([[1, 3], [2]]);
    aPipe.deliver();
    expect(accepted.map((end) => end.text())).toEqual(['hi', 'hi']);
  });

  test.for(['opener', 'acceptor'])('the %s may half-close first, and still receives', (who) => {
    const { open, settle } = setUp(service);
    const [first, second] = who === 'opener' ? open() : open().reverse();
    first.channel.write(toBytes('question'));
    first.channel.end();
    first.channel.write(toBytes('too late'));
    settle();
    expect([second.text(), second.events, first.events]).toEqual(['question', ['eof'], []]);
    second.channel.write(toBytes('answer'));
    second.channel.end();
    second.channel.close();
    settle();
    expect([first.text(), first.events, second.events]).toEqual(['answer', ['eof', 'closed'], ['eof', 'closed']]);
  });

  test.for([
    ['end', 'eof'],
    ['close', 'closed'],
  ])('data past the window waits for credit, and so does the %s behind it', ([method, event]) => {
    const { open, settle } = setUp(service);
    const [near, far] = open();
    expect([near.channel.write(new Uint8Array(WINDOW)), near.channel.write(Uint8Array.of(1))]).toEqual([true, false]);
    near.channel[method]();
    settle();
    expect([far.chunks.map(({ length }) => length), far.events]).toEqual([[16, 16, 16, 16], []]);
    far.channel.consume(16);
    settle();
    expect([far.text().length, far.events]).toEqual([WINDOW + 1, [event]]);
  });

  test('a close with a reason drops what waits, and the reason loses its control characters', () => {
    const { open, settle } = setUp(service);
    const [near, far] = open();
    near.channel.write(new Uint8Array(WINDOW + 1));
    near.channel.close('\x1bgone');
    settle();
    expect([far.text().length, far.events, near.channel.queued]).toEqual([WINDOW, ['closed: gone'], 0]);
  });

  test('two ends that close at once, each with more than a window to send, both finish', () => {
    const { open, settle } = setUp(service);
    const ends = open();
    for (const { channel } of ends) {
      channel.write(new Uint8Array(3 * WINDOW));
      channel.close();
    }
    settle();
    expect(ends.map(({ events }) => events)).toEqual([['closed'], ['closed']]);
  });

  test('bytes arrive whole and in order, however writes, deliveries and credit interleave', () => {
    const action = fc.constantFrom('write', 'deliver', 'consume');
    const steps = fc.array(fc.tuple(action, fc.nat(3), fc.nat(200)), { maxLength: 60, size: 'max' });
    const property = fc.property(steps, (taken) => {
      const { open, daemon, aPipe, bPipe, settle } = setUp(service);
      const ends = [...open(), ...open(daemon)].map((end) => ({ ...end, written: [], consumed: 0 }));
      const consume = (end, most) => {
        const bytes = Math.min(most, concat(end.chunks).length - end.consumed);
        end.consumed += bytes;
        end.channel.consume(bytes);
      };
      for (const [what, index, size] of taken) {
        const end = ends[index];
        if (what === 'deliver') [aPipe, bPipe][index % 2].deliver(size);
        if (what === 'consume') consume(end, size);
        if (what !== 'write') continue;
        const bytes = Uint8Array.from({ length: size }, (_, at) => (end.written.length + at + index) % 251);
        end.written.push(...bytes);
        end.channel.write(bytes);
      }
      for (const { channel } of ends) channel.end();
      for (let round = 0; round < 300 && ends.some(({ events }) => events.length === 0); round++) {
        for (const end of ends) consume(end, Infinity);
        settle();
      }
      for (const [index, { chunks, events }] of ends.entries()) {
        expect([[...concat(chunks)], events]).toEqual([ends[index ^ 1].written, ['eof']]);
      }
    });
    fc.assert(property, seeded(100));
  });
});

test.for([
  ['immediate', true],
  ['bulk', false],
])("when the link's window is full, a write in the %s lane is sent: %s", ([lane, sent]) => {
  const { a, open, settle } = setUp({ ...BULK, lane });
  const [near, far] = open();
  a.sendRaw('bell', 0, new Uint8Array(LINK_WINDOW_START));
  expect(near.channel.write(toBytes('hi'))).toBe(sent);
  settle();
  expect(far.text()).toBe('hi');
});

test.for([
  ['more data than', (link) => link.sendRaw('channel_data', 1, Uint8Array.of(1))],
  ['credit for data that was never sent', (link) => link.send('channel_credit', 1, { bytes: 1 })],
  ['data after the end', (link) => [link.sendRaw('channel_eof', 3), link.sendRaw('channel_data', 3, toBytes('x'))]],
  ['the wrong id 1', (link) => link.send('channel_open', 1, OPENING)],
  ['the wrong id 2', (link) => link.send('channel_open', 2, OPENING)],
])('a peer that sends %s is malformed', ([words, misbehave]) => {
  const { a, open, settle, failures } = setUp();
  const [[near]] = [open(), open()];
  near.channel.write(new Uint8Array(WINDOW));
  settle();
  expect(failures).toEqual([]);
  misbehave(a);
  settle();
  expect(failures).toMatchObject([{ code: 'malformed', message: expect.stringContaining(words) }]);
});

test('an oversized frame closes only its channel, and later frames for that id are skipped', () => {
  const { a, open, settle } = setUp();
  const [[bad], [, good]] = [open(), open()];
  a.sendRaw('channel_data', 1, new Uint8Array(17));
  a.sendRaw('channel_data', 1, new Uint8Array(1));
  a.send('channel_credit', 1, { bytes: 1 });
  a.sendRaw('channel_data', 3, new Uint8Array(16));
  settle();
  expect([bad.events, good.events, good.text().length]).toEqual([['closed: a frame had more than 16 bytes'], [], 16]);
});

test("each end enforces a service's limit, until one of its channels closes", () => {
  const { client, daemon, open, settle } = setUp();
  const full = ['closed: the link already carries 2 connections'];
  const [[first], [second]] = [open(), open()];
  expect([first.events, second.events]).toEqual([[], []]);
  expect(record(client.open(BULK, { n: 1 })).events).toEqual(full);
  expect(open(client, { ...BULK, openMax: 3 })[0].events).toEqual(full);

  const other = { ...BULK, name: 'other' };
  daemon.serve(other, record);
  expect(open(client, other)[0].events).toEqual([]);
  first.channel.close();
  settle();
  expect(open()[0].events).toEqual([]);
});

test('an unknown service, wrong parameters and a throwing acceptor are refused, and use up no room', () => {
  const { client, daemon, open } = setUp();
  const fussy = { ...BULK, name: 'fussy' };
  daemon.serve(fussy, () => {
    throw new Error('not now');
  });
  for (let round = 0; round < 3; round++) {
    expect(open(client, { ...BULK, name: 'gpg' })[0].events).toEqual(['closed: this link has no service "gpg"']);
    expect(open(client, BULK, { n: 'one' })[0].events).toEqual([expect.stringContaining('with a wrong n')]);
    expect(open(client, fussy)[0].events).toEqual(['closed: not now']);
  }
  expect(open()[0].events).toEqual([]);
});

test('the end of the link closes its channels, and any that is opened later', () => {
  const { a, open } = setUp();
  const [near] = open();
  a.destroy(new Failure('lost', 'cut'));
  expect([near.events, open()[0].events]).toEqual([['closed: cut'], ['closed: the link has ended']]);
});
