import { readFileSync } from 'node:fs';
import { Terminal } from '@xterm/headless';
import { expect, test } from 'vitest';
import { checkPatchable, coreOf, PATCHED } from './xterm-internals';

test('a method that xterm.js no longer has is named', () => {
  const core = coreOf(new Terminal());
  expect(() => checkPatchable(core)).not.toThrow();
  core._inputHandler.scrollUp = undefined;
  expect(() => checkPatchable(core)).toThrow('xterm.js has no method scrollUp');
});

test('the manual lists every method that is replaced', () => {
  const manual = readFileSync('docs/dependencies.md', 'utf8');
  expect(Object.values(PATCHED).flatMap((names) => names.filter((name) => !manual.includes(`\`${name}\``)))).toEqual(
    [],
  );
});
