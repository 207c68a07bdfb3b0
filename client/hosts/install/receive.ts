// The host's half of `mux install`. Nothing is written until everything has arrived.
import { rmSync } from 'node:fs';
import { Failure, messageOf } from '../../../protocol/failure';
import type { Report } from './messages';
import { type Found, installFolder, place } from './place';

function report(message: Report): void {
  process.stdout.write(`\n${JSON.stringify(message)}\n`);
}

/** Reads a line with the archive's size in bytes, and then the archive. Undefined if stdin ends before that. */
async function readArchive(): Promise<Buffer | undefined> {
  let bytes = Buffer.alloc(0);
  for await (const part of process.stdin) {
    bytes = Buffer.concat([bytes, part]);
    const start = bytes.indexOf('\n') + 1;
    if (start === 0) continue;
    const archive = bytes.subarray(start);
    report({ kind: 'received', bytes: archive.length });
    if (archive.length >= Number(bytes.toString('utf8', 0, start))) return archive;
  }
  return undefined;
}

export async function receive(found: Found): Promise<void> {
  const { platform, arch, version, execPath } = process;
  // If the sender goes away once the archive is here, finish the install all the same.
  process.stdout.on('error', () => {});
  report({ kind: 'host', platform: `${platform}-${arch}`, node: version, nodePath: execPath });
  try {
    const archive = await readArchive();
    if (!archive) return;
    // The shell script removes the temporary Node too, but only after `mux install` has returned.
    const tidy = () => found.sentNode && rmSync(found.sentNode, { force: true });
    report({ kind: 'installed', ...(await place(archive, found).finally(tidy)) });
  } catch (error) {
    const general = `cannot install into ${installFolder()} (${messageOf(error)}); check that folder and its free space`;
    report({ kind: 'failed', message: error instanceof Failure ? error.message : general });
  }
}
