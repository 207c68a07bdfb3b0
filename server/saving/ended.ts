// The sessions that have ended and are kept on disk, until they are restored, forgotten or too old.
import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import {
  ENDED_AGE_MAX_MS,
  type EndedRecord,
  generationsOf,
  readRecords,
  savedIds,
  savePath,
} from '../../machine/session-records';
import { Failure, ignoringErrors } from '../../protocol/failure';
import type { Log } from '../log';
import { endedByShutdown } from './ending';
import type { SaveFiles } from './files';
import { readOutput, type SavedOutput } from './output-file';

/** Counted apart, so that a script's many jobs never push out a lost session. A full daemon's worth can be lost. */
export const ENDED_COUNT_MAX = { exited: 200, lost: 2000 };

/** All their files together: thousands of ordinary histories, or several of the largest. */
export const ENDED_BYTES_MAX = 1024 * 1024 * 1024;

/** A shell that ended this soon before a stop signal was ended by the same shutdown. */
export const SHUTDOWN_MS = 3000;

export class EndedSessions {
  readonly events = new EventEmitter<{ unlisted: [EndedRecord] }>();
  /** See `FoundRecords`. */
  damaged: string[] = [];
  /** `bytes` is 0 until its files have been written. */
  private readonly byId = new Map<string, { record: EndedRecord; bytes: number }>();

  constructor(
    private readonly files: SaveFiles,
    private readonly log: Log,
  ) {}

  /** Reads what earlier daemons have left. Any session there that is not live was lost. */
  load(live: { id: string; restoredFrom?: string }[]): void {
    const { files } = this;
    const running = new Set(live.map(({ id }) => id));
    const ids = savedIds(files.folder).filter((id) => !running.has(id));
    const { records, damaged } = readRecords(files.folder, ids);
    const now = Date.now();
    for (const { record, unstamped } of records) {
      // Its age counts from now, since it may have been quiet for months before it was lost.
      if (unstamped) this.rewrite({ ...record, end: { ...record.end, at: now } });
      else this.byId.set(record.id, { record, bytes: this.bytesOf(record.id) });
    }
    // A restore was cut short where both sessions have files. The new one counts only if its output was written.
    for (const { restoredFrom } of live) if (restoredFrom) this.unlist(restoredFrom);
    for (const { record } of records) {
      const { id, restoredFrom } = record;
      if (restoredFrom && this.byId.has(restoredFrom)) void this.erase(this.outputPath(record) ? restoredFrom : id);
    }
    this.damaged = damaged;
    for (const path of damaged) this.log.note(`skipped the saved session ${path}, which is damaged`);
    for (const id of ids.filter((each) => damaged.includes(savePath(files.folder, each, '*')))) {
      if (this.statsOf(id).every(({ mtimeMs }) => Date.now() - mtimeMs > ENDED_AGE_MAX_MS)) void this.erase(id);
    }
    this.prune();
  }

  /** The latest to end comes first. */
  all(): EndedRecord[] {
    this.prune();
    return [...this.byId.values()].map(({ record }) => record).sort(latestFirst);
  }

  /** Of several with that name, the latest. */
  lookUp(idOrName: string): EndedRecord | undefined {
    const name = idOrName.normalize('NFC');
    return this.all().find((record) => record.id === idOrName || record.name === name);
  }

  find(idOrName: string): EndedRecord {
    const record = this.lookUp(idOrName);
    if (record) return record;
    throw new Failure('no_such_session', `there is no ended session ${idOrName}`, '`mux ls` lists the sessions');
  }

  /** It is listed at once. `written` resolves when its files are. */
  add(record: EndedRecord, written: Promise<unknown>): void {
    const entry = { record, bytes: 0 };
    this.byId.set(record.id, entry);
    void written.then(() => {
      entry.bytes = this.bytesOf(record.id);
      this.prune();
    });
  }

  /** Undefined where none was saved, or none can be read. */
  output({ id }: EndedRecord): Promise<SavedOutput | undefined> {
    return this.files.run(id, () => readOutput(this.files.path(id, 'output')));
  }

  /** The path of its output, if it has any files of that. */
  outputPath({ id }: EndedRecord): string | undefined {
    return generationsOf(this.files.path(id, 'output')).find((path) => ignoringErrors(() => statSync(path)));
  }

  /** Takes it off the list, and leaves its files. */
  unlist(id: string): void {
    const { record } = this.byId.get(id) ?? {};
    this.byId.delete(id);
    if (record) this.events.emit('unlisted', record);
  }

  erase(id: string): Promise<boolean> {
    this.unlist(id);
    return this.files.attempt(id, () => this.files.remove(id));
  }

  /** The daemon has been sent a stop signal. */
  noteShutdown(): void {
    for (const record of this.all()) {
      const { login, end } = record;
      if ((login || endedByShutdown(end.exitCode)) && end.reason === 'exited' && Date.now() - end.at < SHUTDOWN_MS) {
        this.rewrite({ ...record, end: { ...end, reason: 'lost' } });
      }
    }
  }

  private rewrite(record: EndedRecord): void {
    this.add(
      record,
      this.files.attempt(record.id, () => this.files.writeRecord(record)),
    );
  }

  private statsOf(id: string) {
    const paths = (['json', 'output'] as const).flatMap((kind) => generationsOf(this.files.path(id, kind)));
    return paths.flatMap((path) => ignoringErrors(() => statSync(path)) ?? []);
  }

  private bytesOf(id: string): number {
    return this.statsOf(id).reduce((total, { size }) => total + size, 0);
  }

  private prune(): void {
    const room = { ...ENDED_COUNT_MAX, bytes: ENDED_BYTES_MAX };
    const lostFirst = ({ record }: { record: EndedRecord }) => Number(record.end.reason !== 'lost');
    const entries = [...this.byId.values()].sort(
      (a, b) => lostFirst(a) - lostFirst(b) || latestFirst(a.record, b.record),
    );
    for (const { record, bytes } of entries) {
      const { reason, at } = record.end;
      if (room[reason] === 0 || bytes > room.bytes || Date.now() - at > ENDED_AGE_MAX_MS) {
        this.log.note(`erased the ended session ${record.name} (${record.id}), which is past a limit`);
        void this.erase(record.id);
      } else {
        room[reason]--;
        room.bytes -= bytes;
      }
    }
  }
}

/** Sessions that were lost together are told apart by their last use. */
function latestFirst(a: EndedRecord, b: EndedRecord): number {
  return b.end.at - a.end.at || b.usedAt - a.usedAt;
}
