// All that a daemon keeps of its sessions on disk: a saver for each one that runs, and the list of those that have ended.

import { EventEmitter } from 'node:events';
import * as v from 'valibot';
import { savesFolder } from '../../../machine/saved/folder';
import { keyId, OutputKeys } from '../../../machine/saved/keys';
import type { EndedRecord } from '../../../machine/saved/records';
import { loadSettings, type SaveMode } from '../../../machine/settings';
import { NO_BYTES } from '../../../protocol/bytes';
import { messageOf } from '../../../protocol/failure';
import { OutputKey } from '../../../protocol/fields';
import type { Hello } from '../../../protocol/messages';
import type { SessionEnd } from '../../../protocol/session';
import { plural, withoutRepeats } from '../../../protocol/text';
import { within } from '../../../protocol/wait';
import type { Lifecycle } from '../../lifecycle';
import type { Log } from '../../log';
import type { SavedLog } from '../output/output-log';
import type { Arrival } from '../sessions';
import { EndedSessions } from './ended';
import { SaveFiles } from './files';
import { writeOutput } from './output-file';
import { replayedModel } from './replay';
import { readSessionOutput, type SaverSource, SessionSaver, savesOutput } from './saver';

/** How long a stop or an upgrade waits for the disk. It is less than a handover step may take. */
const DISK_WAIT_MS = 15_000;

/** The next daemon must use the same folder and keys, even if the host name has changed or the key file is gone. */
export const SavedSaves = v.object({
  savesFolder: v.optional(v.string()),
  outputKeys: v.optional(v.array(OutputKey)),
});
type SavedSaves = v.InferOutput<typeof SavedSaves>;

export class Saves {
  /** `keys`: a client has handed a key back. */
  readonly events = new EventEmitter<{ keys: [] }>();
  readonly ended: EndedSessions;
  readonly files: SaveFiles;
  private readonly savers = new Map<SaverSource, SessionSaver>();
  /** The `save` setting as last read. Undefined while the settings have never been readable. */
  private mode: SaveMode | undefined;
  private readonly noteProblem: (text: string) => void;

  constructor(
    private readonly socket: string,
    private readonly lifecycle: Pick<Lifecycle, 'rules' | 'review'>,
    private readonly log: Log,
    saved?: SavedSaves,
  ) {
    const folder = saved?.savesFolder ?? savesFolder(socket);
    const keys = new OutputKeys(folder, saved?.outputKeys);
    this.files = new SaveFiles(folder, keys, log, () => lifecycle.review());
    this.ended = new EndedSessions(this.files, log, this.held);
    this.noteProblem = withoutRepeats(log.note);
  }

  /** What keeps the daemon from exiting: writes in progress, and ended sessions that wait for room on the disk. */
  get pending(): number {
    return this.files.pending + this.ended.unsaved;
  }

  get keepsNothing(): boolean {
    return this.mode === 'off';
  }

  save(): SavedSaves {
    return { savesFolder: this.files.folder, outputKeys: this.files.keys.all };
  }

  /** The settings are read for each save, so a change applies to sessions that run. */
  readonly readMode = async (): Promise<SaveMode | undefined> => {
    try {
      this.mode = (await loadSettings()).save;
    } catch (error) {
      if (!this.mode) this.noteProblem(`no output is saved, because of ${messageOf(error)}`);
    }
    return this.mode;
  };

  /** The keys field of the hello to a remote client that is not read-only. */
  shareKey(): Hello['outputKeys'] {
    this.ended.noteKeyShared();
    this.files.storeKeys();
    return { current: this.files.keys.current, missing: this.ended.missingKeys };
  }

  /** Takes the keys that a client has returned, but only those that some ended session needs. */
  takeKeys(keys: string[]): void {
    const { missingKeys } = this.ended;
    for (const key of keys) if (missingKeys.includes(keyId(key))) this.files.keys.add(key);
    this.files.storeKeys();
    this.events.emit('keys');
    // Their titles and attention may have become readable.
    for (const { id } of missingKeys.length > 0 ? this.ended.all() : []) this.ended.events.emit('change', id);
  }

