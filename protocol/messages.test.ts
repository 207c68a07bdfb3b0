import { expect, test } from 'vitest';
import { MESSAGES, RAW } from './messages';

test('each frame has a type number of its own', () => {
  const types = [...Object.values(MESSAGES).map(({ type }) => type), ...Object.values(RAW)];
  expect(types.filter((type, index) => types.indexOf(type) !== index)).toEqual([]);
});
