import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { asQuotedWord, deliveryOf, QUOTED_BYTES_MAX } from './message';
import { job } from './testing/jobs';

const BUSY = { state: 'busy', settled: true };
const polling = (name) => ({ words: [name], waitsFor: 'unknown' });

test.for([
  ['a prompt', { foreground: job({ own: true }, 'bash'), shell: { state: 'idle', settled: true } }, 'shown'],
  ["a shell's own `read`", { foreground: job({ own: true }, 'bash') }, 'quoted'],
  ['cat', { foreground: job({}, 'cat') }, 'bare'],
  ['a coding agent', { foreground: job({}, polling('claude')), bracketedPaste: true }, 'bare'],
  [
    'a coding agent whose half-typed line may begin with `!`',
    { foreground: job({}, polling('claude')), bracketedPaste: true, halfTyped: true },
    'quoted',
  ],
  ['a coding agent that is not reading', { foreground: job({}, polling('claude')) }, 'undecided'],
  ['`cat | sh`', { foreground: job({}, { words: ['cat'], stdout: false }, { words: ['sh'], stdin: false }) }, 'quoted'],
  ['`tail -f`', { foreground: job({}, polling('tail')) }, 'undecided'],
  ['ssh at a far prompt', { foreground: job({}, polling('ssh')), bracketedPaste: true }, 'quoted'],
  [
    'ssh with a half-typed line',
    { foreground: job({}, polling('ssh')), bracketedPaste: true, halfTyped: true },
    'shown',
  ],
  ['a pager', { foreground: job({}, 'less'), alternateScreen: true }, 'shown'],
  ["the session's own program", { foreground: job({ own: true }, polling('agent')) }, 'quoted'],
  ['a system that cannot say', { foreground: undefined }, 'shown'],
])('a message for %s', ([, recipient, delivery]) => {
  expect(deliveryOf('hello', { shell: BUSY, ...recipient })).toBe(delivery);
});

test.for([
  ['a program of its own', job({ own: true }, 'agent'), '[a -> b] it is done!', 'bare'],
  ['one that a shell waits for', job({}, { words: ['sh'], waitsFor: 'child' }, 'agent'), '[a -> b] hi', 'bare'],
  ['a shell script that reads', job({}, 'sh loop.sh'), '[a -> b] hi', 'quoted'],
  ['ssh', job({}, 'ssh box'), '[a -> b] hi', 'quoted'],
  [
    'a program that feeds a shell',
    job({}, 'agent', { words: ['sh'], waitsFor: 'child', stdin: false }),
    '[a -> b] hi',
    'quoted',
  ],
  ['a relay to a second terminal', job({ hasSecondTerminal: true }, 'agent'), '[a -> b] hi', 'quoted'],
  ...['; x', '$(x)', '`x`', '(x)', '| x', '& x', '> x', '!x', "it's", '"x'].map((text) => [
    `a program, with ${text} in the text`,
    job({}, 'agent'),
    `[a -> b] ${text}`,
    'quoted',
  ]),
])('a message after a status report, for %s', ([, foreground, line, delivery]) => {
  expect(deliveryOf(line, { shell: BUSY, foreground, reportsStatus: true })).toBe(delivery);
});

test('a line that the terminal would cut is shown, since it would lose its closing quote', () => {
  const recipient = { shell: BUSY, foreground: job({}, 'agent') };
  const lines = [QUOTED_BYTES_MAX - 2, QUOTED_BYTES_MAX - 1].map((length) => 'x'.repeat(length));
  expect(lines.map((line) => deliveryOf(line, recipient))).toEqual(['quoted', 'shown']);
});

test.for(['sh', 'bash', 'zsh', 'fish'])('%s reads any quoted line as one word', (shell) => {
  const lines = fc.sample(
    fc.string({ unit: fc.constantFrom(...`'"\\!\`$();|&<>{}*#~ a`), maxLength: 20 }),
    seeded(100),
  );
  const words = lines.map(asQuotedWord);
  const { stdout } = spawnSync(shell, ['-c', `printf '%s\\n' ${words.join(' ')}`], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, LANG: 'C.UTF-8' },
  });
  expect(stdout).toBe(words.map((word) => `${word.slice(1, -1)}\n`).join(''));
});
