// Reading and writing the small files that mux keeps.
import { isUtf8 } from 'node:buffer';
import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../protocol/failure';

/** Text as editors save it: a byte order mark says UTF-8 or UTF-16 and is dropped, and any line ending becomes LF. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = { 65534: 'utf-16le', 65279: 'utf-16be' }[mark] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/** For a file that is written back. A line that is not UTF-8 is read as Latin-1, so that none of its bytes is lost. */
export function decodeMixedText(bytes: Uint8Array): string {
  const text = decodeText(bytes);
  if (!text.includes('\ufffd')) return text;
  const raw = Buffer.from(bytes)
    .toString('latin1')
    .split(/\r\n?|\n/);
  return text
    .split('\n')
    .map((line, index) =>
      line.includes('\ufffd') && !isUtf8(Buffer.from(raw[index] ?? '', 'latin1')) ? raw[index] : line,
    )
    .join('\n');
}

/** Undefined where there is no such file. */
export function readText(path: string, decode = decodeText): string | undefined {
  try {
    return decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Replaces a file in one step, readable by its owner alone. A full disk leaves the old one as it was. */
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
