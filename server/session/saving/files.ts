// Reads, writes and erases the files of saved sessions, off the event loop and in order for each session.

import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import { claimSavesFolder } from '../../../machine/saved/folder';
import type { OutputKeys } from '../../../machine/saved/keys';
import { generationsOf, type SessionRecord, savePath } from '../../../machine/saved/records';
import { ignoringErrors, messageOf } from '../../../protocol/failure';
import { withoutRepeats } from '../../../protocol/text';
import { Condition } from '../../../protocol/wait';
import type { Log } from '../../log';
import { replaceFile } from './durable';
import { type FoundOutput, outputFilesOf, readOutput } from './output-file';

/** Sessions that are written at once. Each may hold a whole history in memory, and Node has four threads for files. */
const QUEUES = 3;

/** The files of one session. `SaveFiles.run` lends them to one action at a time. */
export interface SessionFiles {
  readonly outputPath: string;
  writeRecord(record: SessionRecord, options?: { keepOld: boolean }): Promise<void>;
  removeOutput(): Promise<void>;
  removeAll(): Promise<void>;
}

export class SaveFiles {
  /** Actions that have not finished. */
  pending = 0;
  private readonly queues = Array.from({ length: QUEUES }, () => pLimit(1));
  private readonly progress = new Condition();
  private readonly noteProblem: (text: string) => void;

  constructor(
    readonly folder: string,
    readonly keys: OutputKeys,
    log: Log,
    private readonly onIdle: () => void,
  ) {
    this.noteProblem = withoutRepeats(log.note);
  }

  outputPath(id: string): string {
    return savePath(this.folder, id, 'output');
  }

  /** The size of all of a session's files. */
  bytesOf(id: string): number {
    const paths = [...generationsOf(savePath(this.folder, id, 'json')), ...outputFilesOf(this.outputPath(id))];
    return paths.reduce((total, path) => total + (ignoringErrors(() => statSync(path).size) ?? 0), 0);
  }

  /** Runs the action after every earlier action on this session's files. */
  run<Value>(id: string, action: (files: SessionFiles) => Promise<Value>): Promise<Value> {
    const queue = this.queues[id.charCodeAt(0) % QUEUES] as ReturnType<typeof pLimit>;
    this.pending++;
    return queue(() => action(this.filesOf(id))).finally(() => {
      if (--this.pending > 0) return;
      this.progress.notify();
      this.onIdle();
    });
  }

  /** As `run`, but a failure is logged, since it must stop no session. Resolves with whether the action succeeded. */
  attempt(id: string, action: (files: SessionFiles) => Promise<unknown>): Promise<boolean> {
    return this.run(id, action).then(
      () => true,
      (error) => this.report(error),
    );
  }

  readOutput(id: string): Promise<FoundOutput> {
    return this.run(id, ({ outputPath }) => readOutput(outputPath, this.keys));
  }

  /** Writes the key file. A failure is only logged: the keys stay in memory, in this daemon and its successors. */
  storeKeys(): void {
    try {
      this.keys.store();
    } catch (error) {
      this.report(error);
    }
  }

  /** Logs a disk error, unless it repeats the previous one. */
  report(error: unknown): false {
    this.noteProblem(`cannot use the saved sessions in ${this.folder}: ${messageOf(error).replace(/, \w+ '.*/, '')}`);
    return false;
  }

  idle(): Promise<void> {
    return this.progress.until(() => this.pending === 0);
  }

  private filesOf(id: string): SessionFiles {
    const [recordPath, outputPath] = [savePath(this.folder, id, 'json'), this.outputPath(id)];
    // The oldest file goes first, so that a removal which is cut short brings back no older generation.
    const remove = async (paths: string[]) => {
      for (const path of paths.reverse()) for (const each of [`${path}.new`, path]) await rm(each, { force: true });
    };
    return {
      outputPath,
      writeRecord: async (record, options) => {
        claimSavesFolder(this.folder);
        await replaceFile(recordPath, `${JSON.stringify(record)}\n`, options);
      },
      removeOutput: () => remove(outputFilesOf(outputPath)),
      removeAll: () => remove([...generationsOf(recordPath), ...outputFilesOf(outputPath)]),
    };
  }
}
