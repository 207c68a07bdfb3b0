// A small key-value store in an unlinked file. The keeper has the file open too, so it outlives this process, and
// disappears when both have closed it. No /tmp cleaner can delete it, and no other program can find it by name.
//
// Entries are appended, and the last for each key counts:    key length u16 | value length u32 | key | value
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { randomId } from '../../machine/random';
import { NO_BYTES } from '../../protocol/bytes';
import { ignoringErrors } from '../../protocol/failure';

const HEAD_SIZE = 6;

/** A value this small is overwritten in place, which takes no room and cannot be torn. */
const IN_PLACE_MAX = 8;

/** The file may hold this much more than twice its live entries. */
const SLACK_BYTES = 4 * 1024 * 1024;

export class Journal {
  fd: number | undefined;
  /** `at`: where the value is in the file, if it has been written. */
  private readonly entries = new Map<string, { value: Buffer; at?: number }>();
  private end = 0;
  private liveBytes = 0;
  private incomplete = false;

  /** Reads the journal that a keeper has passed on. An entry that its daemon died in the middle of is left out. */
  static read(fd: number): Map<string, Buffer> {
    const file = Buffer.alloc(fstatSync(fd).size);
    readSync(fd, file, 0, file.length, 0);
    const values = new Map<string, Buffer>();
    for (let at = 0; at + HEAD_SIZE <= file.length; ) {
      const keyEnd = at + HEAD_SIZE + file.readUInt16LE(at);
      const end = keyEnd + file.readUInt32LE(at + 2);
      if (end > file.length) break;
      const key = file.toString('utf8', at + HEAD_SIZE, keyEnd);
      if (end > keyEnd) values.set(key, file.subarray(keyEnd, end));
      else values.delete(key);
      at = end;
    }
    return values;
  }

  /** Whether the journal has no file, has mostly dead entries in it, or has failed to write to it. */
  get needsNewFile(): boolean {
    return this.fd === undefined || this.incomplete || this.end > 2 * this.liveBytes + SLACK_BYTES;
  }

  /** The entry is in the file when this returns, unless there is no room. The bytes are copied. */
  put(key: string, bytes: Uint8Array): void {
    const known = this.entries.get(key);
    if (known?.value.equals(bytes)) return;
    const value = Buffer.from(bytes);
    this.liveBytes += value.length - (known?.value.length ?? -key.length);
    const inPlace = known?.value.length === value.length && value.length <= IN_PLACE_MAX;
    this.entries.set(key, { value, at: this.write(key, value, inPlace ? known.at : undefined) });
  }

  /** As `put`, but where there is no room the earlier value stays, and this returns false. */
  tryPut(key: string, value: Uint8Array): boolean {
    const [known, { liveBytes, incomplete }] = [this.entries.get(key), this];
    this.put(key, value);
    if (!known || this.fd === undefined || this.entries.get(key)?.at !== undefined) return true;
    this.entries.set(key, known);
    Object.assign(this, { liveBytes, incomplete });
    return false;
  }

  /** Overwrites part of a value in place, which takes no room. */
  patch(key: string, position: number, bytes: Uint8Array): void {
    const { value, at } = this.entries.get(key) ?? {};
    value?.set(bytes, position);
    if (at !== undefined) this.write(key, bytes, at + position);
  }

  delete(key: string): void {
    const known = this.entries.get(key);
    if (!known) return;
    this.entries.delete(key);
    this.liveBytes -= known.value.length + key.length;
    this.write(key, NO_BYTES);
  }

  /** Moves to a new file, in the first folder that accepts it. If none does, throws and keeps the old file. */
  renew(folders: string[]): void {
    const parts = [...this.entries].map(([key, { value }]) => encodeEntry(key, value));
    const fd = createNameless(folders, Buffer.concat(parts));
    this.close();
    this.fd = fd;
    this.end = 0;
    this.incomplete = false;
    for (const [index, entry] of [...this.entries.values()].entries()) {
      this.end += parts[index]?.length ?? 0;
      entry.at = this.end - entry.value.length;
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  /** Returns where the value is, or undefined if it could not be written. */
  private write(key: string, value: Uint8Array, inPlaceAt?: number): number | undefined {
    const { fd, end } = this;
    if (fd === undefined) return undefined;
    try {
      const bytes = inPlaceAt === undefined ? encodeEntry(key, value) : value;
      writeWhole(fd, bytes, inPlaceAt ?? end);
      if (inPlaceAt === undefined) this.end += bytes.length;
      return inPlaceAt ?? this.end - value.length;
    } catch {
      this.incomplete = true;
      ignoringErrors(() => ftruncateSync(fd, end));
      return undefined;
    }
  }
}

function encodeEntry(key: string, value: Uint8Array): Buffer {
  const head = Buffer.alloc(HEAD_SIZE);
  head.writeUInt16LE(Buffer.byteLength(key));
  head.writeUInt32LE(value.length, 2);
  return Buffer.concat([head, Buffer.from(key), value]);
}

function writeWhole(fd: number, bytes: Uint8Array, position: number): void {
  if (writeSync(fd, bytes, 0, bytes.length, position) < bytes.length) throw new Error('there is no room left');
}

function createNameless([folder = '', ...others]: string[], content: Uint8Array): number {
  const path = join(folder, `mux-journal-${randomId(8)}`);
  let fd: number | undefined;
  try {
    fd = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    writeWhole(fd, content, 0);
    return fd;
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    if (others.length === 0) throw error;
    return createNameless(others, content);
  }
}
