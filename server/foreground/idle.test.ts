import { expect, test } from 'vitest';
import { idleStateOf } from './idle';
import { job } from './testing/jobs';

const SHELL = job({ own: true }, 'bash');
const RUNNING_SHELL = job({ own: true }, { words: ['bash'], waitsFor: 'nothing' });
const JOB = job({}, 'make');

const AT_PROMPT = {
  phase: 'prompt',
  foreground: SHELL,
  untouched: false,
  printed: true,
  mayBeUnmarkedPrompt: false,
  cursorRow: () => 'me@box:~$',
  sinceInput: Infinity,
  sinceOutput: 0,
  sinceMark: 0,
};
const QUIET = { sinceInput: 9000, sinceOutput: 9000, sinceMark: 9000 };

test.for([
  ['a fresh prompt needs no settling', {}, 'marks idle'],
  ['a prompt that is not yet drawn', { printed: false }, 'marks unsure'],
  ['a line that was typed just now', { ...QUIET, sinceInput: 5 }, 'marks unsure'],
  ['a line that a slow shell has yet to read', { ...QUIET, foreground: RUNNING_SHELL }, 'marks unsure'],
  ['a builtin that waits', { ...QUIET, phase: 'command' }, 'marks busy'],
  ['a command just after Ctrl-C', { phase: 'run', foreground: JOB, sinceInput: 5 }, 'marks unsure'],
  ['a prompt whose hook was removed', { ...QUIET, phase: 'command', mayBeUnmarkedPrompt: true }, 'marks idle'],
  [
    'such a prompt, just redrawn',
    { ...QUIET, phase: 'command', mayBeUnmarkedPrompt: true, sinceOutput: 5 },
    'marks unsure',
  ],
  [
    'a question in the line editor',
    { ...QUIET, phase: 'command', mayBeUnmarkedPrompt: true, cursorRow: () => 'Name:' },
    'marks busy',
  ],
  ["a run's own line editor", { ...QUIET, phase: 'run', mayBeUnmarkedPrompt: true }, 'marks busy'],
  ['marks without /proc', { foreground: undefined }, 'marks idle'],
  ['a nested shell', { ...QUIET, phase: 'command', foreground: { ...SHELL, own: false } }, 'pgid idle'],
  ['a job of a plain shell', { ...QUIET, phase: undefined, foreground: JOB }, 'pgid busy'],
  ["a plain shell's start-up file", { ...QUIET, phase: undefined, foreground: JOB, untouched: true }, 'pgid unsure'],
  ['a program that prints', { phase: undefined, foreground: { ...JOB, own: true } }, 'settle unsure'],
  ['a silent program without /proc', { ...QUIET, phase: undefined, foreground: undefined }, 'settle idle'],
])('%s', ([, change, expected]) => {
  const { mechanism, state, settled } = idleStateOf({ ...AT_PROMPT, ...change });
  expect(`${mechanism} ${settled ? state : 'unsure'}`).toBe(expected);
});
