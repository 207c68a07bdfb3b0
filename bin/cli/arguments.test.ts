import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXIT_USAGE } from '../../protocol/failure';
import { seeded } from '../../protocol/testing/seeded';
import { asksFor, findCommand, parseInvocation } from './arguments';

const sock = { value: 'VALUE' };
const flags = {
  sock,
  agent: { short: 'A' },
  session: { short: 's', value: 'NAME' },
  local: { short: 'L', value: 'SPEC', multiple: true },
};
const program = {
  name: 'tool',
  commands: [
    { name: '', flags, operands: [0, 1], takesCommand: true },
    { name: 'ls', flags: { sock } },
    { name: 'send', usage: 'TEXT', flags: {}, operands: [1, 1] },
  ],
};

function parse(words) {
  const { command, args } = findCommand(program, words);
  return { name: command.name, ...parseInvocation(program, command, args) };
}

test('flags are read bundled, joined, repeated and after the operand', () => {
  expect(parse(['-Aswork', '-L', '1', 'box', '--sock=a', '-L2'])).toEqual({
    name: '',
    flags: { agent: true, session: 'work', sock: 'a', local: ['1', '2'] },
    operands: ['box'],
  });
  expect(parse([]).flags).toEqual({ agent: false, local: [] });
});

test("a command may follow flags, and a flag's value or a word after -- is never one", () => {
  expect(parse(['--sock', 'a', 'ls'])).toMatchObject({ name: 'ls', flags: { sock: 'a' } });
  expect(parse(['-s', 'ls'])).toMatchObject({ name: '', flags: { session: 'ls' } });
  expect(parse(['--', 'ls', '-A', '--', 'x'])).toMatchObject({ name: '', command: ['ls', '-A', '--', 'x'] });
});

test('-- lets an operand begin with a dash', () => {
  expect(parse(['send', '--', '--help']).operands).toEqual(['--help']);
  expect(asksFor('help', program.commands[2], ['--', '--help'])).toBe(false);
  expect(asksFor('help', program.commands[2], ['x', '-h'])).toBe(true);
});

test.each([
  ['--bogus', '--bogus is not a flag of `tool`; see `tool --help`'],
  ['--constructor', '--constructor is not a flag'],
  ['ls -A', '-A is not a flag of `tool ls`'],
  ['-s', '-s needs its NAME'],
  ['-s -- top', '-s needs its NAME'],
  ['--agent=yes', '--agent takes no value'],
  ['box top', '"top" is one word too many (a command goes after --)'],
  ['send', 'write `tool send TEXT`'],
  ['box --', 'no command follows --'],
])('%s is wrong usage', (line, message) => {
  expect(() => parse(line.split(' '))).toThrow(message);
});

test('no command line gives any error but wrong usage', () => {
  const word = fc.constantFrom('ls', 'send', '-s', '-AL', '--', '-', '', '--sock', '--__proto__', '--=', '-é');
  const property = fc.property(fc.array(fc.oneof(word, fc.string())), (words) => {
    try {
      parse(words);
    } catch (error) {
      expect(error.status).toBe(EXIT_USAGE);
    }
  });
  fc.assert(property, seeded(2000));
});

test('text that begins with a dash is an operand or a mistake, and never a call for help', () => {
  for (const text of ['- the tests pass', '--> here', '-1']) expect(parse(['send', text]).operands).toEqual([text]);
  expect(parse(['-s', '- x', '--', '-1']).flags.session).toBe('- x');
  for (const text of ['- the tests pass', '-the tests pass']) {
    expect(asksFor('help', program.commands[2], [text])).toBe(false);
  }
  expect(() => parse(['send', '-the tests pass'])).toThrow('-t is not a flag');
});
