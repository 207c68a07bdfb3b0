// Decides how `muxa tell` may deliver a message so that no shell runs any part of it, now or when the job has ended.

import { toBytes } from '../../protocol/bytes';
import type { IdleState } from './idle';
import { isKnownToReadText, isKnownToTakeCommands } from './programs';
import { type Foreground, isWaitingForInput, shellOf } from './snapshot';

/** Without a line editor, the terminal truncates a longer line, which would drop the closing quote. */
export const QUOTED_BYTES_MAX = process.platform === 'linux' ? 4000 : 1000;

/** Look-alikes for what can break quoting. Even inside single quotes, csh expands `!` and fish reads a backslash. */
const LOOK_ALIKES: Record<string, string> = { "'": 'ʼ', '"': 'ʺ', '\\': '⧵', '!': 'ǃ' };

export interface Recipient {
  foreground: Foreground | undefined;
  /** Whether a shell that has the terminal is at its prompt. */
  shell: IdleState;
  bracketedPaste: boolean;
  alternateScreen: boolean;
  /** Something has been typed since the last Enter. */
  halfTyped: boolean;
  /** A status report has come since the shell's last prompt. */
  reportsStatus: boolean;
}

/**
 * `bare` and `quoted` are typed, and `shown` is only displayed. `undecided` may become one of the others in a moment,
 * as when a job has yet to begin reading.
 */
export type Delivery = 'bare' | 'quoted' | 'shown' | 'undecided';

/** To any shell this is one word, and so the name of a command that does not exist. */
export function asQuotedWord(line: string): string {
  return `'${line.replace(/['"\\!]/g, (character) => LOOK_ALIKES[character] ?? '')}'`;
}

/**
 * Whether a shell would find no command in the line but its first word, the start of the sender's label. The arrow
 * between the sender and the recipient is in every line. A quote left open would undo the quotes of a later message.
 */
function isInert(line: string): boolean {
  return !/[;&|$`<>()\\'"]|![^ ]/.test(line.replace(' -> ', ' '));
}

/**
 * A program that reports its status is a coding agent or the like. But any program can print a report, and so can a
 * file or a far host. So the job must have no shell and no relay that could get the line, and the line must be inert.
 */
function takesBareReport(line: string, { members, hasSecondTerminal }: Foreground): boolean {
  const active = members.filter(({ waitsFor, stdin }) => waitsFor !== 'child' || !stdin);
  const harmless = !hasSecondTerminal && !active.some(isKnownToTakeCommands);
  return harmless && active.some(({ stdin, stdout }) => stdin && stdout) && isInert(line);
}

export function deliveryOf(line: string, recipient: Recipient): Delivery {
  const { foreground, shell, bracketedPaste, alternateScreen, halfTyped } = recipient;
  if (!foreground) return 'shown';
  const { own, members, source } = foreground;
  const isShell = shellOf(foreground) !== undefined;
  if (isShell && (!shell.settled || shell.state === 'idle')) return shell.settled ? 'shown' : 'undecided';

  const reading = bracketedPaste || members.some(({ waitsFor }) => waitsFor === 'terminal');
  const [first, ...rest] = members.filter(({ parent }) => !members.some(({ pid }) => pid === parent));
  const readsText = first?.stdin && first.stdout && rest.length === 0 && isKnownToReadText(first.words);
  const takesText = (readsText || (recipient.reportsStatus && takesBareReport(line, foreground))) && (reading || own);
  // A half-typed line may begin with `!`, which makes a coding agent give the whole line to a shell.
  if (takesText && !halfTyped) return 'bare';

  // Enter would run a half-typed command. And to a full-screen program that takes no paste, each letter is a command.
  const tooLong = toBytes(asQuotedWord(line)).length > QUOTED_BYTES_MAX;
  if ((halfTyped && !takesText) || (!bracketedPaste && (alternateScreen || tooLong))) return 'shown';
  // What a shell's job leaves unread goes to the shell, where nobody would read it.
  const mayRead = reading || (own && !isShell) || (source === 'ps' && isWaitingForInput(foreground));
  return mayRead ? 'quoted' : 'undecided';
}
