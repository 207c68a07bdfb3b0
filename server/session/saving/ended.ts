// The sessions that have ended and are kept on disk, until they are restored, forgotten or past a limit.

import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { writePrivate } from '../../../machine/files';
import { claimSavesFolder } from '../../../machine/saved/folder';
import {
  describeRecord,
  type EndedRecord,
  type FoundRecords,
  generationsOf,
  isListed,
  type PrivateFacts,
  privateFactsOf,
  readRecords,
  readSharedKeys,
  type SessionRecord,
  savedIds,
  sharedKeysFile,
} from '../../../machine/saved/records';
import { Failure, ignoringErrors, messageOf } from '../../../protocol/failure';
import { type EndedSession, endedByShutdown, type SessionEnd } from '../../../protocol/session';
import type { Log } from '../../log';
import { DaemonClock } from './daemon-clock';
import type { SaveFiles, SessionFiles } from './files';
import type { FoundOutput } from './output-file';

/** Counted separately, so that a script's jobs never push out a lost session. A reboot may lose a full daemon's. */
export const ENDED_COUNT_MAX = { exited: 200, lost: 2000 };

/** All their files together: thousands of ordinary histories, or several of the largest. */
export const ENDED_BYTES_MAX = 1024 * 1024 * 1024;

/** How long an ended session is kept, by the daemons' own clock. Longer than a holiday. */
export const ENDED_AGE_MAX_MS = 30 * 86_400_000;
const AGE_CHECK_MS = 3_600_000;

/** A shell that ended this soon before a stop signal was ended by the same shutdown. */
export const SHUTDOWN_MS = 3000;

/** What could not be read or written, as on a full disk, is tried again this often. */
export const RETRY_MS = 2000;

/** An ended session's last output, until it is on disk. */
export interface LastOutput {
  /** Writes the record, and then the output. */
  write(files: SessionFiles, record: EndedRecord): Promise<void>;
  read(): Promise<FoundOutput>;
  /** Called when the output is on disk, or the session has been erased. */
  done(): void;
}

interface Entry {
  record: EndedRecord;
  /** 0 until its files have been written. */
  bytes: number;
  /** `record` has changed since it was last written. */
  stale?: boolean;
  lastOutput?: LastOutput;
}

export type Restoration = Pick<SessionRecord, 'id' | 'restoredFrom' | 'keepsEarlier'>;

