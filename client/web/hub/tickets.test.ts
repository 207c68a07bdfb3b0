import { afterEach, expect, test, vi } from 'vitest';
import { TICKET_MS } from '../limits';
import { Tickets } from './tickets';

afterEach(() => vi.useRealTimers());

function issue() {
  const [tickets, cancel] = [new Tickets(), new AbortController()];
  let url = '';
  const outcome = tickets
    .issue('GET', cancel.signal, (ticket) => {
      url = ticket;
    })
    .then(
      () => 'used',
      (failure) => failure.code,
    );
  return { outcome, cancel, redeem: (other = {}) => tickets.redeem({ request: { method: 'GET', url, ...other } }) };
}

test('a ticket is good once, and only with its own method and path', async () => {
  const { redeem, outcome } = issue();
  expect([redeem({ method: 'PUT' }), redeem({ url: '/file/' }), redeem(), redeem()]).toEqual([
    false,
    false,
    true,
    false,
  ]);
  expect(await outcome).toBe('used');
});

test.for([
  [TICKET_MS - 1, true, 'used'],
  [TICKET_MS, false, 'timeout'],
])('after %i ms, that a ticket is good is %s', async ([ms, isGood, expected]) => {
  vi.useFakeTimers();
  const { redeem, outcome } = issue();
  await vi.advanceTimersByTimeAsync(ms);
  expect([redeem(), await outcome]).toEqual([isGood, expected]);
});

test('a ticket ends with its transfer', async () => {
  const { redeem, outcome, cancel } = issue();
  cancel.abort();
  await outcome;
  expect(redeem()).toBe(false);
});
