// Where a session is and what it is running, as the system and its shell's marks tell it.
import { childrenOf, folderOf, hasProc, procFacts, procFile } from '../../machine/proc';
import { lsofFolder, psTable } from '../../machine/ps';
import type { SessionInfo } from '../../protocol/session';
import { type Foreground, foregroundOf } from '../script/foreground';
import type { Shell } from '../shell/shell';
import { dialectOf } from '../shell/startup';
import { programName } from './job';
import type { PtyHandle } from './pty';

/** A job's command line is for people to recognise. */
const RUNNING_MAX = 1024;

/** A shell that is found idle this long after its last input and output stays so until there is more. */
const SETTLED_MS = 500;

export interface ActivitySource {
  readonly pty: { handle: PtyHandle };
  readonly shell: Shell;
  readonly model: { pasteMode: boolean };
  readonly ended: boolean;
  readonly inputAt: number;
  readonly outputAt: number;
}

interface Job {
  pid: number;
  words: string[];
}

function jobByProc(sessionPid: number): Job | undefined {
  const group = procFacts(sessionPid)?.foreground ?? 0;
  if (group <= 0) return undefined;
  const jobOf = (pid: number) => ({ pid, words: procFile(pid, 'cmdline').split('\0').filter(Boolean) });
  const leader = jobOf(group);
  if (leader.words.length > 0) return leader;
  // The first program of a pipeline may have ended, as in `git log | less`.
  const others = childrenOf(sessionPid).filter((pid) => procFacts(pid)?.group === group);
  return others.map(jobOf).find(({ words }) => words.length > 0) ?? leader;
}

async function foregroundJob({ pid, tty }: PtyHandle): Promise<Job | undefined> {
  if (hasProc()) return jobByProc(pid);
  const rows = await psTable(tty).catch(() => []);
  const group = rows.find((row) => row.pid === pid)?.foreground;
  const job = rows.find((row) => row.group === group && !row.zombie);
  return job && { pid: job.pid, words: job.args.split(' ') };
}

function stateOf({ shell, model }: ActivitySource, foreground: Foreground | undefined): SessionInfo['state'] {
  if (!foreground) return 'unknown';
  const { own, replaced, asleep } = foreground;
  if (!shell.marks || replaced || !own) return foreground.shell && asleep ? 'idle' : 'running';
  const { phase } = shell.prompt.state;
  if (phase === 'starting') return 'unknown';
  // A file that was sourced by hand can remove the prompt hook. Bracketed paste still shows that the editor is reading.
  return phase === 'prompt' || phase === 'ending' || (asleep && model.pasteMode) ? 'idle' : 'running';
}

/** Each field is as of the last `refresh`. */
export class Activity {
  /** The name of the program that has the terminal. */
  foreground: string;
  /** The command line of the job that has the terminal, if that is not the session's own program. */
  running: string | undefined;
  state: SessionInfo['state'] = 'unknown';
  refreshedAt = -Infinity;

  constructor(
    private readonly session: ActivitySource,
    /** The folder of its program, or of a nested shell that has the terminal. */
    public cwd: string,
    program: string,
  ) {
    this.foreground = programName(program);
  }

  /** Whether `refresh` could change nothing. */
  get settled(): boolean {
    const { inputAt, outputAt } = this.session;
    return this.state === 'idle' && this.refreshedAt > Math.max(inputAt, outputAt) + SETTLED_MS;
  }

  /** Asks the system. What it cannot say any more, as once the program has gone, stays as it was. */
  async refresh(): Promise<void> {
    const { session } = this;
    const { handle } = session.pty;
    if (session.ended || this.settled) return;
    const began = performance.now();
    const [job, foreground] = await Promise.all([foregroundJob(handle), foregroundOf(handle, session.shell.marks)]);
    const [program] = job?.words ?? [];
    if (!job || !program) return;
    const own = job.pid === handle.pid;
    const folder = (pid: number) => (hasProc() ? folderOf(pid) : lsofFolder(pid));
    const cwd = (!own && dialectOf(program) && (await folder(job.pid))) || (await folder(handle.pid));
    if (session.ended || began < this.refreshedAt) return;
    this.refreshedAt = began;
    this.cwd = cwd ?? this.cwd;
    this.foreground = programName(program);
    this.running = own ? undefined : job.words.join(' ').slice(0, RUNNING_MAX);
    this.state = stateOf(session, foreground);
  }
}
