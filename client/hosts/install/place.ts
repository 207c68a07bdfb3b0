// Puts a version into a folder of its own on the host, checks that it runs, and switches to it in one step.
import { spawnSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmdirSync,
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
import { BROUGHT_NODE } from './start-installer';

/** A start of Node on a slow, busy host. */
const CHECK_MAX_MS = 30_000;

/** What the shell script passes on. */
export interface Found {
  muxdOnPath?: string;
  /** The Node that runs this, where it has just been sent and has no place yet. */
  sentNode?: string;
}

export function installFolder(): string {
  return join(homedir(), INSTALL_FOLDER);
}

function write(path: string, content: string | Buffer, executable: boolean): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  writeFileSync(path, content, { mode: executable ? 0o755 : 0o644 });
}

/** The script that finds muxd on a host reads the second line. */
function launcher(node: string, program: string): string {
  return `#!/bin/sh
mux_node=${shellQuote(node)}
[ -x "$mux_node" ] || mux_node=node
exec "$mux_node" ${shellQuote(program)} "$@"
`;
}

function unpack(folder: string, node: string, files: PackedFile[], contents: Buffer): void {
  let at = 0;
  for (const { path, size, executable } of files) {
    write(join(folder, path), contents.subarray(at, at + size), executable);
    at += size;
  }
  for (const [name, path] of Object.entries(PROGRAMS))
    write(join(folder, 'bin', name), launcher(node, join(folder, path)), true);
}

/** In other processes, because a native module for the wrong C library can crash the one that loads it. */
function check(folder: string, node: string): void {
  const loadPty = 'require("node-pty/lib/utils.js").loadNativeModule("pty")';
  const checks = [
    ['muxd does not run', join(folder, 'bin/muxd'), ['--version']],
    ['the pty module does not load, as on a system without glibc', node, ['-e', loadPty]],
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

function addVersion(root: string, files: PackedFile[], contents: Buffer, { sentNode }: Found): void {
  const node = sentNode ? join(homedir(), BROUGHT_NODE) : process.execPath;
  const versions = realpathSync(join(root, 'versions'));
  const folder = mkdtempSync(join(versions, `${VERSION}-`));
  let before: string | undefined;
  try {
    // The two folders may be on different disks.
    if (sentNode) copyFileSync(sentNode, `${folder}/node`);
    if (sentNode) renameSync(`${folder}/node`, node);
    unpack(folder, node, files, contents);
    check(folder, node);
    before = switchTo(root, folder);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    if (sentNode) rmSync(node, { force: true });
    throw error;
  }
  // The version before stays too: one of its programs may be starting just now.
  ignoringErrors(() => prune(versions, [folder, before]));
}

/** Removes `folder` and those above it up to `top`, as far as they are empty. */
function removeEmpty(folder: string, top: string): void {
  for (let each = folder; each.startsWith(top); each = dirname(each)) ignoringErrors(() => rmdirSync(each));
}

export async function place(files: PackedFile[], contents: Buffer, found: Found): Promise<Installed> {
  const { muxdOnPath } = found;
  const root = installFolder();
  const made = mkdirSync(join(root, 'versions'), { recursive: true, mode: 0o755 });
  try {
    await withLock(join(root, 'install'), () => addVersion(root, files, contents, found));
  } catch (error) {
    if (made) removeEmpty(join(root, 'versions'), made);
    throw error;
  }
  linkPrograms(root);
  const muxd = join(root, 'bin/muxd');
  const otherMuxd = muxdOnPath && realPath(muxdOnPath) !== realPath(muxd) ? muxdOnPath : undefined;
  return { muxd, otherMuxd, daemonRuns: allRecords().some(isLive) };
}
