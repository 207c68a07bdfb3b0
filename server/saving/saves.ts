// All that a daemon keeps of its sessions on disk: a saver for each one that runs, and the list of those that have ended.
import { savesFolder } from '../../machine/session-records';
import { loadSettings, type SaveMode } from '../../machine/settings';
import type { SessionEnd } from '../../protocol/session';
import { within } from '../../protocol/wait';
import type { Lifecycle } from '../lifecycle';
import type { Log } from '../log';
import type { Session } from '../session/session';
import { EndedSessions } from './ended';
import { endToKeep } from './ending';
import { SaveFiles } from './files';
import { SessionSaver } from './saver';

/** How long a stop or an upgrade waits for the disk. It is less than a handover step may take. */
const DISK_WAIT_MS = 15_000;

export class Saves {
  readonly ended: EndedSessions;
  readonly files: SaveFiles;
  private readonly savers = new Map<Session, SessionSaver>();
  private readonly lastSaves = new WeakMap<Session, Promise<unknown>>();
  /** As last read. Settings that have never been readable may be asking for no output on disk. */
  private mode: SaveMode | undefined;

  constructor(
    private readonly socket: string,
    private readonly lifecycle: Lifecycle,
    log: Log,
  ) {
    this.files = new SaveFiles(savesFolder(socket), log, () => lifecycle.review());
    this.ended = new EndedSessions(this.files, log);
  }

  /** The settings are read for each save, so a change applies to sessions that run. */
  readonly readMode = async (): Promise<SaveMode> => {
    this.mode = (await loadSettings().catch(() => undefined))?.save ?? this.mode;
    return this.mode ?? 'names';
  };

  /** `onDisk`: an earlier daemon has saved all of it. */
  track(session: Session, { isNew = false, onDisk = false }): void {
    const held = () => this.lifecycle.rules.holdsSaves === true;
    const saver = new SessionSaver(
      session,
      { socket: this.socket, files: this.files, mode: this.readMode, held },
      { isNew },
    );
    this.savers.set(session, saver);
    if (!onDisk) saver.changed();
  }

  isOnDisk(session: Session): boolean {
    return this.savers.get(session)?.unsaved === false && this.files.pending === 0;
  }

  /** The session that this one was restored from is erased once this one is on disk. */
  replaceEnded(session: Session, id: string): void {
    this.ended.unlist(id);
    void this.savers
      .get(session)
      ?.save()
      .then((saved) => saved && this.ended.erase(id));
  }

  /** Call it before the sessions are ended by a stop. */
  async observeAll(): Promise<void> {
    for (const [{ id }, saver] of this.savers) void this.files.attempt(id, () => saver.observe());
    await this.drained();
  }

  /** The session has ended. It joins the ended ones, and this returns how; or else it is erased. */
  finish(session: Session, { killed }: { killed: boolean }): SessionEnd | undefined {
    const { status, events, clients, shell, facts, inputAt } = session;
    const end = endToKeep({
      ...{ status, killed, login: facts.login },
      daemonStopping: this.lifecycle.phase === 'stopping',
      watched: clients.watched || events.listenerCount('exit') > 0,
      sinceTypedMs: performance.now() - inputAt,
      atPrompt: shell.prompt.waiting,
    });
    const saver = this.savers.get(session);
    this.savers.delete(session);
    if (!saver || !end || this.mode === 'off') {
      const { id, restoredFrom } = facts;
      saver?.close();
      if (restoredFrom) void this.ended.erase(restoredFrom);
      void this.ended.erase(id);
      return undefined;
    }
    const record = { ...saver.record(this.mode ?? 'names'), end: { ...end, at: Date.now() } };
    const written = saver.save(record.end).finally(() => saver.close());
    this.lastSaves.set(session, written);
    this.ended.add(record, written);
    return end;
  }

  /** Resolves when an ended session's last save has no more need of its model. */
  async doneWith(session: Session): Promise<void> {
    await this.lastSaves.get(session);
  }

  /** Resolves when all that has been begun is on disk. */
  async drained(): Promise<void> {
    await within(DISK_WAIT_MS, this.files.idle());
  }

  /** Another daemon has the files now. */
  close(): void {
    for (const saver of this.savers.values()) saver.close();
    this.savers.clear();
  }
}
