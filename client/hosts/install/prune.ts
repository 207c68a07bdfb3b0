// Removes old versions from a host, but never one that runs: a program loads its files as it needs them.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasProc, procFile, procPids } from '../../../machine/proc';
import { allRecords, daemonFile, isLive } from '../../../machine/registry';

/** Another machine that shares this home folder may be running a version, and nothing here would show it. */
function isHomeShared(): boolean {
  const folder = dirname(daemonFile('', ''));
  return (
    existsSync(folder) && readdirSync(folder).filter((name) => name.endsWith('.daemon')).length > allRecords().length
  );
}

/** Those of the folders that a process has on its command line, or has loaded a module from. */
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
