// Unpacks an archive from a sender that is not trusted; see protocol/channels/transfer.ts.
//
// Everything is first written to a new private folder, the staging folder, inside the destination. Each file and
// folder there is created anew, and no link is ever made, so no write can follow one. The entries move to their own
// names only once the digest has matched, and never over a name that is taken.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { type FileHandle, link, mkdir, mkdtemp, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { lengthOf } from '../../protocol/bytes';
import { ArchiveRecord, type Contents } from '../../protocol/channels/transfer';
import { codeOf, Failure, ignoringErrors } from '../../protocol/failure';
import { CHUNK_BYTES } from './archive';
import { safeName, underFreeName } from './names';
import { type ReadSome, readRecord } from './records';

export const STAGING_PREFIX = '.mux-partial-';

export interface UnpackTarget {
  folder: string;
  /** The name to save under, for each of the contents' names. It must be safe; see names.ts. */
  rename(name: string): string;
  /** A file's permissions, from those that the sender gives. */
  fileMode(mode: number): number;
  folderMode: number;
}

const NOT_AS_OFFERED = new Failure('refused', 'what came is not what was offered', 'nothing was saved');
const DAMAGED = new Failure('failed', 'what came does not match its digest', 'nothing was saved, so try again');

const stagingFolders = new Set<string>();
process.on('exit', () => {
  for (const folder of stagingFolders) ignoringErrors(() => rmSync(folder, { recursive: true, force: true }));
});

/** Makes a private folder in `parent`, and removes it when `use` has settled or the process exits. */
export async function withStagingFolder<Value>(
  parent: string,
  use: (staging: string) => Promise<Value>,
): Promise<Value> {
  const staging = await mkdtemp(join(parent, STAGING_PREFIX));
  stagingFolders.add(staging);
  try {
    return await use(staging);
  } finally {
    await rm(staging, { recursive: true, force: true });
    stagingFolders.delete(staging);
  }
}

async function writeAll(handle: FileHandle, pieces: Uint8Array[]): Promise<number> {
  const length = lengthOf(pieces);
  const { bytesWritten } = await handle.writev(pieces);
  // A disk that fills up takes a part, and reports the error only at the next write.
  if (bytesWritten < length) await handle.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
  return length;
}

/** Fails with EEXIST if anything has the name, even a dangling link. `rename` alone would replace it. */
async function moveTo(path: string, staged: string, isFolder: boolean): Promise<string> {
  if (isFolder) await mkdir(path);
  else {
    try {
      await link(staged, path);
      return path;
    } catch (error) {
      if (codeOf(error) === 'EEXIST') throw error;
      // FAT and some network file systems have no hard links.
      await (await open(path, 'wx')).close();
    }
  }
  await rename(staged, path);
  return path;
}

export class Unpacker {
  /** Bytes of the files' content that have been written. */
  contentWritten = 0;
  private readonly hash = createHash('sha256');
  /** For each entry at depth 0 so far, whether it is a folder. In the staging folder, its index is its name. */
  private readonly tops: boolean[] = [];
  /** The folders that lead to the latest entry, by depth. */
  private readonly parents: string[] = [];

  constructor(
    private readonly contents: Contents,
    private readonly target: UnpackTarget,
    private readonly readSome: ReadSome,
  ) {}

  /** Resolves with the path of each of the contents' names. If it rejects, it has removed what was incomplete. */
  async run(): Promise<string[]> {
    const { folder, folderMode } = this.target;
    await mkdir(folder, { recursive: true, mode: folderMode });
    return withStagingFolder(folder, async (staging) => {
      await this.stage(staging);
      const paths: string[] = [];
      for (const [index, name] of this.contents.names.entries()) {
        const move = (free: string) => moveTo(join(folder, free), join(staging, `${index}`), !!this.tops[index]);
        paths.push(await underFreeName(this.target.rename(name), move));
      }
      return paths;
    });
  }

  private readonly readHashed: ReadSome = async (most) => {
    const pieces = await this.readSome(most);
    for (const piece of pieces) this.hash.update(piece);
    return pieces;
  };

  private async stage(staging: string): Promise<void> {
    const { names, entries, bytes } = this.contents;
    for (let count = 0; count < entries; count++) {
      const record = await readRecord(this.readHashed, ArchiveRecord);
      if (record.kind === 'end' || record.depth > this.parents.length) throw NOT_AS_OFFERED;
      this.parents.length = record.depth;
      const parent = this.parents.at(-1);
      const name = parent ? safeName(record.name) : `${this.tops.push(record.kind === 'folder') - 1}`;
      if (this.tops.length > names.length) throw NOT_AS_OFFERED;
      // Two names may be one here, once they are safe or on a file system that ignores case.
      await underFreeName(name, (free) => this.create(join(parent ?? staging, free), record));
    }
    const end = await readRecord(this.readSome, ArchiveRecord);
    if (end.kind !== 'end' || this.tops.length < names.length || this.contentWritten < bytes) throw NOT_AS_OFFERED;
    if (!this.hash.digest().equals(end.digest)) throw DAMAGED;
  }

  private async create(path: string, record: Exclude<ArchiveRecord, { kind: 'end' }>): Promise<void> {
    if (record.kind === 'folder') {
      await mkdir(path, this.target.folderMode);
      this.parents.push(path);
      return;
    }
    const end = this.contentWritten + record.size;
    if (end > this.contents.bytes) throw NOT_AS_OFFERED;
    const handle = await open(path, 'wx', this.target.fileMode(record.mode));
    try {
      while (this.contentWritten < end) {
        const pieces = await this.readSome(Math.min(end - this.contentWritten, CHUNK_BYTES));
        // The write runs on another thread while the pieces are hashed.
        const writing = writeAll(handle, pieces);
        for (const piece of pieces) this.hash.update(piece);
        this.contentWritten += await writing;
      }
    } finally {
      await handle.close();
    }
  }
}
