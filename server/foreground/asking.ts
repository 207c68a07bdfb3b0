// Decides whether the job that has the terminal has stopped to ask something, for programs that report no status.

import { type IdleState, PROMPT_SIGN } from './idle';
import { isEditor, isForeignShell } from './programs';
import { type Foreground, shellOf } from './snapshot';

export interface Waiter {
  foreground: Foreground | undefined;
  shell: IdleState;
  bracketedPaste: boolean;
  alternateScreen: boolean;
  /** The text of the cursor's row. It is a function because reading it runs the emulator. */
  cursorRow(): string;
}

/**
 * What the job is doing.
 *
 *     prompt     a shell waits for its next command
 *     editing    an editor, a pager or a full-screen program waits for a keystroke
 *     reading    another program waits for input, and can do nothing else until it comes
 *     busy       anything else, which may change without any output
 */
export type JobState = 'prompt' | 'editing' | 'reading' | 'busy';

export function jobStateOf({ foreground, shell, bracketedPaste, alternateScreen, cursorRow }: Waiter): JobState {
  if (!foreground || shell.state === 'starting') return 'busy';
  // Without marks, a shell's own `read` looks like its prompt to the system.
  if (shell.mechanism !== 'settle' && shell.state === 'idle')
    return shell.mechanism === 'marks' || PROMPT_SIGN.test(cursorRow()) ? 'prompt' : 'editing';
  const { members, hasSecondTerminal } = foreground;
  const readers = members.filter(({ waitsFor }) => waitsFor === 'terminal');
  if (readers.some(({ words }) => isForeignShell(words))) return 'prompt';
  // The `read -e` of a shell turns on bracketed paste, as editors do.
  if (alternateScreen || (bracketedPaste && !shellOf(foreground))) return 'editing';
  if (readers.some(isEditor)) return 'editing';
  if (readers.length === 0 || hasSecondTerminal || members.some(({ waitsFor }) => waitsFor === 'nothing'))
    return 'busy';
  // A server that takes keystrokes watches the terminal while it works. It leaves no question open on the cursor's row.
  return readers.some(({ polls }) => !polls) || cursorRow() !== '' ? 'reading' : 'busy';
}
