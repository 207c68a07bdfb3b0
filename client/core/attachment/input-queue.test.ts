import fc from 'fast-check';
import { expect, test } from 'vitest';
import { concat, toBytes, toText } from '../../../protocol/bytes';
import { decodeInput, encodeInputHead, newInput } from '../../../protocol/input';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { seeded } from '../../../protocol/testing/seeded';
import { InputQueue } from './input-queue';

function takeAll(queue) {
  const pieces = [];
  for (let piece = queue.take(); piece; piece = queue.take()) pieces.push(piece);
  return pieces;
}

test('input arrives once and in order, whatever is lost or repeated', () => {
  const step = fc.constantFrom('type', 'type', 'paste', 'send', 'arrive', 'arrive', 'confirm', 'drop', 'stale drop');
  const property = fc.property(fc.array(step, { size: 'medium' }), (steps) => {
    const queue = new InputQueue();
    let [typed, arrived, wire, acks] = ['', '', [], []];
    const type = (text) => {
      typed += text;
      queue.push(toBytes(text), true);
    };
    const redial = (offset) => {
      [wire, acks] = [[], []];
      queue.resume(offset);
    };
    const actions = {
      type: () => type(`<${typed.length}>`),
      paste: () => type(`${typed.length},`.repeat(6000)),
      send: () => wire.push(...takeAll(queue).map((piece) => concat([encodeInputHead(piece), piece.bytes]))),
      arrive: () => {
        if (wire.length > 0) arrived += toText(newInput(decodeInput(wire.shift()), arrived.length, arrived.length));
        acks.push(arrived.length);
      },
      confirm: () => queue.confirm(acks.shift() ?? 0),
      drop: () => redial(arrived.length),
      'stale drop': () => redial(queue.confirmed),
    };
    for (const name of steps) actions[name]();
    for (let round = 0; queue.size > 0 && round < 10_000; round++) {
      for (const name of ['send', 'arrive', 'confirm']) actions[name]();
    }
    expect(arrived === typed).toBe(true);
  });
  fc.assert(property, seeded(300));
});

test('a paste waits for the window, and a false confirmation opens no more than was sent', () => {
  const queue = new InputQueue();
  queue.push(new Uint8Array(3 * INPUT_WINDOW), true);
  expect(concat(takeAll(queue).map(({ bytes }) => bytes)).length).toBe(INPUT_WINDOW);
  queue.confirm(10 * INPUT_WINDOW);
  expect(queue.size).toBe(2 * INPUT_WINDOW);
  expect(queue.take().offset).toBe(INPUT_WINDOW);
});

test('a drop counts only what was typed, and leaves no gap in the offsets', () => {
  const queue = new InputQueue();
  queue.push(toBytes('ls'), true);
  takeAll(queue);
  queue.push(toBytes('\x1b[I'), false);
  queue.push(toBytes('rm x\r'), true);
  queue.resume(2);
  expect(queue.drop()).toBe(5);
  queue.push(toBytes('y'), false);
  expect(takeAll(queue)).toMatchObject([{ offset: 2, bytes: toBytes('y'), typed: false }]);
});

test('a gap, and a frame without flags, are malformed', () => {
  const input = { offset: 5, bytes: toBytes('abc'), typed: false };
  expect(toText(newInput(input, 6, 0))).toBe('bc');
  expect(() => newInput(input, 4, 0)).toThrow('offset 5 where 4 was due');
  expect(() => decodeInput(encodeInputHead(input).subarray(0, 8))).toThrow('too short');
});

test('wherever input is dropped, no paste, sequence or character stays open, and no pasted text is typed', () => {
  const [START, END] = ['\x1b[200~', '\x1b[201~'];
  const lengths = fc.array(fc.nat(9000), { minLength: 1, maxLength: 3 });
  const property = fc.property(lengths, fc.nat(), fc.nat(), (pastes, typedBefore, arrived) => {
    const pushes = pastes.flatMap((length) => ['\x1b[A'.repeat(length), START, '語'.repeat(length), END]);
    const queue = new InputQueue();
    for (const text of pushes.splice(0, typedBefore % (pushes.length + 1))) queue.push(toBytes(text), true);
    const sent = takeAll(queue);
    const received = sent.slice(0, arrived % (sent.length + 1)).map(({ bytes }) => bytes);
    queue.resume(concat(received).length);
    queue.drop();
    for (const text of pushes) queue.push(toBytes(text), true);
    for (let pieces = takeAll(queue); pieces.length > 0; pieces = takeAll(queue)) {
      received.push(...pieces.map(({ bytes }) => bytes));
      queue.confirm(Infinity);
    }
    expect(toText(concat(received)).replace(/\x1b\[A|\x1b\[200~語*\x1b\[201~/g, '')).toBe('');
  });
  fc.assert(property, seeded(100));
});
