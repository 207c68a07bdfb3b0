import { expect, test } from 'vitest';
import { toText } from '../../protocol/bytes';
import { TAPE_BYTES, TAPE_SIZES, Tape } from './tape';

const SIZE = { cols: 80, rows: 24 };
const textsOf = (tape) => tape.stretches().map(({ size, bytes }) => `${size.rows}:${toText(bytes).slice(0, 20)}`);

function blankTape() {
  const tape = new Tape();
  tape.restart(SIZE);
  return tape;
}

test('of the alternate screen, only the write that leaves it is kept', () => {
  const tape = blankTape();
  tape.add('enter ', false);
  for (const output of ['draw ', 'leave ']) tape.add(output, true);
  tape.add('prompt', false);
  expect(textsOf(tape)).toEqual(['24:enter leave prompt']);
});

test.for([
  [TAPE_BYTES, '24:first\nxxxxxxxxxxxxxx'],
  [TAPE_BYTES + 1, '24:xxxxxxxxxxxxxxxxxxxx'],
])('%i bytes are kept from the start of a line', ([length, text]) => {
  const tape = blankTape();
  tape.add('first\n', false);
  tape.add('x'.repeat(length - 6), false);
  expect(textsOf(tape)).toEqual([text]);
});

test.for([
  [TAPE_SIZES - 1, '24:a'],
  [TAPE_SIZES, '1:ab'],
])('after %i resizes, the oldest stretch is %s', ([resizes, oldest]) => {
  const tape = blankTape();
  tape.add('a', false);
  for (let rows = 1; rows <= resizes; rows++) {
    tape.resize({ ...SIZE, rows });
    tape.add('b', false);
  }
  expect(textsOf(tape)[0]).toBe(oldest);
});
