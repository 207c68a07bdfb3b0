// Keeps one running session's record and output on disk, a few seconds behind it at most.

import { rm } from 'node:fs/promises';
import { type EndedRecord, RECORD_FORMAT, type SessionRecord, storedFacts } from '../../../machine/saved/records';
import type { SaveMode } from '../../../machine/settings';
import { NO_BYTES } from '../../../protocol/bytes';
import type { SavedModel } from '../../../terminal/saved';
import type { Session } from '../session';
import type { Restoration } from './ended';
import type { SaveFiles, SessionFiles } from './files';
import type { SavedOutput } from './output-file';
import { appendOutput, keepUnencryptedCopy, readOutput, unencryptedCopyOf, writeOutput } from './output-file';

/** A change after a quiet time is saved this soon, and further ones this often. With the writing, that is within 5 s. */
export const SAVE_MS = { first: 1000, every: 3500 };

/**
 * A save in the middle of a fast flood slows the flood, and is out of date at once. So the saver asks this often
 * whether the flood is over, until the oldest unsaved change has this age.
 */
export const FLOOD_WAIT_MS = { step: 100, most: 4000 };

/**
 * Output is appended to a file until it reaches the size of the file's checkpoint, within these bounds. Then a new
 * checkpoint is written. Replaying the upper bound takes about 0.1 s.
 */
const APPENDED = { least: 256 * 1024, most: 2 * 1024 * 1024 };

/** What a saver needs of its session. */
export type SaverSource = Pick<
  Session,
  'id' | 'facts' | 'events' | 'model' | 'log' | 'disk' | 'ended' | 'checkpoint' | 'recordedState' | 'mergeSavedOutput'
> & { activity: { refresh(): Promise<void> }; pty: { flooding: boolean } };

export interface SaverContext {
  socket: string;
  files: SaveFiles;
  /** Undefined if the settings cannot be read. Output is then neither saved nor erased. */
  mode(): Promise<SaveMode | undefined>;
  /** Called when all that the settings ask for is on disk. */
  onSaved(): void;
  /** Whether an upgrade is under way, so that the new daemon may be about to take over the files. */
  held(): boolean;
}

export function savesOutput(mode: SaveMode | undefined): boolean {
  return mode === 'encrypted' || mode === 'history';
}

export class SessionSaver {
  /** Something has changed since the last save that succeeded. */
  unsaved = false;
  private timer: NodeJS.Timeout | undefined;
  private savedAt = -Infinity;
  /** When the oldest change that is not saved was made. */
  private changedAt = 0;
  private closed = false;
  private writtenRecord = '';
  /** The mode of the last save that succeeded. */
  private mode: SaveMode | undefined;
  /** A checkpoint that has not been written yet. The log has the output that follows it. */
  private checkpoint: SavedModel | undefined;
  /** The output file, while it can be appended to: the offset that it has reached, and how much more it may take. */
  private file: { offset: number; room: number } | undefined;
  private resized = false;

  /** A new session has printed nothing yet, so its first checkpoint needs no emulator. */
  constructor(
    private readonly session: SaverSource,
    private readonly context: SaverContext,
    { isNew }: { isNew: boolean },
  ) {
    this.checkpoint = isNew ? session.model.save() : undefined;
    session.events.on('output', this.changed).on('change', this.changed).on('attention', this.changed);
    session.events.on('status', this.changed);
    session.events.on('resize', () => {
      this.resized = true;
      this.changed();
    });
  }

  readonly changed = (): void => {
    if (!this.unsaved) this.changedAt = performance.now();
    this.unsaved = true;
    this.timer ??= this.saveAfter(Math.max(SAVE_MS.first, this.savedAt + SAVE_MS.every - performance.now()));
  };

