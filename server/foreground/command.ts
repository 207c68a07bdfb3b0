// Says which program a job runs, for listings, and which command would start that job again, for a restore.

import { basename } from 'node:path';
import { dialectOf } from '../shell/startup';
import { programName, scriptOf } from './programs';
import type { Foreground, JobProcess } from './snapshot';

/** The words of each command of a pipeline. */
export type Pipeline = string[][];

/** Whether this is a shell that was given a command line, as in `sh -c 'make test'`. */
function runsCommandLine([program = '', ...args]: string[]): boolean {
  return dialectOf(program) !== undefined && args.some((arg) => /^-\w*c\w*$/.test(arg));
}

/**
 * The name to list a job by. `command` is what the session was started with. Where that is a shell's command line, as in
 * a roster, the name is that of the program which the shell is running. A script goes by its own name, unless
 * its interpreter is no shell and was named in the command, as in `python3 app.py`.
 */
export function listedProgram({ own, members }: Foreground, first: JobProcess, command: string[]): string {
  let job = first;
  while (own && runsCommandLine(job.words)) {
    const child = members.find(({ parent, words }) => parent === job.pid && words[0]);
    if (!child) break;
    job = child;
  }
  const name = programName(job.words[0] ?? '');
  const script = scriptOf(job.words);
  if (script === undefined) return name;
  // A script that was found on the PATH has a full path, and seldom an extension.
  const isCommand = own
    ? !command.flatMap((word) => word.split(/[\s;&|()]+/)).some((word) => basename(word) === name)
    : /^\/(.*\/)?[^./]+$/.test(script);
  return isCommand || dialectOf(name) ? programName(basename(script)) : name;
}

/** Undefined for a job of the session's own program, and for a shell's loop or function, which has no words of its own. */
export function pipelineOf({ own, members }: Foreground): Pipeline | undefined {
  const commands = members.filter(({ parent }) => !members.some(({ pid }) => pid === parent));
  if (own || commands.length === 0 || commands.some(({ subshell, words }) => subshell || !words[0])) return undefined;
  // A program such as npm replaces its arguments with one title.
  const wordsOf = ({ words }: JobProcess) =>
    words.length === 1 && !words[0]?.includes('/') ? (words[0] ?? '').trim().split(/ +/) : words;
  return commands.map(wordsOf);
}
