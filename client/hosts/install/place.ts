// Puts a version into a folder of its own on the host, checks that it runs, and switches to it in one step.
import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { VERSION } from '../../../machine/installation';
import { withLock } from '../../../machine/lock';
import { allRecords, isLive } from '../../../machine/registry';
import { bin as PROGRAMS } from '../../../package.json';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import { shellQuote } from '../../../protocol/text';
import { INSTALL_FOLDER } from '../../../transport/ssh/far-shell';
import type { Installed, PackedFile } from './messages';
import { prune } from './prune';

/** A start of Node on a slow, busy host. */
const CHECK_MAX_MS = 30_000;

export function installFolder(): string {
  return join(homedir(), INSTALL_FOLDER);
}

function write(path: string, content: string | Buffer, executable: boolean): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  writeFileSync(path, content, { mode: executable ? 0o755 : 0o644 });
}

/** The script that finds muxd on a host reads the second line. */
function launcher(program: string): string {
  return `#!/bin/sh
mux_node=${shellQuote(process.execPath)}
[ -x "$mux_node" ] || mux_node=node
exec "$mux_node" ${shellQuote(program)} "$@"
`;
}

function unpack(folder: string, files: PackedFile[], contents: Buffer): void {
  let at = 0;
  for (const { path, size, executable } of files) {
    write(join(folder, path), contents.subarray(at, at + size), executable);
    at += size;
  }
  for (const [name, path] of Object.entries(PROGRAMS))
    write(join(folder, 'bin', name), launcher(join(folder, path)), true);
}

/** In other processes, because a native module for the wrong C library can crash the one that loads it. */
function check(folder: string): void {
  const loadPty = 'require("node-pty/lib/utils.js").loadNativeModule("pty")';
  const checks = [
    ['muxd does not run', join(folder, 'bin/muxd'), ['--version']],
    ['the pty module does not load, as on a system without glibc', process.execPath, ['-e', loadPty]],
  ] as const;
  for (const [fault, program, args] of checks) {
    const { status, error, stderr } = spawnSync(program, args, {
      cwd: folder,
      encoding: 'utf8',
      timeout: CHECK_MAX_MS,
    });
    if (status === 0) continue;
    const cause = error?.message ?? /^\w*Error\b.*|^muxd: .*/m.exec(stderr)?.[0] ?? `status ${status}`;
    throw new Failure('unsupported', `${fault} (${cause}), so nothing was changed`, 'install mux there with npm');
  }
}

function realPath(path: string): string | undefined {
  return existsSync(path) ? realpathSync(path) : undefined;
}

/** Returns the version's folder that `bin` led to before. */
function switchTo(root: string, folder: string): string | undefined {
  const link = join(root, 'bin');
  const before = realPath(link);
  rmSync(`${link}.new`, { force: true });
  symlinkSync(join('versions', basename(folder), 'bin'), `${link}.new`);
  renameSync(`${link}.new`, link);
  return before && dirname(before);
}

/** Most login shells have ~/.local/bin on their PATH. */
function linkPrograms(root: string): void {
  const folder = join(homedir(), '.local/bin');
  ignoringErrors(() => mkdirSync(folder, { recursive: true }));
  for (const name of Object.keys(PROGRAMS)) {
    // What is there already stays, and mux finds muxd without this link.
    ignoringErrors(() => symlinkSync(join(root, 'bin', name), join(folder, name)));
  }
}

function addVersion(root: string, files: PackedFile[], contents: Buffer): void {
  const versions = realpathSync(join(root, 'versions'));
  const folder = mkdtempSync(join(versions, `${VERSION}-`));
  let before: string | undefined;
  try {
    unpack(folder, files, contents);
    check(folder);
    before = switchTo(root, folder);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  // The version before stays too: one of its programs may be starting just now.
  ignoringErrors(() => prune(versions, [folder, before]));
}

export async function place(files: PackedFile[], contents: Buffer, muxdOnPath: string): Promise<Installed> {
  const root = installFolder();
  mkdirSync(join(root, 'versions'), { recursive: true, mode: 0o755 });
  await withLock(join(root, 'install'), () => addVersion(root, files, contents));
  linkPrograms(root);
  const muxd = join(root, 'bin/muxd');
  const otherMuxd = muxdOnPath && realPath(muxdOnPath) !== realPath(muxd) ? muxdOnPath : undefined;
  return { muxd, otherMuxd, daemonRuns: allRecords().some(isLive) };
}
