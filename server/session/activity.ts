// Where a session is and what it is running, as the system tells it.
import { folderOf, hasProc, procFacts } from '../../machine/proc';
import { commandLineOf } from '../../machine/processes';
import { lsofFolder, psTable } from '../../machine/ps';
import { dialectOf } from '../shell/startup';
import type { PtyHandle } from './pty';

/** A job's command line is for people to recognise. */
const RUNNING_MAX = 1024;

export interface Activity {
  cwd: string;
  /** The command line of the job that has the terminal, if that is not the session's own program. */
  running?: string;
}

async function foregroundJob({ pid, tty }: PtyHandle): Promise<{ pid: number; args: string } | undefined> {
  if (hasProc()) {
    const job = procFacts(pid)?.foreground ?? 0;
    return job > 0 ? { pid: job, args: commandLineOf(job).trim() } : undefined;
  }
  const rows = await psTable(tty).catch(() => []);
  const job = rows.find((row) => row.pid === pid)?.foreground;
  return rows.find(({ group }) => group === job);
}

/** Undefined where its program has gone. The folder is that of a nested shell, if one has the terminal. */
export async function activityOf(handle: PtyHandle): Promise<Partial<Activity> | undefined> {
  const job = await foregroundJob(handle);
  if (!job) return undefined;
  const folder = (pid: number) => (hasProc() ? folderOf(pid) : lsofFolder(pid));
  if (job.pid === handle.pid || !job.args) return { cwd: await folder(handle.pid) };
  const inShell = dialectOf(job.args.split(' ')[0] ?? '') && (await folder(job.pid));
  return { cwd: inShell || (await folder(handle.pid)), running: job.args.slice(0, RUNNING_MAX) };
}
