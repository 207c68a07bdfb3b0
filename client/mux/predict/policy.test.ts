import { expect, test } from 'vitest';
import { PredictionPolicy } from './policy';

function follow(mode, field, roundTrips) {
  const policy = new PredictionPolicy(mode);
  return roundTrips.map((ms) => {
    policy.measured(ms);
    return policy[field];
  });
}

test('prediction follows the round trip, and does not flip near its threshold', () => {
  expect(follow('auto', 'predicts', [1, 25, 35, 25, 15])).toEqual([false, false, true, true, false]);
  expect(follow('auto', 'underlines', [140, 160, 140, 100])).toEqual([false, true, true, false]);
});

test('a setting overrides the round trip', () => {
  expect([...follow('always', 'predicts', [1]), ...follow('never', 'predicts', [500])]).toEqual([true, false]);
});
