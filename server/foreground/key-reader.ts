// Decides what would read a keystroke that was typed now, which tells a client whether it may predict the echo.
//
// Behind a program that relays to a second terminal, that terminal's kernel echoes type-ahead even when a password prompt
// is about to read it. Such an echo looks like any other, so only programs that are known not to relay count as readers.

import type { Reader } from '../../protocol/echo';
import { isKnownNotToRelay } from './programs';
import { type Foreground, shellOf } from './snapshot';

/** `editing`: the program has turned on bracketed paste or the alternate screen, as only editors do. */
export function keyReaderOf(foreground: Foreground, { editing }: { editing: boolean }): Exclude<Reader, 'prompt'> {
  const readers = foreground.members.filter(
    ({ waitsFor, stdin, stdout }) =>
      waitsFor === 'terminal' || ((waitsFor === 'unknown' || waitsFor === 'nothing') && (stdin || stdout)),
  );
  if (readers.length === 0 || !readers.every(isKnownNotToRelay)) return 'none';
  // A shell's stopped jobs and its prompt's helpers may have terminals of their own, which get none of its keystrokes.
  if (foreground.hasSecondTerminal && !shellOf(foreground)) return 'none';
  if (editing) return 'editor';
  return readers.some(({ waitsFor }) => waitsFor === 'terminal') ? 'plain' : 'none';
}
