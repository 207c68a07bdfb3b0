// Keeps one running session's record and output on disk, a few seconds behind it at most.
import { type EndedRecord, RECORD_FORMAT, type SessionRecord } from '../../machine/session-records';
import type { SaveMode } from '../../machine/settings';
import { NO_BYTES } from '../../protocol/bytes';
import type { SavedModel } from '../../terminal/saved';
import type { Session } from '../session/session';
import { runSteps } from '../time-slicer';
import type { SaveFiles } from './files';
import { appendOutput, writeOutput } from './output-file';

/** A change after a quiet time is saved this soon, and further ones this often. With the writing, that is within 5 s. */
export const SAVE_MS = { first: 1000, every: 3500 };

/** After a second failure in a row, as on a full disk, a quiet session tries again this often. */
const RETRY_MS = 30_000;

/** Output is appended up to the size of its checkpoint, within these bounds. Replaying the most takes about 0.1 s. */
const APPENDED = { least: 256 * 1024, most: 2 * 1024 * 1024 };

export interface SaverContext {
  socket: string;
  files: SaveFiles;
  /** Undefined where the settings cannot be read. They may ask for no output on disk, or for all of it. */
  mode(): Promise<SaveMode | undefined>;
  /** All that the settings ask for is on disk. */
  onSaved(): void;
  /** An upgrade is under way, and the files may be the new daemon's next. */
  held(): boolean;
}

export class SessionSaver {
  /** Something has changed since the last save that succeeded. */
  unsaved = false;
  private timer: NodeJS.Timeout | undefined;
  private savedAt = -Infinity;
  private failures = 0;
  private closed = false;
  private writtenRecord = '';
  /** The mode of the last save. */
  private mode: SaveMode | undefined;
  /** A checkpoint that is yet to be written, and that the log goes on from. */
  private checkpoint: SavedModel | undefined;
  /** The output file, while it can be appended to: the offset that it has reached, and how much more it may take. */
  private file: { offset: number; room: number } | undefined;
  private resized = false;

  /** A new session has printed nothing yet, so its first checkpoint needs no emulator. */
  constructor(
    private readonly session: Session,
    private readonly context: SaverContext,
    { isNew }: { isNew: boolean },
  ) {
    this.checkpoint = isNew ? session.model.save() : undefined;
    session.events.on('output', this.changed).on('change', this.changed).on('attention', this.changed);
    session.events.on('resize', () => {
      this.resized = true;
      this.changed();
    });
  }

  readonly changed = (): void => {
    this.unsaved = true;
    this.timer ??= this.saveAfter(Math.max(SAVE_MS.first, this.savedAt + SAVE_MS.every - performance.now()));
  };

  /** Resolves with whether it succeeded. */
  async save(end?: EndedRecord['end']): Promise<boolean> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.savedAt = performance.now();
    this.unsaved = false;
    const saved = await this.context.files.attempt(this.session.id, () => this.write(end));
    this.failures = saved ? 0 : this.failures + 1;
    if (saved) return true;
    this.unsaved = true;
    if (this.failures === 1) this.changed();
    else setTimeout(this.changed, RETRY_MS).unref();
    return false;
  }

  /** Nothing more is written, not even by a save that has begun. */
  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  /** Without history, all that programs print or people type is left out: the title, attention, and a job's arguments. */
  record(mode: SaveMode | undefined): SessionRecord {
    const { facts, model, clients, activity, attention, split } = this.session;
    const { id, name, tags, command, login = false, history, createdAt, restoredFrom } = facts;
    const { cwd, running } = activity;
    return {
      ...{ format: RECORD_FORMAT, id, socket: this.context.socket, name, tags, command, login, cwd },
      ...(mode === 'history'
        ? { running, title: model.title, ...attention.save() }
        : { running: running?.split(' ')[0], title: '' }),
      ...{ size: model.size, history, createdAt, usedAt: clients.usedAt, restoredFrom, split },
    };
  }

  private saveAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      this.timer = undefined;
      if (this.closed || this.session.ended) return;
      if (this.context.held()) this.changed();
      else void this.save();
    }, ms).unref();
  }

  private async write(end?: EndedRecord['end']): Promise<void> {
    const { files } = this.context;
    const { id } = this.session;
    const mode = await this.context.mode();
    if (mode !== 'off') await this.session.activity.refresh();
    if (this.closed) return;
    if (mode && mode !== 'history' && mode !== this.mode) {
      await files.remove(id);
      this.forgetFiles();
    }
    this.mode = mode;
    if (mode === 'off') return this.context.onSaved();
    try {
      const record = { ...this.record(mode), end };
      const text = JSON.stringify(record);
      if (text !== this.writtenRecord) await files.writeRecord(record);
      this.writtenRecord = text;
      if (mode === 'history') await this.writeOutput(files.path(id, 'output'));
      if (mode && !this.closed) this.context.onSaved();
    } catch (error) {
      this.forgetFiles();
      throw error;
    }
  }

  private forgetFiles(): void {
    this.writtenRecord = '';
    this.file = this.checkpoint = undefined;
  }

  /** The log from this offset on, if replaying it gives the present screen, and it is no more than `room`. */
  private outputSince(offset: number, room: number): Uint8Array | undefined {
    const { log } = this.session;
    const usable = !this.resized && offset >= log.start && log.end - offset <= room;
    return usable ? new Uint8Array(log.read(offset, log.end - offset)) : undefined;
  }

  private async writeOutput(path: string): Promise<void> {
    const { file } = this;
    const more = file && this.outputSince(file.offset, file.room);
    if (file && more) {
      if (more.length > 0 && !this.closed) await appendOutput(path, more);
      this.file = { offset: file.offset + more.length, room: file.room - more.length };
      return;
    }
    const output = this.checkpoint && this.outputSince(this.checkpoint.offset, APPENDED.least);
    const checkpoint = (output && this.checkpoint) || (await this.takeCheckpoint());
    this.checkpoint = undefined;
    if (this.closed) return;
    const size = await writeOutput(path, { checkpoint, output: output ?? NO_BYTES });
    const taken = output?.length ?? 0;
    const room = Math.min(Math.max(size, APPENDED.least), APPENDED.most) - taken;
    this.file = { offset: checkpoint.offset + taken, room };
  }

  private async takeCheckpoint(): Promise<SavedModel> {
    const { session } = this;
    await session.access.whenReady();
    session.markUsed();
    this.resized = false;
    return runSteps(session.model.saveSteps());
  }
}
