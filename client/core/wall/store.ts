import { join } from 'node:path';
import { readUserFile, writePrivate } from '../../../machine/files';
import { stateFolder } from '../../../machine/folders';
import { withLock } from '../../../machine/lock';
import { Failure, messageOf } from '../../../protocol/failure';
import { withoutRepeats } from '../../../protocol/text';
import { type Entry, formatWall, parseWall, type WallLine, withEntry, withoutEntry } from './file';

/** Damaged lines that are named one by one. More would bury the wall under notices. */
const FAULTS_NAMED = 4;

export class WallStore {
  private readonly path = join(stateFolder(), 'wall');
  private writes = Promise.resolve();
  private readonly complain = withoutRepeats((text) => this.notify(`the wall file was not updated: ${text}`));

  constructor(private readonly notify: (text: string) => void) {}

  /** The sessions in the file, oldest first. Throws where it cannot be read. */
  entries(): Entry[] {
    const lines = this.read();
    const faults = lines.flatMap(({ fault }, index) => (fault ? { fault, number: index + 1 } : []));
    for (const { fault, number } of faults.slice(0, FAULTS_NAMED)) {
      this.notify(`line ${number} of ${this.path} is damaged and was skipped: ${fault}`);
    }
    const others = faults.slice(FAULTS_NAMED).map(({ number }) => number);
    if (others.length > 0) this.notify(`also damaged: line ${others.slice(0, 50).join(', ')}`);
    return lines.flatMap(({ entry }) => entry ?? []);
  }

  remember(entry: Entry): void {
    this.change((lines) => withEntry(lines, entry));
  }

  forget(entry: Entry): void {
    this.change((lines) => withoutEntry(lines, entry));
  }

  /** Adds no line where the session has none. */
  rename(id: string, name: string): void {
    this.change((lines) => {
      const { entry } = lines.find((line) => line.entry?.id === id) ?? {};
      return entry ? withEntry(lines, { ...entry, name }) : lines;
    });
  }

  /** Resolves when every change so far is in the file. */
  written(): Promise<void> {
    return this.writes;
  }

  private read(): WallLine[] {
    const text = readUserFile(this.path, (summary, advice) => new Failure('wall_format', summary, advice));
    try {
      return parseWall(text ?? '');
    } catch (error) {
      throw new Error(`cannot use the wall file ${this.path}: ${messageOf(error)}`);
    }
  }

  private change(edit: (lines: WallLine[]) => WallLine[]): void {
    this.writes = this.writes.then(() => this.rewrite(edit)).catch((error) => this.complain(messageOf(error)));
  }

  /** Most attaches change nothing, and take no lock. Under the lock the file is read again, as it is by then. */
  private async rewrite(edit: (lines: WallLine[]) => WallLine[]): Promise<void> {
    const lines = this.read();
    if (formatWall(edit(lines)) === formatWall(lines)) return;
    await withLock(this.path, () => writePrivate(this.path, formatWall(edit(this.read())), { durable: false }));
  }
}
