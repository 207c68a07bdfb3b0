// Puts marks around a command that `run` types, in such a way that the user's traps see only the command's own failure.
import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { KEEP_RUN_STATUS } from '../shell/bash-hooks';
import type { ShellMarks } from '../shell/shell';

/** A line after such a command could become a part of it: a here-document, or an unfinished pipeline or list. */
function isOpenEnded(command: string): boolean {
  return command.includes('<<') || /[|&\\]$/.test(command.replace(/(^|\s)#.*/g, '').trimEnd());
}

/** In bash, `eval` fails when its command does, and an ERR trap would run for both. */
export function withStatusKept(command: string, marks: ShellMarks | undefined): string {
  const needed = marks?.dialect === 'bash' && marks.err && command.trim() && !isOpenEnded(command);
  return needed ? `${command}\n${KEEP_RUN_STATUS}` : command;
}

/** `line` evaluates `command`. The marks' functions return the last status, and `&&` hides that from an ERR trap. */
export function markedLine(line: string, command: string, marks: ShellMarks | undefined): string {
  const lastArgument = marks?.dialect === 'bash' && /\$\{?_\b/.test(command) ? ' "$_"' : '';
  if (!marks?.err) return `${MARK_IN}${lastArgument}; ${line}; ${MARK_OUT}`;
  return `${MARK_IN}${lastArgument} && :${lastArgument}; ${line}; ${MARK_OUT} && :`;
}