  track(session: SaverSource, { isNew, onDisk }: Arrival): void {
    const { socket, files, readMode: mode, held } = this;
    const { restoredFrom, keepsEarlier } = session.facts;
    // The session that it was restored from is erased only once this one is whole on disk.
    let earlier = keepsEarlier ? undefined : restoredFrom;
    const onSaved = () => {
      if (earlier) void this.ended.erase(earlier);
      earlier = undefined;
    };
    const saver = new SessionSaver(session, { socket, files, mode, held, onSaved }, { isNew });
    this.savers.set(session, saver);
    this.ended.noteRunning(session.facts);
    if (restoredFrom && isNew) void saver.save();
    else if (!onDisk || files.bytesOf(session.id) === 0) saver.changed();
  }

  isOnDisk(session: SaverSource): boolean {
    return this.savers.get(session)?.unsaved === false && this.files.pending === 0;
  }

  /** The record that `keep` would store for this session, which has just ended. */
  endedRecord(session: SaverSource, end: SessionEnd): EndedRecord | undefined {
    const record = this.savers.get(session)?.record(this.mode);
    return record && { ...record, end: this.ended.stamp(end) };
  }

  /** Lists a session as ended. Resolves when all of it is on disk or it has been erased, and its model is not needed. */
  keep(session: SaverSource, record: EndedRecord): Promise<void> {
    const saver = this.savers.get(session) as SessionSaver;
    this.savers.delete(session);
    return new Promise((resolve) =>
      this.ended.add(record, {
        write: (files, { name, end, superseded, seen }) => saver.write(files, { name, end, superseded, seen }),
        read: async () => (savesOutput(this.mode) ? { saved: await saver.currentOutput() } : {}),
        done: () => resolve(saver.close()),
      }),
    );
  }

  /** As `keep`, for a session that ended under a daemon which died before it had saved that. */
  keepRecovered(record: EndedRecord, recent: SavedLog | undefined): Promise<void> {
    const { files } = this;
    const read = async () => ({
      checkpoint: replayedModel(record, await readSessionOutput(files, record), recent).save(),
      output: NO_BYTES,
    });
    return new Promise((done) =>
      this.ended.add(record, {
        write: async (own, latest) => {
          const mode = await this.readMode();
          const keys = mode === 'encrypted' ? files.keys : undefined;
          await own.writeRecord(latest);
          if (savesOutput(mode)) await writeOutput(own.outputPath, await read(), { keys, keepOld: false });
          if (mode && record.restoredFrom && !record.keepsEarlier) void this.ended.erase(record.restoredFrom);
        },
        read: async () => ({ saved: await read() }),
        done,
      }),
    );
  }

  /** Erases the files of a session that its owner has ended. */
  erase(session: SaverSource): void {
    const { id, restoredFrom, keepsEarlier } = session.facts;
    this.savers.get(session)?.close();
    this.savers.delete(session);
    if (restoredFrom && !keepsEarlier) void this.ended.erase(restoredFrom);
    void this.ended.erase(id);
  }

  /** Retries failed writes. Resolves when every write has finished or failed again, or after DISK_WAIT_MS. */
  async drained(): Promise<void> {
    this.ended.retry();
    await within(DISK_WAIT_MS, this.files.idle());
  }

  /** This daemon is leaving, and writes nothing more. */
  close(): void {
    for (const saver of this.savers.values()) saver.close();
    this.savers.clear();
    if (this.ended.unsaved > 0)
      this.log.note(`the last output of ${plural(this.ended.unsaved, 'session')} could not be saved`);
    if (this.ended.all().some(({ encrypted }) => encrypted)) this.files.storeKeys();
    this.ended.close();
  }

  /** Whether an upgrade is under way, so that the new daemon may be about to take over the files. */
  readonly held = (): boolean => this.lifecycle.rules.holdsSaves === true;
}
