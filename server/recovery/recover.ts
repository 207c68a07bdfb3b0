// For a daemon that the keeper has started: reads the dead daemon's journal, and each session's saved output.

import { existsSync } from 'node:fs';
import { isLive, readRecord } from '../../machine/registry';
import { NO_BYTES } from '../../protocol/bytes';
import { messageOf } from '../../protocol/failure';
import { withoutRepeats } from '../../protocol/text';
import { pause } from '../../protocol/wait';
import { type Log, logFaults } from '../log';
import type { SessionInit } from '../session/saved';
import type { SavedRun } from '../session/saved-run';
import type { SaveFiles } from '../session/saving/files';
import { replayOf } from '../session/saving/replay';
import { readSessionOutput } from '../session/saving/saver';
import type { Session } from '../session/session';
import { Journal } from './journal';
import type { StartingKeeper } from './keeper';
import { JournalContents, type LiveDaemon, type LiveSession } from './live-state';

const CLAIM_RETRY_MS = 20;
const BIND_RETRY_MS = 500;

/** How long a pty keeps the wrong size that forces a redraw, so that its program notices. */
const REDRAW_MS = 100;

/** After this many daemons in a row have died just after they took over, the next waits before it tries. */
export const CRASH_LOOP = { crashes: 8, pauseMs: 2000 };

export class Recovery {
  readonly daemon: LiveDaemon;
  readonly launchTokens: string[];
  readonly endings: ReturnType<JournalContents['endings']>;
  private readonly sessions: LiveSession[] = [];

  constructor(
    keeper: StartingKeeper,
    private readonly log: Log,
  ) {
    const contents = new JournalContents(Journal.read(keeper.held.journal));
    this.daemon = contents.daemon();
    this.launchTokens = contents.launchTokens();
    this.endings = contents.endings();
    for (const [id, fd] of Object.entries(keeper.held.masters)) {
      logFaults(log, `the recovery of session ${id}`, () => {
        const session = contents.session(id);
        if (session) this.sessions.push({ ...session, handle: { ...session.handle, fd } });
      });
    }
    keeper.closeAllBut(new Set(this.sessions.map(({ facts }) => facts.id)));
  }

  /** Returns false if another daemon has the socket or has since stopped, as after a crash during an upgrade. */
  async claim(tryOnce: () => Promise<boolean>): Promise<boolean> {
    const { socket, pid, crashes } = this.daemon;
    if (crashes === CRASH_LOOP.crashes)
      this.log.note(`the daemon has died ${crashes} times in a row just after it started`);
    if (crashes >= CRASH_LOOP.crashes) await pause(CRASH_LOOP.pauseMs);
    while (!(await this.patiently(tryOnce))) {
      await pause(CLAIM_RETRY_MS);
      const record = readRecord(socket);
      const another = record && record.pid !== pid && isLive(record);
      if (another || !existsSync(socket)) return false;
    }
    return true;
  }

  /** Yields one session at a time, with its live state from the journal and its history from disk. */
  async *restoredSessions(files: SaveFiles): AsyncGenerator<SessionInit & { run: SavedRun | undefined }> {
    for (const { terminal, nextOffset, recent, ...live } of this.sessions) {
      const { savedTo = 0, cleared = false } = live.disk ?? {};
      const read = await readSessionOutput(files, live.facts).catch((error) => files.report(error));
      const saved = read || undefined;
      // Output that was saved and is not found may be on a disk that is away for a moment.
      const unread = read === false || (!saved && savedTo > 0);
      const log = recent ?? { start: nextOffset, bytes: NO_BYTES };
      const replay = replayOf(saved, log, live.resizedAt ?? Infinity, savedTo > 0);
      const disk = { savedTo: unread ? 0 : savedTo, cleared, unread };
      yield { ...live, disk, model: saved?.checkpoint, replay: { ...replay, state: terminal } };
    }
  }

  /** On a full disk the socket cannot be bound. Giving up would end the shells, so it waits for room. */
  private async patiently(bind: () => Promise<boolean>): Promise<boolean> {
    const noteProblem = withoutRepeats(this.log.note);
    for (;;) {
      try {
        return await bind();
      } catch (error) {
        noteProblem(`the shells run on, but ${messageOf(error)}`);
        await pause(BIND_RETRY_MS);
      }
    }
  }
}

/**
 * The last bytes that a program printed may have been lost with the daemon, so it should redraw. Many programs do so
 * only when their size really changes, so each pty is resized and then resized back.
 */
export async function makeProgramsRedraw(sessions: Session[]): Promise<void> {
  for (const { pty, model } of sessions) pty.resize({ ...model.size, rows: model.size.rows - 1 || 2 });
  if (sessions.length > 0) await pause(REDRAW_MS);
  for (const { pty, model } of sessions) pty.resize(model.size);
}
