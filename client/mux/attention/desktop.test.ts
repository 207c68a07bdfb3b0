import { expect, test } from 'vitest';
import { desktopNotification } from './desktop';

const TERM = 'xterm-256color';

test.for([
  ['an unknown terminal', undefined, { TERM }, '\x1b]9;box#a\x07'],
  ['kitty, started from GNOME Terminal', 'kitty(0.35)', { TERM, VTE_VERSION: '7600' }, '\x1b]9;box#a\x07'],
  ['foot, started from Konsole', undefined, { TERM: 'foot', KONSOLE_VERSION: '1' }, '\x1b]9;box#a\x07'],
  ['Konsole, through ssh', 'Konsole 24.08', { TERM }, '\x1b]777;notify;mux;box#a\x07'],
  ['rxvt', undefined, { TERM: 'rxvt-unicode' }, '\x1b]777;notify;mux;box#a\x07'],
  ['VTE', undefined, { TERM, VTE_VERSION: '7000' }, '\x1b]777;notify;mux;box#a\x07\x07'],
  ['VS Code', undefined, { TERM, TERM_PROGRAM: 'vscode' }, '\x1b]99;;box#a\x1b\\\x07'],
  ['tmux', 'tmux 3.3a', { TERM }, '\x1bPtmux;\x1b\x1b]9;box#a\x07\x1b\\\x07'],
  ["Apple's Terminal", undefined, { TERM, TERM_PROGRAM: 'Apple_Terminal' }, '\x07'],
  ['a console', undefined, { TERM: 'linux' }, '\x07'],
])('%s gets what it shows', ([, name, env, sequence]) => {
  expect(desktopNotification('box#a', name, env)).toBe(sequence);
});

test.for([
  ['127.0.0.1#a rang', 'mux: 127.0.0.1#a rang'],
  ['5box#a rang', 'mux: 5box#a rang'],
  ['4;1;50', 'mux: 4,1,50'],
  ['a rang; b rang', 'a rang, b rang'],
])('%s is not read as a command, or cut short', ([text, sent]) => {
  expect(desktopNotification(text, 'ghostty 1.2', { TERM })).toBe(`\x1b]9;${sent}\x07`);
});
