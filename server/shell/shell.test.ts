import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { SavedShell, Shell } from './shell';

const folder = mkdtempSync(join(tmpdir(), 'shell-'));
afterAll(() => rmSync(folder, { recursive: true }));

const BASH = { file: '/usr/bin/bash', args: [], env: {}, login: true };

function atPrompt() {
  const shell = new Shell();
  shell.prepare(BASH, folder);
  const mark = (text) => shell.onMark(`${shell.marks.secret};${text}`, 0);
  mark('prompt');
  return { shell, mark, type: (text) => shell.onInput(toBytes(text)) };
}

test.for([
  ['/usr/bin/vim', [], {}],
  ['/bin/sh', [], {}],
  ['/usr/bin/bash', ['script.sh'], {}],
  ['/usr/bin/bash', ['-lc', 'true'], {}],
  ['/usr/bin/bash', [], { POSIXLY_CORRECT: '1' }],
  ['/usr/bin/zsh', ['-c', 'true'], {}],
  ['/usr/bin/fish', ['script.fish'], {}],
])('%s %j with %j is left as it is', ([file, args, env]) => {
  const shell = new Shell();
  expect(shell.prepare({ file, args, env, login: false }, folder)).toEqual({ args, env });
  expect(shell.marks).toBeUndefined();
});

test('where the script cannot be written, a login shell starts without it', () => {
  expect(new Shell().prepare(BASH, join(folder, 'gone'))).toEqual({ args: ['-l'], env: {} });
  expect(new Shell().prepare(BASH, folder).args).toContain('--posix');
});

test('the script is removed once the shell has it', () => {
  const { shell, mark } = atPrompt();
  shell.onMark('guess;loaded', 0);
  expect(existsSync(shell.marks.folder)).toBe(true);
  mark('loaded');
  expect(existsSync(shell.marks.folder)).toBe(false);
});

test('a saved shell goes on with the same secret and line', () => {
  const { shell, type } = atPrompt();
  type('half');
  const next = new Shell(v.parse(SavedShell, JSON.parse(JSON.stringify(shell.save()))));
  next.onMark(`${shell.marks.secret};start`, 0);
  expect([next.prompt.dirty, next.prompt.state.phase]).toEqual([true, 'command']);
});

test("a line is dirty until its prompt comes, and a terminal's reports leave it clean", () => {
  const { shell, mark, type } = atPrompt();
  type('\x1b[I\x1b[?62;4c\x1b[3;1R\x1b]11;rgb:0/0/0\x07');
  expect([shell.prompt.dirty, shell.prompt.untouched]).toEqual([false, true]);
  type('true\recho "open\r');
  mark('prompt;0');
  expect(shell.prompt.dirty).toBe(true);
  type('\x03');
  expect(shell.prompt.dirty).toBe(false);
});

test('a shell that has never announced a command is taken to run each line', () => {
  const { shell, mark, type } = atPrompt();
  type('read x\r');
  expect(shell.prompt.state.phase).toBe('command');
  mark('start');
  mark('prompt;0');
  type('echo "open\r');
  expect(shell.prompt.state.phase).toBe('prompt');
});
