import { expect, test } from 'vitest';
import { ATTENTION_TEXT_MAX } from '../../protocol/attention';
import { NotificationReader } from './notifications';

test.for([
  [9, 'built', 'built'],
  [9, '42 tests pass', '42 tests pass'],
  [9, '4;1;50', undefined],
  [9, '', undefined],
  [777, 'notify;make;done; at last', 'make: done; at last'],
  [777, 'preexec', undefined],
  [99, ';ready', 'ready'],
  [99, `e=1;${Buffer.from('prêt').toString('base64')}`, 'prêt'],
  [99, 'e=1;%%', undefined],
  [99, 'i=1:p=?;', undefined],
])('OSC %i with %j reads as %j', ([code, data, text]) => {
  expect(new NotificationReader().read(code, data)).toBe(text);
});

test("kitty's parts are joined, and cut at the limit", () => {
  const reader = new NotificationReader();
  const longest = 'x'.repeat(ATTENTION_TEXT_MAX);
  expect(reader.read(99, 'i=1:d=0;title')).toBeUndefined();
  expect(reader.read(99, `i=1:d=0:p=body;${longest}`)).toBeUndefined();
  expect(reader.read(99, 'i=1:p=body;y')).toBe(`title: ${longest}`);
});
