import { expect, test } from 'vitest';
import { toBytes, toText } from '../protocol/bytes';
import { findClipboardWrite } from './clipboard';
import { createModel } from './testing/models';

test.for([
  ['\x1b]52;c;aGk=\x07', 'aGk='],
  ['\x1b]52;;!\x1b\\', '!'],
  ['\x1b]1337;Copy=:aGk=\x07', 'aGk='],
])('a client takes the write %j as the daemon found it', ([sequence, base64]) => {
  const model = createModel();
  expect(model.print(sequence)).toBe('');
  expect(model.seen.clipboard).toEqual([sequence]);
  expect(findClipboardWrite(toBytes(sequence))).toEqual({ sequence: toBytes(sequence), base64 });
});

test.for(['\x1b]52;c;?\x07', '\x1b]1337;Copy=:?\x07', '\x1b]1337;RequestUpload=x\x07', '\x1bP52;c;aGk=\x1b\\', 'text'])(
  'a client finds no write in %j',
  (sequence) => expect(findClipboardWrite(toBytes(sequence))).toBeUndefined(),
);

test('what a daemon puts around a write is left out', () => {
  const { sequence } = findClipboardWrite(toBytes('\x1b[21t\x1b]052;c;aG\nk=\x07rm\r'));
  expect(toText(sequence)).toBe('\x1b]52;c;aGk=\x07');
});