export class EndedSessions {
  /** `change`: what a listing shows of this session may have changed, or it has been listed or unlisted. */
  readonly events = new EventEmitter<{ change: [id: string]; erased: [id: string] }>().setMaxListeners(0);
  /** See `FoundRecords`. */
  damaged: string[] = [];
  /** Some records could not be read, and will be tried again. */
  unread = false;
  private readonly byId = new Map<string, Entry>();
  /** The ids that `load` skips: of sessions that run, are being restored, or are being erased. */
  private readonly ignored = new Set<string>();
  private readonly unerased = new Set<string>();
  private readonly sharedKeys: Set<string>;
  private readonly clock: DaemonClock;
  private writing = 0;
  private closed = false;
  private retryTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly files: SaveFiles,
    private readonly log: Log,
    /** Whether an upgrade is under way, so that the new daemon may be about to take over the files. */
    private readonly held: () => boolean,
  ) {
    this.clock = new DaemonClock(files.folder);
    this.sharedKeys = readSharedKeys(files.folder);
    setInterval(() => this.age(), AGE_CHECK_MS).unref();
  }

  /** How many ended sessions are not on disk yet. */
  get unsaved(): number {
    return [...this.byId.values()].filter(({ lastOutput }) => lastOutput).length;
  }

  /** The ids of the encryption keys that some ended session needs, and that this daemon lacks. */
  get missingKeys(): string[] {
    const ids = Array.from(this.byId.values(), ({ record }) => record.encrypted?.key ?? []).flat();
    return [...new Set(ids)].filter((id) => !this.files.keys.has(id));
  }

  /** The latest to end comes first. */
  all(): EndedRecord[] {
    return [...this.byId.keys()].flatMap((id) => this.get(id) ?? []).sort(latestFirst);
  }

  get(id: string): EndedRecord | undefined {
    const record = this.byId.get(id)?.record;
    return record && isListed(record, this.files.keys, this.sharedKeys) ? record : undefined;
  }

  /** If several have that name, returns the one that ended last. */
  lookUp(idOrName: string): EndedRecord | undefined {
    const name = idOrName.normalize('NFC');
    return this.all().find((record) => record.id === idOrName || record.name === name);
  }

  find(idOrName: string): EndedRecord {
    const record = this.lookUp(idOrName);
    if (record) return record;
    throw new Failure('no_such_session', `there is no ended session ${idOrName}`, [
      ['mux', 'ls'],
      ' lists the sessions',
    ]);
  }

  describe(record: EndedRecord, workspace?: string): EndedSession {
    return describeRecord(record, this.files.keys, workspace);
  }

  privateFacts(record: EndedRecord): PrivateFacts {
    return privateFactsOf(record, this.files.keys);
  }

  /** Whether a client has a copy of the key that encrypts this session's output. */
  isKeyShared({ encrypted }: EndedRecord): boolean {
    return this.sharedKeys.has(encrypted?.key ?? '');
  }

  outputPath({ id }: EndedRecord): string {
    return this.files.outputPath(id);
  }

  /** Rejects where the files cannot be read. */
  output({ id, name }: EndedRecord): Promise<FoundOutput> {
    return (this.byId.get(id)?.lastOutput?.read() ?? this.files.readOutput(id)).catch((error) => {
      const summary = `the output of session ${name} cannot be read (${messageOf(error)})`;
      throw new Failure('busy', summary, 'try again when the disk works');
    });
  }

  /** Keeps a running session, and the session that it was restored from, off the list of ended ones. */
  noteRunning({ id, restoredFrom, keepsEarlier }: Restoration): void {
    this.ignored.add(id);
    if (restoredFrom && keepsEarlier) this.supersede(restoredFrom);
    else if (restoredFrom) this.unlist(restoredFrom);
  }

  /** Reads the records that earlier daemons have left. One with no end, and no running session, is a lost session. */
  load(): void {
    const { files, byId } = this;
    let found: FoundRecords = { records: [], damaged: [], errors: [] };
    try {
      const ids = savedIds(files.folder);
      found = readRecords(
        files.folder,
        ids.filter((id) => !this.ignored.has(id) && !byId.has(id)),
      );
      if (ids.length > 0) claimSavesFolder(files.folder);
    } catch (error) {
      found.errors.push(error);
    }
    for (const error of found.errors) files.report(error);
    this.unread = found.errors.length > 0;
    if (this.unread) this.retryLater();
    for (const path of found.damaged.filter((each) => !this.damaged.includes(each))) {
      this.log.note(`skipped the saved session ${path}, which is damaged`);
    }
    this.damaged = found.damaged;

    for (const { record } of found.records) this.clock.advanceTo(record.end.clock ?? 0);
    const now = { at: Date.now(), clock: this.clock.now };
    for (const { record, unstamped } of found.records) {
      // A lost session's age counts from now, since its last save may have been months before it was lost.
      const end = { ...record.end, ...(unstamped && now) };
      this.put({ record: { ...record, end }, bytes: files.bytesOf(record.id), stale: unstamped });
    }
    for (const { record } of found.records) this.settleRestore(record);
    this.prune();
  }

  /** Adds the present time, by both clocks, to a session's end. */
  stamp(end: SessionEnd): EndedRecord['end'] {
    return { ...end, at: Date.now(), clock: this.clock.now };
  }

  /** Lists the session at once, and writes it as soon as the disk allows. */
  add(record: EndedRecord, lastOutput: LastOutput): void {
    this.ignored.delete(record.id);
    this.put({ record, bytes: 0, stale: true, lastOutput });
  }

  rename(id: string, name: string): void {
    const entry = this.byId.get(id);
    if (entry) this.change(entry, { name });
  }

  /** Someone has read the session, or acknowledged it. */
  clearAttention(id: string): void {
    const entry = this.byId.get(id);
    if (entry && !entry.record.seen) this.change(entry, { seen: true });
  }

  /** Resolves with whether the session's files are gone. If they are not, erasing is retried. */
  async erase(id: string): Promise<boolean> {
    this.unlist(id);
    this.events.emit('erased', id);
    this.unerased.add(id);
    const erased = await this.files.attempt(id, (files) => files.removeAll());
    if (erased) for (const set of [this.unerased, this.ignored]) set.delete(id);
    else this.retryLater();
    return erased;
  }

  /** A client has been given a copy of the current key, so output that it encrypts may be opened after a reboot. */
  noteKeyShared(): void {
    const { folder, keys } = this.files;
    if (this.sharedKeys.has(keys.current.id)) return;
    const ids = [...this.missingKeys.filter((id) => this.sharedKeys.has(id)), keys.current.id];
    try {
      claimSavesFolder(folder);
      writePrivate(sharedKeysFile(folder), `${ids.join('\n')}\n`, { durable: false });
      this.sharedKeys.add(keys.current.id);
    } catch (error) {
      this.files.report(error);
    }
  }

  /** Call it at a stop signal. Marks as lost the sessions that the same shutdown has just ended. */
  noteShutdown(): void {
    for (const entry of this.byId.values()) {
      const { login, end } = entry.record;
      const recent = this.clock.now - (end.clock ?? -Infinity) < SHUTDOWN_MS && Date.now() - end.at < SHUTDOWN_MS;
      if ((login || endedByShutdown(end.exitCode)) && end.reason === 'exited' && recent) {
        this.change(entry, { end: { ...end, reason: 'lost' } });
      }
    }
  }

  /** Tries again, now, whatever could not be read, written or erased. */
  retry(): void {
    clearTimeout(this.retryTimer);
    this.retryTimer = undefined;
    if (this.unread) this.load();
    for (const entry of this.byId.values()) if (entry.stale) void this.write(entry);
    for (const id of this.unerased) void this.erase(id);
  }

  /** This daemon is leaving, and writes nothing more. */
  close(): void {
    if (this.byId.size > 0 && !this.closed) this.clock.store();
    this.closed = true;
  }

  private put(entry: Entry): void {
    this.byId.set(entry.record.id, entry);
    this.events.emit('change', entry.record.id);
    if (entry.stale) void this.write(entry);
  }

  private change(entry: Entry, changes: Partial<EndedRecord>): void {
    entry.record = { ...entry.record, ...changes };
    entry.stale = true;
    this.put(entry);
  }

  private async write(entry: Entry): Promise<void> {
    const { id } = entry.record;
    this.writing++;
    const written = await this.files.attempt(id, async (files) => {
      const { record, stale, lastOutput } = entry;
      if (!stale || this.byId.get(id) !== entry) return;
      await (lastOutput?.write(files, record) ?? files.writeRecord(record));
      Object.assign(entry, { stale: entry.record !== record, lastOutput: undefined, bytes: this.files.bytesOf(id) });
      lastOutput?.done();
    });
    if (!written) this.retryLater();
    // Thousands may end at once, and pruning sorts them all.
    if (--this.writing === 0) this.prune();
  }

  private retryLater(): void {
    this.retryTimer ??= setTimeout(() => {
      this.retryTimer = undefined;
      if (this.closed) return;
      if (this.held()) this.retryLater();
      else this.retry();
    }, RETRY_MS).unref();
  }

  private supersede(id: string): void {
    const entry = this.byId.get(id);
    if (entry && !entry.record.superseded) this.change(entry, { superseded: true });
  }

  /** Takes the session off the list, and leaves its files. */
  private unlist(id: string): void {
    const entry = this.byId.get(id);
    this.byId.delete(id);
    this.ignored.add(id);
    entry?.lastOutput?.done();
    if (entry) this.events.emit('change', id);
  }

  /**
   * If both a session and the one that it was restored from have files, the restore was interrupted. This erases one of
   * the two, and keeps the new one only if its output was written.
   */
  private settleRestore({ id, restoredFrom, keepsEarlier }: Restoration): void {
    if (!restoredFrom || !this.byId.has(restoredFrom)) return;
    const hasOutput = (each: string) =>
      generationsOf(this.files.outputPath(each)).some((path) => statSync(path, { throwIfNoEntry: false }));
    if (keepsEarlier) this.supersede(restoredFrom);
    else ignoringErrors(() => this.erase(hasOutput(id) || !hasOutput(restoredFrom) ? restoredFrom : id));
  }

  private age(): void {
    if (this.closed || this.held() || this.byId.size === 0) return;
    this.clock.store();
    this.prune();
  }

  private prune(): void {
    const room = { ...ENDED_COUNT_MAX, bytes: ENDED_BYTES_MAX };
    const lostFirst = ({ record }: Entry) => Number(record.end.reason !== 'lost');
    const entries = [...this.byId.values()].sort(
      (a, b) => lostFirst(a) - lostFirst(b) || latestFirst(a.record, b.record),
    );
    for (const { record, bytes } of entries) {
      const { reason, clock = 0 } = record.end;
      if (room[reason] === 0 || bytes > room.bytes || this.clock.now - clock > ENDED_AGE_MAX_MS) {
        this.log.note(`erased the ended session ${record.name} (${record.id}), which is past a limit`);
        void this.erase(record.id);
      } else {
        room[reason]--;
        room.bytes -= bytes;
      }
    }
  }
}

/** Sessions that were lost together are ordered by their last use. */
function latestFirst(a: EndedRecord, b: EndedRecord): number {
  return (b.end.clock ?? 0) - (a.end.clock ?? 0) || b.end.at - a.end.at || b.usedAt - a.usedAt;
}
