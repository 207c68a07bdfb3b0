// The files in which a test's daemons keep the keys of saved output. They lie outside the test's folder.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readText } from '../../machine/files';
import { userId } from '../../machine/folders';
import { ignoringErrors } from '../../protocol/failure';

/** The key files for sessions that are saved somewhere under this folder. */
export function keyFilesUnder(folder: string): string[] {
  const places = ['/dev/shm', '/run/lock'].map((memory) => join(memory, `mux-${userId()}`));
  const paths = places.flatMap((place) => listFolder(place).map((name) => join(place, name)));
  return paths.filter((path) => ignoringErrors(() => JSON.parse(readText(path) ?? '').for.startsWith(`${folder}/`)));
}

export function removeKeyFilesUnder(folder: string): void {
  for (const path of keyFilesUnder(folder)) rmSync(path, { force: true });
}
