// Finds a shell's folder, spelled as the shell has it.
//
// The system knows which folder a process is in, but only by its real path. The shell's own spelling, through symbolic
// links, comes from its prompt mark, from OSC 7, or from the PWD that it has exported. Any of those may be out of date,
// or printed by another machine's shell, so one counts only if it leads to the real path.

import { realpath } from 'node:fs/promises';
import { folderOf, hasProc, procFile } from '../../machine/processes/proc';
import { lsofFolder } from '../../machine/processes/ps';
import { ignoringErrors } from '../../protocol/failure';

/** OSC 7 has `file://HOST/PATH`, percent-encoded. kitty's own scheme has the path as it is. */
export function pathOfUrl(url = ''): string | undefined {
  const [, scheme, path = ''] = /^([\w-]+):\/\/[^/]*(\/.*)$/.exec(url) ?? [];
  return scheme === 'file' ? ignoringErrors(() => decodeURIComponent(path)) : path;
}

function exportedFolder(pid: number): string | undefined {
  return /(?:^|\0)PWD=([^\0]*)/.exec(procFile(pid, 'environ'))?.[1];
}

/** A link in /proc leads to a folder only for as long as its process stays there. */
function isSpelling(path: string | undefined): path is string {
  return path?.[0] === '/' && !path.startsWith('/proc/');
}

async function firstThatLeadsTo(real: string, spellings: string[]): Promise<string> {
  for (const each of spellings) if (each === real || (await realpath(each).catch(() => '')) === real) return each;
  return real;
}

export class FolderFinder {
  /** The last question is not asked again, so that a disk that hangs holds up one thread and no more. */
  private last: { question: string; answer: Promise<string> } | undefined;

  /** The folder of the first of `shells` that shows it. `job` is the process that has the terminal. */
  async find(shells: number[], job: number, reported: (string | undefined)[], earlier: string) {
    for (const pid of shells) {
      const real = hasProc() ? folderOf(pid) : await lsofFolder(pid);
      if (!real) continue;
      const spellings = [...reported, exportedFolder(job), earlier, exportedFolder(pid)].filter(isSpelling);
      return { pid, real, path: await this.spell(real, spellings) };
    }
    return undefined;
  }

  private spell(real: string, spellings: string[]): Promise<string> {
    const question = [real, ...spellings].join('\0');
    if (this.last?.question !== question) this.last = { question, answer: firstThatLeadsTo(real, spellings) };
    return this.last.answer;
  }
}
