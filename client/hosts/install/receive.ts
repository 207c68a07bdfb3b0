// The host's half of `mux install`. Nothing is written until everything has arrived.
import { rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Failure, messageOf } from '../../../protocol/failure';
import type { Manifest, Report } from './messages';
import { type Found, installFolder, place } from './place';

function report(message: Report): void {
  process.stdout.write(`\n${JSON.stringify(message)}\n`);
}

/** Undefined where the sender went away first. */
async function readPack(): Promise<{ manifest: Manifest; contents: Buffer } | undefined> {
  let manifest: Manifest | undefined;
  let bytes = Buffer.alloc(0);
  for await (const part of process.stdin) {
    bytes = Buffer.concat([bytes, part]);
    if (!manifest) {
      const lineEnd = bytes.indexOf('\n');
      if (lineEnd < 0) continue;
      manifest = JSON.parse(bytes.toString('utf8', 0, lineEnd)) as Manifest;
      bytes = bytes.subarray(lineEnd + 1);
    }
    report({ kind: 'received', bytes: bytes.length });
    if (bytes.length >= manifest.packedSize) return { manifest, contents: gunzipSync(bytes) };
  }
  return undefined;
}

export async function receive(found: Found): Promise<void> {
  const { platform, arch, version, execPath } = process;
  // With the sender gone, finishing is still better than stopping half-way.
  process.stdout.on('error', () => {});
  report({ kind: 'host', platform: `${platform}-${arch}`, node: version, nodePath: execPath });
  try {
    const pack = await readPack();
    if (!pack) return;
    // The script would remove it too, but only after the sender has been told that all is over.
    const tidy = () => found.sentNode && rmSync(found.sentNode, { force: true });
    report({ kind: 'installed', ...(await place(pack.manifest.files, pack.contents, found).finally(tidy)) });
  } catch (error) {
    const general = `cannot install into ${installFolder()} (${messageOf(error)}); check that folder and its free space`;
    report({ kind: 'failed', message: error instanceof Failure ? error.message : general });
  }
}
