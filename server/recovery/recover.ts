// What a daemon that a keeper has started reads of the one that died: the journal, and each session's saved output.
import { existsSync } from 'node:fs';
import { isLive, readRecord } from '../../machine/registry';
import { NO_BYTES } from '../../protocol/bytes';
import { Failure, messageOf } from '../../protocol/failure';
import { pause } from '../../protocol/wait';
import { type Log, logFaults } from '../log';
import type { SaveFiles } from '../saving/files';
import { readOutput } from '../saving/output-file';
import type { SessionInit } from '../session/saved';
import type { Session } from '../session/session';
import { Journal } from './journal';
import { CRASHES_MAX, type StartingKeeper } from './keeper';
import { JournalContents, type LiveDaemon, type LiveSession } from './live-state';

/** How long the dead daemon, or one that was handing over to it, may still hold the lock. */
const CLAIM_MS = 3000;
const CLAIM_RETRY_MS = 20;
const BIND_RETRY_MS = 500;

/** How long programs are given to see a size that is not their own. */
const REDRAW_MS = 100;

export class Recovery {
  readonly daemon: LiveDaemon;
  private readonly sessions: LiveSession[] = [];

  /** Throws after too many crashes in a row, and the keeper then gives up. */
  constructor(
    keeper: StartingKeeper,
    private readonly log: Log,
  ) {
    const contents = new JournalContents(Journal.read(keeper.held.journal));
    this.daemon = contents.daemon();
    if (this.daemon.crashes >= CRASHES_MAX) {
      const summary = `the daemon has died ${CRASHES_MAX} times in a row just after it started, so no other is started`;
      throw new Failure('failed', summary, 'its sessions are lost, and `mux ls` lists what was saved of them');
    }
    for (const [id, fd] of Object.entries(keeper.held.masters)) {
      logFaults(log, `the recovery of session ${id}`, () => {
        const session = contents.session(id);
        if (session) this.sessions.push({ ...session, handle: { ...session.handle, fd } });
      });
    }
    keeper.closeAllBut(new Set(this.sessions.map(({ facts }) => facts.id)));
  }

  /** Returns false where another daemon has taken over, or has stopped since. In an upgrade, either may have died. */
  async claim(tryOnce: () => Promise<boolean>): Promise<boolean> {
    const { socket, pid } = this.daemon;
    for (const deadline = Date.now() + CLAIM_MS; !(await this.patiently(tryOnce)); ) {
      await pause(CLAIM_RETRY_MS);
      const record = readRecord(socket);
      const another = record && record.pid !== pid && isLive(record);
      if (another || !existsSync(socket) || Date.now() > deadline) return false;
    }
    return true;
  }

  /** Yields one at a time, each with its live half from the journal and its durable half from disk. */
  async *restoredSessions(files: SaveFiles): AsyncGenerator<SessionInit> {
    for (const { terminal, nextOffset, ...live } of this.sessions) {
      const { id, restoredFrom } = live.facts;
      const read = (each: string) => readOutput(files.path(each, 'output'));
      // A session that has only just been restored has no output of its own yet.
      const saved = (await read(id)) ?? (restoredFrom ? await read(restoredFrom) : undefined);
      const recovery = { output: saved?.output ?? NO_BYTES, state: terminal, offset: nextOffset };
      yield { ...live, model: saved?.checkpoint, recovery };
    }
  }

  /** On a full disk the socket cannot be bound. Giving up would end the shells, so it waits for room. */
  private async patiently(bind: () => Promise<boolean>): Promise<boolean> {
    for (let tries = 0; ; tries++) {
      try {
        return await bind();
      } catch (error) {
        if (tries === 0) this.log.note(`the shells run on, but ${messageOf(error)}`);
        await pause(BIND_RETRY_MS);
      }
    }
  }
}

/** What was saved of a screen is seconds old. Many programs redraw only when their size has really changed. */
export async function makeProgramsRedraw(sessions: Session[]): Promise<void> {
  for (const { pty, model } of sessions) pty.resize({ ...model.size, rows: model.size.rows - 1 || 2 });
  if (sessions.length > 0) await pause(REDRAW_MS);
  for (const { pty, model } of sessions) pty.resize(model.size);
}
