// Says which programs a person is using in a session, however they were started: by git, sudo, a script or a pipeline.

import { namesOf } from './programs';
import { type Foreground, isInteractiveShell, type JobProcess, shellOf } from './snapshot';

/** The processes that may get a keystroke, the outermost first. */
function usersOf(foreground: Foreground): JobProcess[] {
  // What is behind a shell that has the terminal is its stopped and background jobs.
  const behind = shellOf(foreground) ? [] : foreground.behind();
  return [...foreground.members, ...behind].filter(({ headless }) => !headless);
}

/** Their names, the innermost first. */
export function programsOf(foreground: Foreground): string[] {
  return [...new Set(usersOf(foreground).reverse().flatMap(namesOf))];
}

/** The pids of the interactive shells that have the terminal or have started its job, the innermost first. */
export function shellsOf(foreground: Foreground): number[] {
  // An editor or a coding agent may keep a shell on a terminal of its own, which is not the one that the person is in.
  const users = foreground.members.some(isWrapper) ? usersOf(foreground) : foreground.members;
  const lineage = foreground.lineage(users.at(-1)?.pid ?? 0);
  return lineage
    .filter(({ words, stdin, subshell }) => stdin && !subshell && isInteractiveShell(words))
    .map(({ pid }) => pid);
}

/** Each runs a shell on a second terminal, and shows nothing else. */
const WRAPPERS = 'script sudo su doas asciinema poetry pipenv pixi'.split(' ');

function isWrapper(process: JobProcess): boolean {
  return namesOf(process).some((name) => WRAPPERS.includes(name));
}
