// Deletes files under a running daemon, as a cleaner of /tmp does.
import { rmSync } from 'node:fs';
import { codeOf } from '../../protocol/failure';

/** The daemon may write into a folder that has just been emptied. `rmSync`'s own retries do not empty it again. */
export function removeFiles(...paths: string[]): void {
  for (const path of paths) {
    try {
      rmSync(path, { recursive: true });
    } catch (error) {
      if (codeOf(error) !== 'ENOTEMPTY') throw error;
      removeFiles(path);
    }
  }
}