  /** A save that fails, as on a full disk, is tried again. */
  async save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.savedAt = performance.now();
    this.unsaved = false;
    if (!(await this.context.files.attempt(this.session.id, (files) => this.write(files)))) this.changed();
  }

  /** Nothing more is written, not even by a save that has begun. */
  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  record(mode: SaveMode | undefined): SessionRecord {
    const { id, name, tags, command, login = false } = this.session.facts;
    const { history, createdAt, restoredFrom, keepsEarlier } = this.session.facts;
    const { privateFacts, ...state } = this.session.recordedState();
    return {
      ...{ format: RECORD_FORMAT, id, socket: this.context.socket, name, tags, command, login },
      ...{ history, createdAt, restoredFrom, keepsEarlier, ...state },
      ...storedFacts(privateFacts, mode, this.context.files.keys),
    };
  }

  /** The session's output as it is now. */
  async currentOutput(): Promise<SavedOutput> {
    return { checkpoint: await this.session.checkpoint(), output: NO_BYTES };
  }

  /** `ending` is given for the last save, when the session has ended. */
  async write(files: SessionFiles, ending?: Pick<EndedRecord, 'name' | 'end' | 'superseded' | 'seen'>): Promise<void> {
    const { session, context } = this;
    const mode = await context.mode();
    if (mode !== 'off') await session.activity.refresh();
    if (this.closed || (session.ended && !ending)) return;
    const { cleared } = session.disk;
    // Nothing that was saved in another mode, or before a `clear`, may stay in an older generation.
    const startsAfresh = cleared || mode !== this.mode;
    if (startsAfresh) this.writtenRecord = '';
    if (cleared || (this.mode && mode !== this.mode)) this.file = this.checkpoint = undefined;
    session.disk.cleared = false;
    try {
      if (mode === 'off') await files.removeAll();
      else if (cleared || (mode === 'names' && startsAfresh)) await files.removeOutput();
      if (mode !== 'off') await this.writeRecord(files, mode, ending, !startsAfresh);
      if (cleared || mode === 'names' || mode === 'off') session.disk.unread = false;
      if (savesOutput(mode)) await this.writeOutput(files, mode === 'encrypted', { startsAfresh, cleared });
    } catch (error) {
      session.disk.cleared ||= cleared;
      this.writtenRecord = '';
      this.file = this.checkpoint = undefined;
      throw error;
    }
    this.mode = mode;
    session.disk.savedTo = this.file?.offset ?? 0;
    session.events.emit('saved');
    if (mode && !this.closed) context.onSaved();
  }

  private saveAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      this.timer = undefined;
      if (this.closed || this.session.ended) return;
      const mayWait = performance.now() + FLOOD_WAIT_MS.step - this.changedAt <= FLOOD_WAIT_MS.most;
      if (this.context.held()) this.changed();
      else if (mayWait && this.session.pty.flooding) this.timer = this.saveAfter(FLOOD_WAIT_MS.step);
      else void this.save();
    }, ms).unref();
  }

  private async writeRecord(
    files: SessionFiles,
    mode: SaveMode | undefined,
    ending: object | undefined,
    keepOld: boolean,
  ) {
    // Encrypting gives other bytes each time, so changes are looked for in the clear.
    const text = JSON.stringify({ ...this.record(savesOutput(mode) ? 'history' : mode), ...ending });
    const record = { ...this.record(mode), ...ending };
    if (mode === 'encrypted') this.context.files.storeKeys();
    if (text !== this.writtenRecord) await files.writeRecord(record, { keepOld });
    this.writtenRecord = text;
  }

  /** The log from this offset on, if replaying it gives the present screen, and it is no more than `room`. */
  private outputSince(offset: number, room: number): Uint8Array | undefined {
    const { log, disk } = this.session;
    const usable = !this.resized && !disk.cleared && offset >= log.start && log.end - offset <= room;
    return usable ? new Uint8Array(log.read(offset, log.end - offset)) : undefined;
  }

  private async writeOutput(
    { outputPath: path }: SessionFiles,
    encrypted: boolean,
    { startsAfresh, cleared }: { startsAfresh: boolean; cleared: boolean },
  ): Promise<void> {
    const { session, file } = this;
    const { files } = this.context;
    const keys = encrypted ? files.keys : undefined;
    const more = file && this.outputSince(file.offset, file.room);
    if (file && more) {
      if (more.length > 0 && !this.closed) await appendOutput(path, more, keys);
      this.file = { offset: file.offset + more.length, room: file.room - more.length };
      return;
    }
    if (session.disk.unread) session.mergeSavedOutput(await readSessionOutput(files, session.facts));
    const { restoredFrom } = session.facts;
    if (encrypted && startsAfresh && !cleared && !this.mode) {
      await keepUnencryptedCopy(path, path);
      if (restoredFrom && session.disk.savedTo === 0) await keepUnencryptedCopy(files.outputPath(restoredFrom), path);
    }
    const output = this.checkpoint && this.outputSince(this.checkpoint.offset, APPENDED.least);
    this.resized = false;
    const checkpoint = (output && this.checkpoint) || (await session.checkpoint());
    this.checkpoint = undefined;
    if (this.closed) return;
    const size = await writeOutput(path, { checkpoint, output: output ?? NO_BYTES }, { keys, keepOld: !startsAfresh });
    if (!encrypted && startsAfresh) await rm(unencryptedCopyOf(path), { force: true });
    const taken = output?.length ?? 0;
    const room = Math.min(Math.max(size, APPENDED.least), APPENDED.most) - taken;
    this.file = { offset: checkpoint.offset + taken, room };
  }
}

/** Reads a session's saved output. One that was only just restored has none yet, and gets the earlier session's. */
export async function readSessionOutput(
  files: SaveFiles,
  { id, restoredFrom }: Restoration,
): Promise<SavedOutput | undefined> {
  const read = async (each: string) => (await readOutput(files.outputPath(each), files.keys)).saved;
  return (await read(id)) ?? (restoredFrom ? await read(restoredFrom) : undefined);
}
