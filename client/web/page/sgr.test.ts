import { expect, test } from 'vitest';
import { runsOf } from './sgr';

test.each([
  ['1;31', { fontWeight: 'bold', color: 'var(--ansi-1)' }],
  ['97;104', { color: 'var(--ansi-15)', backgroundColor: 'var(--ansi-12)' }],
  ['38;5;196;48;5;244', { color: 'rgb(255 0 0)', backgroundColor: 'rgb(128 128 128)' }],
  ['38;2;1;2;3;3', { color: 'rgb(1 2 3)', fontStyle: 'italic' }],
  ['48:2::1:2:3;4:3', { backgroundColor: 'rgb(1 2 3)', textDecoration: 'underline' }],
  ['7;32', { color: 'var(--screen)', backgroundColor: 'var(--ansi-2)' }],
  ['58;2;1;7;9', {}],
  ['1;2;4;31;41;22;4:0;39;49', {}],
])('SGR %s', (parameters, style) => {
  expect(runsOf(`\x1b[${parameters}m<b>\x1b[m.`)).toEqual([
    { text: '<b>', style },
    { text: '.', style: {} },
  ]);
});
