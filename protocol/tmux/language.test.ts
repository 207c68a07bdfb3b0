// What the comparison with tmux in e2e/tmux/ cannot show: round trips, and limits.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../testing/seeded';
import { leavesOf } from '../workspace/split-tree';
import { joinChain, splitChain } from './chain';
import { parseFlags } from './flags';
import { expandFormat, FORMAT_DEPTH_MAX } from './format';
import { layoutChecksum, parseLayout } from './layout';
import { BLOCK_DEPTH_MAX, parseCommands, printCommands } from './parse';
import { matchesGlob } from './patterns';

const wordsOf = (text: string) =>
  parseCommands(text, { variable: () => undefined, holds: (format) => format === '#{yes}' }).map(({ words }) => words);

test('any commands survive being printed and parsed, or chained and split', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a1 \n\r\t;\\"\'$~#{}%=é') });
  const command = fc.array(word).map((words) => ['set', ...words]);
  const survives = fc.property(fc.array(command), (commands) => {
    expect(wordsOf(printCommands(commands))).toEqual(commands);
    expect(splitChain(joinChain(commands))).toEqual(commands);
  });
  fc.assert(survives, seeded(300));
});

test('a block is one word, which parses to its commands', () => {
  const [[, , block = ''] = []] = wordsOf('if x {\n  send "a b" # why\n  if y { z }\n}');
  expect(wordsOf(block)).toEqual([
    ['send', 'a b'],
    ['if', 'y', 'z'],
  ]);
});

test('conditions choose lines, and an assignment holds for the lines after it', () => {
  const text = '\ufeffA=1\r\n%if #{no}\r\nA=2\r\n%elif #{yes}\r\nb $A\r\n%else\r\nc\r\n%endif\r\n';
  expect(wordsOf(text)).toEqual([
    ['set-environment', '-g', 'A', '1'],
    ['b', '1'],
  ]);
});

test('with onError, a wrong line is reported by its number and the others are kept', () => {
  const errors: number[] = [];
  const commands = parseCommands('a \\\n b\nc }\nd', { variable: () => '', onError: (_, line) => errors.push(line) });
  expect(errors).toEqual([3]);
  expect(commands.at(-1)).toEqual({ words: ['d'], line: 4 });
});

test('flags may be clustered, glued and repeated', () => {
  const flags = parseFlags({ name: 'x', flags: 'dPe:', operands: [0, 9] }, ['-dPeA', '-e', '-d', '-', '-P']);
  expect([flags.has('P'), flags.all('e'), flags.operands]).toEqual([true, ['A', '-d'], ['-', '-P']]);
});

test('cells that no session fills are closed', () => {
  const body = '8x5,0,0{2x5,0,0,7,2x5,3,0,8,2x5,6,0,9}';
  expect(leavesOf(parseLayout(`${layoutChecksum(body)},${body}`, ['a', 'b']).tree)).toEqual(['a', 'b']);
});

test('nesting and work are bounded', () => {
  const blocks = (depth: number) => `${'%if #{yes}\n'.repeat(depth)}a\n${'%endif\n'.repeat(depth)}`;
  expect(wordsOf(blocks(BLOCK_DEPTH_MAX))).toEqual([['a']]);
  expect(() => wordsOf(blocks(BLOCK_DEPTH_MAX + 1))).toThrow('nested');
  expect(expandFormat('#{E:a}', { lookup: () => 'x#{E:a}' })).toHaveLength(FORMAT_DEPTH_MAX - 1);
  expect(() => expandFormat('#{E:a}', { lookup: () => '#{E:a}#{E:a}' })).toThrow('expansions');
  expect(() => expandFormat('#{a}'.repeat(17), { lookup: () => 'x'.repeat(2 ** 20) })).toThrow('longer');
  expect(matchesGlob(`${'*a'.repeat(40)}b`, 'a'.repeat(200))).toBe(false);
});
