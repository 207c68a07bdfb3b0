import { expect, test, vi } from 'vitest';
import { Failure } from './failure';
import { MESSAGE_MAX, REQUESTS_MAX } from './limits';
import { Caller } from './link/caller';
import { Responder } from './link/responder';
import { FORWARD, HISTORY, KILL, STOP } from './requests';
import { linkPair } from './testing/pipes';
import { untilAborted } from './wait';

const AT = { at: { path: '/a' } };

function ends() {
  const { a, b } = linkPair({ flowing: true });
  const faults = [];
  const missing = (method) => new Failure('unsupported', `no ${method}`);
  const responder = new Responder(b, missing, (error) => faults.push(error));
  const signals = [];
  responder.serve(FORWARD, async (_, { signal, emit }) => {
    emit({ port: signals.push(signal) });
    await untilAborted(signal);
    return {};
  });
  return { caller: new Caller(a), responder, faults, signals, link: a };
}

test('each reply finds its request, in any order', async () => {
  const { caller, responder } = ends();
  const answers = [];
  responder.serve(KILL, ({ session }) => new Promise((done) => answers.push(() => done({ id: session, status: 0 }))));
  const calls = ['first', 'second'].map((session) => caller.call(KILL, { session }));
  await vi.waitUntil(() => answers.length === 2);
  for (const answer of answers.reverse()) answer();
  expect((await Promise.all(calls)).map(({ id }) => id)).toEqual(['first', 'second']);
});

test('a missing method, wrong parameters, a failure and a fault each cost only their request', async () => {
  const { caller, responder, faults } = ends();
  responder.serve(KILL, ({ session }) => {
    if (session === 'fine') return { id: session, status: null };
    throw session === 'gone' ? new Failure('no_such_session', 'gone', undefined, 1) : new TypeError('oops');
  });
  await expect(caller.call(STOP, {})).rejects.toMatchObject({ code: 'unsupported', message: 'no stop' });
  await expect(caller.call(KILL, { session: 7 })).rejects.toMatchObject({ code: 'malformed' });
  await expect(caller.call(KILL, { session: 'gone' })).rejects.toMatchObject({ code: 'no_such_session', status: 1 });
  await expect(caller.call(KILL, { session: 'bug' })).rejects.toThrow('oops');
  expect(await caller.call(KILL, { session: 'fine' })).toEqual({ id: 'fine', status: null });
  expect(faults).toEqual([new TypeError('oops')]);
});

test('events come before the end, and a cancel reaches the handler', async () => {
  const { caller, signals } = ends();
  const controller = new AbortController();
  const onEvent = ({ port }) => controller.abort(`enough at ${port}`);
  await expect(caller.call(FORWARD, AT, { signal: controller.signal, onEvent })).rejects.toBe('enough at 1');
  await untilAborted(signals[0]);
});

test('a lost link ends requests at both ends, and later ones at once', async () => {
  const { caller, signals, link } = ends();
  const call = caller.call(FORWARD, AT, { onEvent: () => link.destroy(new Failure('lost', 'cut')) });
  await expect(call).rejects.toMatchObject({ code: 'lost' });
  await expect(caller.call(STOP, {})).rejects.toMatchObject({ code: 'lost' });
  await untilAborted(signals[0]);
});

test('requests past the limit are refused', async () => {
  const { caller, signals } = ends();
  for (let count = 0; count < REQUESTS_MAX; count++) void caller.call(FORWARD, AT);
  await expect(caller.call(FORWARD, AT)).rejects.toMatchObject({ code: 'busy' });
  expect(signals).toHaveLength(REQUESTS_MAX);
});

test('a request or a reply that is too large for a message costs only that request', async () => {
  const { caller, responder } = ends();
  const history = (line) => ({ size: { cols: 1, rows: 1 }, lines: [line], wrapped: [], cursor: { x: 0, y: 0 } });
  const long = 'x'.repeat(MESSAGE_MAX + 100_000);
  responder.serve(HISTORY, ({ session }) => history(session === 'long' ? long : 'x'));
  for (const session of ['long', long]) {
    await expect(caller.call(HISTORY, { session })).rejects.toMatchObject({ code: 'too_large' });
  }
  expect(await caller.call(HISTORY, { session: 'short' })).toEqual(history('x'));
});
