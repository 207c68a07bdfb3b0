// Removes folders of transfers that have been left alone for long.
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** The latest change to the folder, or to anything directly in it. */
async function changedAt(folder: string): Promise<number> {
  const paths = [folder, ...(await readdir(folder)).map((name) => join(folder, name))];
  return Math.max(...(await Promise.all(paths.map(async (path) => (await lstat(path)).mtimeMs))));
}

/**
 * Removes each chosen folder in `parent` that has not changed for `ageMs`, and resolves with the number that remain. It
 * never rejects, since a folder that cannot be removed now is tried again at the next call.
 */
export async function removeExpired(parent: string, ageMs: number, chosen: (name: string) => boolean): Promise<number> {
  let remaining = 0;
  for (const entry of await readdir(parent, { withFileTypes: true }).catch(() => [])) {
    if (!entry.isDirectory() || !chosen(entry.name)) continue;
    const folder = join(parent, entry.name);
    try {
      if (Date.now() - (await changedAt(folder)) >= ageMs) await rm(folder, { recursive: true, force: true });
      else remaining++;
    } catch {
      remaining++;
    }
  }
  return remaining;
}
