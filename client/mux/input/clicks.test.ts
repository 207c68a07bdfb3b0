import { expect, test } from 'vitest';
import { ClickCounter, MULTI_CLICK_MS } from './clicks';

function units(...presses) {
  const clicks = new ClickCounter();
  return presses.map(([x, y, at]) => clicks.press({ x, y }, at)).join(' ');
}

test('quick clicks in one place select a word, then a line, and then start over', () => {
  expect(units([5, 1, 0], [6, 1, MULTI_CLICK_MS], [6, 1, 600], [6, 1, 700])).toBe('cell word line cell');
});

test('a click that is late, or elsewhere, is a single one', () => {
  expect(units([5, 1, 0], [5, 1, MULTI_CLICK_MS + 1], [5, 2, 600], [7, 2, 700])).toBe('cell cell cell cell');
});
