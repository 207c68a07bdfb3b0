// All that a daemon keeps of its sessions on disk: a saver for each one that runs, and the list of those that have ended.
import { savesFolder } from '../../machine/session-records';
import { loadSettings, type SaveMode } from '../../machine/settings';
import { messageOf } from '../../protocol/failure';
import type { SessionEnd } from '../../protocol/session';
import { within } from '../../protocol/wait';
import type { Lifecycle } from '../lifecycle';
import { anyAwake } from '../link-read';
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
  /** As last read. Undefined while the settings have never been readable. */
  private mode: SaveMode | undefined;
  private settingsProblem = '';

  constructor(
    private readonly socket: string,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {
    this.files = new SaveFiles(savesFolder(socket), log, () => lifecycle.review());
    this.ended = new EndedSessions(this.files, log);
  }

  /** The settings are read for each save, so a change applies to sessions that run. */
  readonly readMode = async (): Promise<SaveMode | undefined> => {
    try {
      this.mode = (await loadSettings()).save;
    } catch (error) {
      const problem = messageOf(error);
      if (!this.mode && problem !== this.settingsProblem) this.log.note(`no output is saved, because of ${problem}`);
      this.settingsProblem = problem;
    }
    return this.mode;
  };

  /** `onDisk`: an earlier daemon has saved all of it. */
  track(session: Session, { isNew = false, onDisk = false }): void {
    const { socket, files, readMode: mode } = this;
    const held = () => this.lifecycle.rules.holdsSaves === true;
    // The session that it was restored from is erased only once this one is whole on disk.
    let earlier = session.facts.restoredFrom;
    const onSaved = () => {
      if (earlier) void this.ended.erase(earlier);
      earlier = undefined;
    };
    const saver = new SessionSaver(session, { socket, files, mode, held, onSaved }, { isNew });
    this.savers.set(session, saver);
    if (earlier) this.ended.unlist(earlier);
    if (earlier && isNew) void saver.save();
    else if (!onDisk) saver.changed();
  }

  isOnDisk(session: Session): boolean {
    return this.savers.get(session)?.unsaved === false && this.files.pending === 0;
  }

  /** Call it before the sessions are ended by a stop. */
  async observeAll(): Promise<void> {
    for (const { id, activity } of this.savers.keys()) void this.files.attempt(id, () => activity.refresh());
    await this.drained();
  }

  /** The session has ended. It joins the ended ones, and this returns how; or else it is erased. */
  finish(session: Session, { killed }: { killed: boolean }): SessionEnd | undefined {
    const { status, events, clients, shell, facts, inputAt } = session;
    const seen = {
      ...{ status, killed, login: facts.login === true },
      daemonStopping: this.lifecycle.phase === 'stopping',
      watched: events.listenerCount('exit') > 0,
      sinceTypedMs: performance.now() - inputAt,
      atPrompt: shell.prompt.waiting,
    };
    const { watchers } = clients;
    const unseen = this.mode === 'off' ? undefined : endToKeep(seen);
    const end = unseen && endToKeep({ ...seen, watched: seen.watched || watchers.length > 0 });
    if (end) this.lastSaves.set(session, this.keep(session, end));
    else if (!unseen) this.erase(session);
    else {
      const decided = anyAwake(watchers.map(({ peer }) => peer.link)).then((awake) =>
        awake ? this.erase(session) : this.keep(session, unseen),
      );
      this.lastSaves.set(session, decided.finally(this.lifecycle.hold()));
    }
    return end;
  }

  private erase(session: Session): void {
    const { id, restoredFrom } = session.facts;
    this.savers.get(session)?.close();
    this.savers.delete(session);
    if (restoredFrom) void this.ended.erase(restoredFrom);
    void this.ended.erase(id);
  }

  private async keep(session: Session, end: SessionEnd): Promise<void> {
    const saver = this.savers.get(session);
    if (!saver) return;
    this.savers.delete(session);
    const record = { ...saver.record(this.mode), end: { ...end, at: Date.now() } };
    const written = saver.save(record.end).finally(() => saver.close());
    this.ended.add(record, written);
    await written;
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
