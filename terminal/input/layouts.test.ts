import { expect, test } from 'vitest';
import { latinKey } from './layouts';

test.for([
  ['Russian', 'вслчцнхъжбЧЭ', 'dckxwy[];,X"'],
  ['Ukrainian', 'іїєґ', "s]'\\"],
  ['Greek', 'δψσςΣυ', 'dcswSy'],
  ['Hebrew', 'גבדמפט', 'dcsnpy'],
  ['Arabic', 'يؤسىح٢', 'dcsnp2'],
  ['Persian', 'ی۲ک', 'd2;'],
  ['Korean', 'ㅇㅊㄴ', 'dcs'],
  ['Thai', 'กแหย', 'dcsp'],
  ['Georgian', 'დცს', 'dcs'],
  ['Latin', 'dD é.ößẞ', 'dD é.ößẞ'],
  ['unknown', '日😀', '日😀'],
])('%s keys go by their place', ([, typed, latin]) => {
  expect([...typed].map(latinKey).join('')).toBe(latin);
});

test('modifiers stay, and so do named keys', () => {
  expect(['C-ф', 'C-M-ф', 'M-Ф', 'Enter', ''].map(latinKey)).toEqual(['C-a', 'C-M-a', 'M-A', 'Enter', '']);
});
