// This machine's ended sessions while no daemon runs. They are read from disk again only when their folder has changed.
import { statSync } from 'node:fs';
import { savesFolder } from '../../../machine/saved/folder';
import { listWithoutDaemon } from '../../../machine/saved/records';
import { socketPath } from '../../../machine/socket';
import { ignoringErrors } from '../../../protocol/failure';
import type { EndedSession } from '../../../protocol/session';

/** Some file systems keep times to two seconds, so a second change within this time may leave the same one. */
const MTIME_STEP_MS = 2000;

export class SavedSessions {
  private last: { mtimeMs: number; settled: boolean; ended: EndedSession[] } | undefined;

  constructor(private readonly sock: string | undefined) {}

  /** Undefined where the folder cannot be read. */
  list(): EndedSession[] | undefined {
    return ignoringErrors(() => {
      const socket = socketPath(this.sock);
      const mtimeMs = statSync(savesFolder(socket), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (!this.last?.settled || this.last.mtimeMs !== mtimeMs) {
        const settled = Math.abs(Date.now() - mtimeMs) > MTIME_STEP_MS;
        this.last = { mtimeMs, settled, ended: listWithoutDaemon(socket).ended };
      }
      return this.last.ended;
    });
  }
}
