import { expect, test } from 'vitest';
import { Keymap } from './keymap';

const actionFor = (surface, key) => new Keymap(surface, 1).keys.get(key);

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
  ['terminal', 'd|s|u|;|c|, &|n p|1-9|% "|arrows hjkl|H J K L|{ }|z !|w|[|]|a x|PgUp PgDn|A|F|?|Ctrl-A'],
  ['page', 'w d|Tab|s|u|c|n p|1-9|[ /|a|,|x|?|Ctrl-A'],
])('the help of the %s lists its own keys', ([surface, keys]) => {
  expect(new Keymap(surface, 1).helpRows().map(([shown]) => shown)).toEqual(keys.split('|'));
});

test('the help and messages name the keys that are really bound', () => {
  const keys = new Map([
    ['|', 'split-right'],
    ['%', undefined],
    ['d', undefined],
  ]);
  const keymap = new Keymap('terminal', 0x1c, { keys, bareKeys: new Map([['M-d', 'detach']]) });
  expect(keymap.helpRows()).toEqual(
    expect.arrayContaining([
      ['|', 'split-right'],
      ['"', 'split-down'],
      ['M-d', 'detach (no prefix)'],
    ]),
  );
  expect(keymap.helpRows().flat()).not.toContain('detach');
  expect([keymap.describe('split-right'), keymap.describe('detach')]).toEqual(['Ctrl-\\ |', 'M-d']);
});
