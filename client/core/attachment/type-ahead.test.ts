import { expect, test } from 'vitest';
import { INPUT_GAP_MS, INPUT_QUEUE_MAX } from '../../../protocol/limits';
import { TypeAhead } from './type-ahead';

test('keys are delivered whole or not at all, and not long after they were typed', () => {
  const keys = new TypeAhead(0);
  keys.add(Uint8Array.of(1));
  expect(keys.take(INPUT_GAP_MS)).toEqual([Uint8Array.of(1)]);
  expect(keys.take(INPUT_GAP_MS + 1)).toBeUndefined();
  keys.add(new Uint8Array(INPUT_QUEUE_MAX));
  expect(keys.take(0)).toBeUndefined();
});
