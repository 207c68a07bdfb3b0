// Folders, channels and hand-made archives for the tests of transfers.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ArchiveRecord } from '../../../protocol/channels/transfer';
import { encodeRecord } from '../records';

/** A folder, or a file with its content. */
export interface TestEntry {
  depth: number;
  name: string;
  content?: string;
  mode?: number;
}

/** The archive of these entries, whatever they say, with a digest that matches. */
export function archiveOf(entries: TestEntry[]): Buffer {
  const body = Buffer.concat(
    entries.flatMap(({ depth, name, content, mode = 0o644 }) => {
      const bytes = Buffer.from(content ?? '');
      const record: ArchiveRecord =
        content === undefined
          ? { kind: 'folder', depth, name }
          : { kind: 'file', depth, name, size: bytes.length, mode };
      return [encodeRecord(record), bytes];
    }),
  );
  return Buffer.concat([body, encodeRecord({ kind: 'end', digest: createHash('sha256').update(body).digest() })]);
}

/** Everything under a folder, by relative path: a file's text, "folder" or "other". */
export function treeOf(folder: string): Record<string, string> {
  const describe = (path: string) => {
    const stats = lstatSync(path);
    return stats.isFile() ? readFileSync(path, 'latin1') : stats.isDirectory() ? 'folder' : 'other';
  };
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(paths.map((path) => [path, describe(join(folder, path))]));
}
