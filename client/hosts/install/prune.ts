// Removes old versions from a host, but never one that is running, since a program loads some of its files late.
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder } from '../../../machine/files';
import { hasProc, procFile, procPids } from '../../../machine/processes/proc';
import { allRecords, daemonFile, isLive } from '../../../machine/registry';

/** Whether another machine has a daemon in this home folder. This machine cannot see which version that one runs. */
function isHomeShared(): boolean {
  const records = listFolder(dirname(daemonFile('', ''))).filter((name) => name.endsWith('.daemon'));
  return records.length > allRecords().length;
}

/** The folders that a process has on its command line or has loaded a module from. All, where that is unknown. */
function inUse(folders: string[]): string[] {
  if (isHomeShared()) return folders;
  if (!hasProc()) return allRecords().some(isLive) ? folders : [];
  return procPids().flatMap((pid) => {
    const mentions = procFile(pid, 'cmdline') + procFile(pid, 'maps');
    return folders.filter((folder) => mentions.includes(`${folder}/`));
  });
}

export function prune(versions: string, keep: (string | undefined)[]): void {
  const old = readdirSync(versions)
    .map((name) => join(versions, name))
    .filter((folder) => !keep.includes(folder));
  const used = old.length > 0 ? inUse(old) : [];
  for (const folder of old) if (!used.includes(folder)) rmSync(folder, { recursive: true, force: true });
}
