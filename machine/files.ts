// Reading and writing the small files that mux keeps.

import { isUtf8 } from 'node:buffer';
import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { codeOf, type Failure, ignoringErrors, messageOf } from '../protocol/failure';

/** Makes the failure that a reader throws, with the code and the exit status that its caller wants. */
export type Fail = (summary: string, advice: string) => Failure;

/** Drops a byte order mark, and turns each line ending into LF. A byte that is not UTF-8 becomes U+FFFD. */
function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
}

/** Throws unless the bytes are UTF-8. `name` is the file that they came from. */
export function decodeUserText(bytes: Uint8Array, name: string, fail: Fail): string {
  const text = decodeText(bytes);
  if (isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
  throw fail(`${name}:${line}: this line is not UTF-8`, 'save the file as UTF-8');
}

/** After any other error than these two, the file may well be there. */
function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/**
 * For files in which a stray byte must not hide the rest: logs that a full disk cut short, and files of other programs,
 * such as known_hosts. Undefined where there is no such file.
 */
export function readText(path: string): string | undefined {
  return unlessMissing(() => decodeText(readFileSync(path)));
}

/**
 * For mux's files that a user may edit. Throws unless the file is UTF-8, so that no caller misreads it, or writes a
 * damaged copy over it. Undefined where there is no such file.
 */
export function readUserFile(path: string, fail: Fail): string | undefined {
  let bytes: Buffer | undefined;
  try {
    bytes = unlessMissing(() => readFileSync(path));
  } catch (error) {
    throw fail(`cannot read ${path} (${messageOf(error)})`, 'check that it is a file of yours');
  }
  return bytes && decodeUserText(bytes, path, fail);
}

/** For JSON files that mux can do without. Undefined where the file is missing, unreadable or damaged. */
export function readJson<Value>(path: string, schema: v.GenericSchema<unknown, Value>): Value | undefined {
  return ignoringErrors(() => v.parse(schema, JSON.parse(readText(path) ?? '')));
}

/** Empty where there is no such folder. */
export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** Replaces a file in one step, readable by its owner alone. On a full disk the old file stays as it was. */
export function writePrivate(path: string, text: string | Uint8Array, { durable = true } = {}): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = `${path}.${process.pid}.new`;
  try {
    const fd = openSync(temporary, 'w', 0o600);
    try {
      writeFileSync(fd, text);
      if (durable) fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
