// Makes the archive of a manifest, from any offset; see protocol/channels/transfer.ts.
import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { TRANSFER_WINDOW } from '../../protocol/channels/transfer';
import { malformed } from '../../protocol/link/frame';
import { changed, checkUnchanged, type Manifest, type ManifestEntry, openListed, unreadable } from './manifest';
import { encodeRecord } from './records';

/** One read of a file. Hashing this much holds the event loop for about a millisecond. */
export const CHUNK_BYTES = 1024 * 1024;

/** What may have been made and not have reached the receiver: a window in flight, and the chunks queued behind it. */
const REPLAY_BYTES = TRANSFER_WINDOW + 3 * CHUNK_BYTES;

/** Resolves with any error, since nothing awaits a read ahead once the transfer has been cancelled. */
async function readChunk(handle: FileHandle, at: number, size: number): Promise<Buffer | Error> {
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
  return handle.read(chunk, 0, chunk.length, at).then(
    ({ bytesRead }) => chunk.subarray(0, bytesRead),
    (error) => error,
  );
}

export class Archive {
  /** Bytes of the files' content that have been read. */
  contentRead = 0;
  private chunks = this.make();
  /** The latest chunks, so that going on after a lost link reads nothing twice. They span `start` to `end`. */
  private recent: Buffer[] = [];
  private start = 0;
  private end = 0;

  constructor(private readonly manifest: Manifest) {}

  /**
   * If one end is a new daemon, the offset lies outside the latest chunks. The archive is then made from its start, and
   * the chunks before the offset are yielded empty.
   */
  async *from(offset: number): AsyncGenerator<Buffer> {
    if (offset < this.start) await this.rewind();
    let at = this.start;
    for (const chunk of [...this.recent]) {
      if (at + chunk.length > offset) yield chunk.subarray(Math.max(offset - at, 0));
      at += chunk.length;
    }
    for (let chunk = await this.next(); chunk; chunk = await this.next()) {
      yield chunk.subarray(Math.max(offset - (this.end - chunk.length), 0));
    }
    if (offset > this.end) throw malformed('an offset past the end of a transfer');
  }

  /** Closes the file that is being read. */
  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }

  private async rewind(): Promise<void> {
    await this.close();
    this.chunks = this.make();
    this.recent = [];
    this.start = this.end = this.contentRead = 0;
  }

  private async next(): Promise<Buffer | undefined> {
    const { done, value: chunk } = await this.chunks.next();
    if (done) return undefined;
    this.recent.push(chunk);
    this.end += chunk.length;
    while (this.end - this.start - (this.recent[0]?.length ?? 0) >= REPLAY_BYTES)
      this.start += this.recent.shift()?.length ?? 0;
    return chunk;
  }

  private async *make(): AsyncGenerator<Buffer, undefined> {
    const hash = createHash('sha256');
    for (const entry of this.manifest.entries) {
      for await (const chunk of this.chunksOf(entry)) {
        hash.update(chunk);
        yield chunk;
      }
    }
    yield encodeRecord({ kind: 'end', digest: hash.digest() });
  }

  private async *chunksOf(entry: ManifestEntry): AsyncGenerator<Buffer> {
    const { depth, name, path, file } = entry;
    if (!file) return yield encodeRecord({ kind: 'folder', depth, name });
    const handle = await openListed(path).catch((error) => Promise.reject(unreadable(error, name)));
    try {
      await checkUnchanged(handle, entry);
      yield encodeRecord({ kind: 'file', depth, name, size: file.size, mode: file.mode & 0o777 });
      // Each read runs on another thread while the chunk before it is hashed and sent.
      let reading = readChunk(handle, 0, file.size);
      for (let at = 0; at < file.size; ) {
        const chunk = await reading;
        if (chunk instanceof Error) throw unreadable(chunk, name);
        if (chunk.length === 0) throw changed(name);
        at += chunk.length;
        reading = readChunk(handle, at, file.size);
        this.contentRead += chunk.length;
        yield chunk;
      }
      await checkUnchanged(handle, entry);
    } finally {
      await handle.close();
    }
  }
}
