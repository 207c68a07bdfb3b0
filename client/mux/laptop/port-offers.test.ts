import { expect, test } from 'vitest';
import { BURST_MAX, PortOffers, SETTLE_MS, UNACCEPTED_MAX, WINDOW_MS } from './port-offers';

const ports = (count, from = 1) => Array.from({ length: count }, (_, n) => ({ session: 'a', port: from + n }));

/** How many offers are due, and how large a burst. */
function due(offers, now, isKnown = () => false) {
  const taken = offers.takeDue(now, isKnown);
  return [taken.offers.length, taken.burst.length];
}

test('a port is offered once it has settled, and only once', () => {
  const offers = new PortOffers();
  offers.update(ports(3), 0);
  offers.update(ports(2), 1);
  expect([offers.nextDue(), due(offers, SETTLE_MS - 1)]).toEqual([SETTLE_MS, [0, 0]]);
  expect(due(offers, SETTLE_MS, ({ port }) => port === 2)).toEqual([1, 0]);
  offers.update(ports(2), WINDOW_MS);
  expect([offers.nextDue(), due(offers, 2 * WINDOW_MS)]).toEqual([Infinity, [0, 0]]);
});

test('many ports at once are one notice a minute, and do not use up the offers', () => {
  const offers = new PortOffers();
  const later = (list, step) => {
    offers.update(list, step * SETTLE_MS);
    return due(offers, (step + 1) * SETTLE_MS);
  };
  expect(later(ports(BURST_MAX + 1), 0)).toEqual([0, BURST_MAX + 1]);
  expect(later(ports(50, 100), 1)).toEqual([0, 0]);
  expect(later(ports(BURST_MAX, 200), 2)).toEqual([BURST_MAX, 0]);
});

test('ports that come one by one get a few offers a minute, and an accepted one does not count', () => {
  const offers = new PortOffers();
  const counts = Array.from({ length: 10 }, (_, n) => {
    offers.update(ports(1, n + 1), n * SETTLE_MS);
    return due(offers, (n + 1) * SETTLE_MS)[0];
  });
  expect([counts.filter(Boolean).length, offers.nextDue()]).toEqual([UNACCEPTED_MAX, SETTLE_MS + WINDOW_MS]);
  offers.accepted('a:1');
  expect(due(offers, 11 * SETTLE_MS)).toEqual([1, 0]);
});
