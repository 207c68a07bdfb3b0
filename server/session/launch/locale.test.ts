import { expect, test } from 'vitest';
import { localeRepairs } from './locale';

test('a locale that is missing becomes a UTF-8 one that is there, and one that is there stays', () => {
  const env = { LANG: 'de_DE.UTF-8', LC_TIME: 'en_GB.UTF-8', LC_TERMINAL: 'iTerm2', LC_ALL: '' };
  expect(localeRepairs(env, ['C', 'C.utf8', 'en_GB.utf8'])).toEqual({ LANG: 'C.UTF-8' });
  expect(localeRepairs(env, ['C', 'en_GB.utf8'])).toEqual({ LANG: 'en_GB.utf8' });
});

test('nothing is changed on a system that cannot list its locales', () => {
  expect(localeRepairs({ LANG: 'de_DE.UTF-8' }, [])).toEqual({});
});
