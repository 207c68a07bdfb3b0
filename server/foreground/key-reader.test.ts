import { expect, test } from 'vitest';
import { keyReaderOf } from './key-reader';
import { job } from './testing/jobs';

const GIT = { words: ['git', 'commit'], waitsFor: 'child' };
const HELPER = { words: ['gopls'], waitsFor: 'unknown', stdin: false, stdout: false };

test.for([
  ['an editor', job({}, 'vim notes'), 'editor'],
  ['an editor that git is waiting for', job({}, GIT, '/usr/bin/vim.basic MSG'), 'editor'],
  ['an editor with a language server', job({}, 'nvim', HELPER), 'editor'],
  ["Python's own prompt", job({}, 'python3 -i'), 'editor'],
  ['a coding agent that Node runs', job({}, 'node /usr/lib/claude.js'), 'editor'],
  ['a shell whose prompt has a helper on a pty', job({ hasSecondTerminal: true }, '-zsh'), 'editor'],
  ['an editor with a terminal window', job({ hasSecondTerminal: true }, 'vim'), 'none'],
  ['ssh', job({}, 'ssh box'), 'none'],
  ['a program that mux has never heard of', job({}, 'portal'), 'none'],
  ['a script that Python runs', job({}, 'python3 relay.py'), 'none'],
  ['an unknown program beside a known one', job({}, 'less', { words: ['portal'], waitsFor: 'unknown' }), 'none'],
  ['a job in which nothing reads', job({}, GIT), 'none'],
])('the reader under %s', ([, foreground, reader]) => {
  expect(keyReaderOf(foreground, { editing: true })).toBe(reader);
});

test.for([
  ['cat', 'terminal', 'plain'],
  ['cat', 'unknown', 'none'],
  ['portal', 'terminal', 'none'],
])('with no modes set, %s waiting for %s', ([name, waitsFor, reader]) => {
  expect(keyReaderOf(job({}, { words: [name], waitsFor }), { editing: false })).toBe(reader);
});
