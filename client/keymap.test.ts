import { expect, test } from 'vitest';
import { Keymap } from './keymap';

const actionFor = (surface, key) => new Keymap(surface, 'C-a').keys.get(key)?.action;

test.for([
  ['c', 'create', 'create'],
  ['d', 'detach', 'leave'],
  ['x', 'kill', 'kill'],
  ['a', 'add-tile', 'select-all'],
  ['Tab', undefined, 'list'],
  ['A', 'toggle-agent', undefined],
])('%s is %s in the terminal and %s in the page', ([key, terminal, page]) => {
  expect([actionFor('terminal', key), actionFor('page', key)]).toEqual([terminal, page]);
});

test.for([
  [
    'terminal',
    'd|s|u|;|c|, x &|n p|1-9|( )|$ X|. @|% "|arrows hjkl|o Space|H J K L|{ }|z !|S|w|[ ]|a|PgUp PgDn|A|F|Enter Escape|v U|C-c|?|Ctrl-A',
  ],
  ['page', 'w d|Tab|s|u|c|n p|1-9|[ /|a|,|x|Enter Escape|v U|?|Ctrl-A'],
])('the help of the %s lists its own keys', ([surface, keys]) => {
  expect(new Keymap(surface, 'C-a').helpRows().map(([shown]) => shown)).toEqual(keys.split('|'));
});

test('the help and messages name the keys that are really bound', () => {
  const keys = new Map([
    ['|', { action: 'split-right' }],
    ['g', { action: 'popup', command: 'lazygit' }],
    ['%', undefined],
    ['d', undefined],
  ]);
  const keymap = new Keymap('terminal', 'C-\\', { keys, bareKeys: new Map([['M-d', { action: 'detach' }]]) });
  expect(keymap.helpRows()).toEqual(
    expect.arrayContaining([
      ['|', 'split-right'],
      ['"', 'split-down'],
      ['g', 'popup: lazygit'],
      ['M-d', 'detach (no prefix)'],
    ]),
  );
  expect(keymap.helpRows().flat()).not.toContain('detach');
  expect([keymap.describe('split-right'), keymap.describe('detach')]).toEqual(['Ctrl-\\ |', 'M-d']);
});
