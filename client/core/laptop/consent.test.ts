import { expect, test } from 'vitest';
import { ARM_MS, ConsentQueue, REQUEST_MS, REQUESTS_MAX } from './consent';

const source = {};
const request = (text: string, more = {}) => ({ source, text, effect: 'does it', ...more });

function show(queue: ConsentQueue, now: number): void {
  queue.advance(now);
  queue.drawn(now);
}

test('a request that is not on the terminal cannot be accepted', () => {
  const queue = new ConsentQueue();
  void queue.ask(request('url'));
  queue.advance(0);
  expect(queue.accept(1000)).toBe(false);
  queue.drawn(1000);
  queue.overdrawn();
  expect(queue.accept(2000)).toBe(false);
  queue.drawn(2000);
  expect(queue.accept(2000 + ARM_MS)).toBe(true);
});

test('a request can be accepted only once it has been in sight for a while, and a later one waits its turn', async () => {
  const queue = new ConsentQueue();
  const first = queue.ask(request('fi\x1brst'));
  expect(queue.accept(ARM_MS)).toBe(false);
  show(queue, 0);
  const second = queue.ask(request('second'));
  show(queue, 100);
  expect(queue.showing).toMatchObject({ text: 'first', behind: 1 });
  expect(queue.accept(ARM_MS - 1)).toBe(false);
  expect(queue.accept(ARM_MS)).toBe(true);
  expect(await first).toBe('accepted');
  show(queue, ARM_MS);
  expect(queue.accept(ARM_MS + 1)).toBe(false);
  queue.dismiss();
  expect(await second).toBe('dismissed');
});

test('a request that takes the place of a withdrawn or a minor one starts its own wait', async () => {
  const queue = new ConsentQueue();
  const withdraw = new AbortController();
  const port = queue.ask(request('port', { minor: true }));
  show(queue, 0);
  const url = queue.ask(request('url', { signal: withdraw.signal }));
  show(queue, 1000);
  expect([queue.showing?.text, queue.accept(1001)]).toEqual(['url', false]);
  withdraw.abort();
  expect([await url, queue.accept(2000)]).toEqual(['withdrawn', false]);
  show(queue, 2000);
  expect([queue.accept(2001), queue.accept(2000 + ARM_MS), await port]).toEqual([false, true, 'accepted']);
});

test('each request gets its full time in sight', async () => {
  const queue = new ConsentQueue();
  const first = queue.ask(request('first'));
  void queue.ask(request('second'));
  show(queue, 0);
  show(queue, REQUEST_MS - 1);
  expect(queue.showing?.text).toBe('first');
  show(queue, REQUEST_MS);
  expect([await first, queue.showing?.text, queue.expiresAt]).toEqual(['expired', 'second', 2 * REQUEST_MS]);
});

test("a host's full queue keeps out neither another host nor another kind of request", async () => {
  const queue = new ConsentQueue();
  for (let n = 0; n < REQUESTS_MAX; n++) void queue.ask(request('port', { minor: true }));
  expect(await queue.ask(request('port', { minor: true }))).toBe('full');
  void queue.ask(request('url'));
  void queue.ask(request('port', { minor: true, source: {} }));
  show(queue, 0);
  expect(queue.showing).toMatchObject({ text: 'url', behind: REQUESTS_MAX + 1 });
});
