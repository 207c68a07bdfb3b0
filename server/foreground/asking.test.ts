import { expect, test } from 'vitest';
import { jobStateOf } from './asking';
import { job } from './testing/jobs';

const BUSY = { mechanism: 'marks', state: 'busy' };
const polling = { words: ['node', 'app.js'], polls: true };

test.for([
  ['a script in `read`', { foreground: job({}, 'sh ask.sh') }, 'reading'],
  ["a shell's own `read -e`", { foreground: job({ own: true }, 'bash'), bracketedPaste: true }, 'reading'],
  ['a question of a program that polls', { foreground: job({}, polling), cursorRow: () => 'Name?' }, 'reading'],
  ['a server that takes keystrokes', { foreground: job({}, polling) }, 'busy'],
  ['a timer', { foreground: job({}, { words: ['sleep'], waitsFor: 'other' }) }, 'busy'],
  ['a relay to a second terminal', { foreground: job({ hasSecondTerminal: true }, 'script') }, 'busy'],
  ['a full-screen program', { foreground: job({}, 'game'), alternateScreen: true }, 'editing'],
  ['a line editor', { foreground: job({}, 'repl'), bracketedPaste: true }, 'editing'],
  ['ed', { foreground: job({}, 'ed') }, 'editing'],
  ['tcsh', { foreground: job({}, 'tcsh') }, 'prompt'],
  [
    'a shell without marks',
    { foreground: job({}, 'sh'), shell: { mechanism: 'pgid', state: 'idle' }, cursorRow: () => '$' },
    'prompt',
  ],
])('%s', ([, waiter, state]) => {
  expect(jobStateOf({ shell: BUSY, cursorRow: () => '', ...waiter })).toBe(state);
});
