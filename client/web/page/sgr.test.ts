import { colord } from 'colord';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../protocol/testing/seeded';
import { runsOf } from './sgr';

const PALETTE = {
  foreground: '#000000',
  background: '#ffffff',
  ansi: Object.assign(Array(16).fill('#ffffff'), { 1: '#aa0000', 2: '#006600', 8: '#666666', 12: '#0000cc' }),
};

test.each([
  ['1;31', { fontWeight: 'bold', color: '#aa0000' }],
  ['97;104', { color: '#ffffff', backgroundColor: '#0000cc' }],
  ['38;5;196;48;5;16', { color: '#ff0000', backgroundColor: 'rgb(0 0 0)' }],
  ['38;2;1;2;3;3', { color: '#010203', fontStyle: 'italic' }],
  ['48:2::251:252:253;4:3', { color: '#000000', backgroundColor: 'rgb(251 252 253)', textDecoration: 'underline' }],
  ['7;32', { color: '#ffffff', backgroundColor: '#006600' }],
  ['2', { color: '#666666' }],
  ['58;2;1;7;9', {}],
  ['1;2;4;31;41;22;4:0;39;49', {}],
])('SGR %s', (parameters, style) => {
  expect(runsOf(`\x1b[${parameters}m<b>\x1b[m.`, PALETTE)).toEqual([
    { text: '<b>', style },
    { text: '.', style: {} },
  ]);
});

test('text of any colour on any other can be read', () => {
  const colour = fc.tuple(fc.nat(255), fc.nat(255), fc.nat(255)).map((levels) => levels.join(';'));
  const property = fc.property(colour, colour, (text, background) => {
    const [{ style }] = runsOf(`\x1b[38;2;${text};48;2;${background}mx`, PALETTE);
    expect(colord(style.color).contrast(style.backgroundColor)).toBeGreaterThanOrEqual(4.5);
  });
  fc.assert(property, seeded(500));
});
