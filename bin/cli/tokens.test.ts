import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { tokenizeArguments } from './tokens';

const flags = { agent: { short: 'A' }, session: { short: 's', value: 'NAME' }, sock: { value: 'VALUE' } };
const options = {
  agent: { short: 'A', type: 'boolean' },
  session: { short: 's', type: 'string' },
  sock: { type: 'string' },
};

test("a command line is cut as Node's own parser cuts it", () => {
  const ending = fc.string({ unit: fc.constantFrom('A', 's', 'x', '=', ' ', '1'), maxLength: 3 });
  const start = fc.constantFrom('', '-A', '-s', '-x', '--agent', '--session', '--sock', '--constructor', '---x');
  const word = fc.oneof(
    { arbitrary: fc.tuple(start, ending).map((parts) => parts.join('')), weight: 5 },
    fc.constantFrom('-', '--', '---'),
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 6 }), (args) => {
      const { tokens } = parseArgs({ args, options, strict: false, allowPositionals: true, tokens: true });
      expect(tokenizeArguments(args, flags)).toEqual(tokens.map(({ inlineValue: _, ...token }) => token));
    }),
    seeded(3000),
  );
});

test('a dash that no letter follows begins text', () => {
  const words = ['- done', '-1', '--> next', '-é'];
  expect(tokenizeArguments(words, flags)).toEqual(words.map((value, index) => ({ kind: 'positional', index, value })));
});
