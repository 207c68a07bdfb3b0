// Lists what a transfer will send. Nothing that is not on the list is read later.
import { constants, type Stats } from 'node:fs';
import { access, type FileHandle, lstat, open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import {
  type Contents,
  type Located,
  TRANSFER_ENTRIES_MAX,
  TRANSFER_NAMES_MAX,
} from '../../protocol/channels/transfer';
import { Failure } from '../../protocol/failure';
import { fileFailure } from './file-failure';

/** How much of a file's end is compared, to tell a log that has grown from a file that has been rewritten. */
const TAIL_BYTES = 1024;

const PACK_THEM = 'pack them with tar first';

export interface ManifestEntry {
  depth: number;
  name: string;
  /** In latin1, which keeps the bytes of a name that is not UTF-8. */
  path: string;
  /** Undefined for a folder. Only a file that the user has named has a `tail`. */
  file?: Pick<Stats, 'size' | 'mode' | 'ino' | 'mtimeMs'> & { tail?: Buffer };
}

export interface Manifest {
  contents: Contents;
  entries: ManifestEntry[];
  /** Sockets, devices, pipes, and links that lead to anything but a file in the same named folder. */
  leftOut: number;
}

const bytesOf = (path: string) => Buffer.from(path, 'latin1');

export function unreadable(error: unknown, name: string): Failure {
  return fileFailure(error, `cannot read ${name}`, 'check its name and its permissions');
}

export function changed(name: string): Failure {
  return new Failure('failed', `${name} changed while it was being sent`, 'try again, or send a copy');
}

/** Without O_NONBLOCK, opening would hang if a pipe had taken the file's place. */
export function openListed(path: string): Promise<FileHandle> {
  return open(bytesOf(path), constants.O_RDONLY | constants.O_NONBLOCK);
}

async function tailOf(handle: FileHandle, size: number): Promise<Buffer> {
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  await handle.read(tail, 0, tail.length, size - tail.length);
  return tail;
}

/** Throws unless the file still has the content that was listed. It may have more behind that, as a live log has. */
export async function checkUnchanged(handle: FileHandle, { name, file }: ManifestEntry): Promise<void> {
  const { ino, size, mtimeMs } = await handle.stat();
  if (ino !== file?.ino) throw changed(name);
  if (size === file.size && mtimeMs === file.mtimeMs) return;
  if (size <= file.size || !file.tail?.equals(await tailOf(handle, file.size))) throw changed(name);
}

class Lister {
  readonly entries: ManifestEntry[] = [];
  leftOut = 0;

  constructor(private readonly signal?: AbortSignal) {}

  async addNamed({ name, path }: Located): Promise<void> {
    const stats = await stat(bytesOf(path));
    const entry = { depth: 0, name, path };
    if (stats.isDirectory()) return this.addFolder(entry, path);
    if (!stats.isFile()) throw new Failure('failed', `${name} is not a file or a folder`, 'copy it to a file first');
    const handle = await openListed(path);
    try {
      // The files of /proc claim to be empty, and would arrive so.
      if (stats.size === 0 && (await handle.read(Buffer.alloc(1), 0, 1, 0)).bytesRead > 0) throw changed(entry.name);
      this.add(entry, stats, await tailOf(handle, stats.size));
    } finally {
      await handle.close();
    }
  }

  private add(entry: ManifestEntry, stats?: Stats, tail?: Buffer): void {
    this.signal?.throwIfAborted();
    if (this.entries.length === TRANSFER_ENTRIES_MAX)
      throw new Failure('too_large', `that is more than ${TRANSFER_ENTRIES_MAX} files and folders`, PACK_THEM);
    const file = stats && { size: stats.size, mode: stats.mode, ino: stats.ino, mtimeMs: stats.mtimeMs, tail };
    this.entries.push({ ...entry, file });
  }

  private async addFolder(folder: ManifestEntry, root: string): Promise<void> {
    this.add(folder);
    for (const name of (await readdir(bytesOf(folder.path), 'latin1')).sort()) {
      const entry = { depth: folder.depth + 1, name: bytesOf(name).toString(), path: `${folder.path}/${name}` };
      await this.addInner(entry, root).catch((error) => {
        throw unreadable(error, bytesOf(entry.path).toString());
      });
    }
  }

  /** A link out of the named folder would send what the user never chose, such as a private key. */
  private async addInner(entry: ManifestEntry, root: string): Promise<void> {
    let stats = await lstat(bytesOf(entry.path));
    if (stats.isDirectory()) return this.addFolder(entry, root);
    if (stats.isSymbolicLink()) {
      const target = await realpath(bytesOf(entry.path), 'latin1').catch(() => '');
      if (target.startsWith(`${root}/`)) stats = await lstat(bytesOf(target));
    }
    if (!stats.isFile()) {
      this.leftOut++;
      return;
    }
    await access(bytesOf(entry.path), constants.R_OK);
    this.add(entry, stats);
  }
}

/** Resolves the paths as this process sees them. A link that the user has named is followed. */
export async function locate(paths: readonly string[]): Promise<Located[]> {
  if (paths.length > TRANSFER_NAMES_MAX)
    throw new Failure('too_large', `that is more than ${TRANSFER_NAMES_MAX} names`, 'name their folder instead');
  const one = async (given: string) => ({ path: await realpath(given, 'latin1'), name: basename(resolve(given)) });
  return Promise.all(paths.map((given) => one(given).catch((error) => Promise.reject(unreadable(error, given)))));
}

export async function listFiles(paths: readonly string[], signal?: AbortSignal): Promise<Manifest> {
  return listLocated(await locate(paths), signal);
}

export async function listLocated(files: readonly Located[], signal?: AbortSignal): Promise<Manifest> {
  const lister = new Lister(signal);
  for (const file of files) {
    await lister.addNamed(file).catch((error) => {
      throw unreadable(error, file.name);
    });
  }
  const { entries, leftOut } = lister;
  const names = entries.flatMap(({ depth, name }) => (depth === 0 ? name : []));
  const bytes = entries.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
  return { contents: { names, entries: entries.length, bytes }, entries, leftOut };
}
