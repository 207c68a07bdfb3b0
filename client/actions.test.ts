import { expect, test } from 'vitest';
import { actionFor, helpRows } from './actions';

test.for([
  ['c', 'create', 'create'],
  ['d', 'detach', 'leave'],
  ['x', 'dismiss-tile', 'kill'],
  ['a', 'add-tile', 'select-all'],
  ['Tab', undefined, 'list'],
  ['A', 'toggle-agent', undefined],
])('%s is %s in the terminal and %s in the page', ([key, terminal, page]) => {
  expect([actionFor('terminal', key), actionFor('page', key)]).toEqual([terminal, page]);
});

test.for([
  ['terminal', 'd|s|u|;|c|, &|n p|1-9|w|[|]|a x|arrows|PgUp PgDn|A|F|?|^A'],
  ['page', 'w d|Tab|c|n p|1-9|[ /|a|x|?|^A'],
])('the help of the %s lists its own keys', ([surface, keys]) => {
  expect(helpRows(surface, '^A').map(([shown]) => shown)).toEqual(keys.split('|'));
});
