// Puts a version into a folder of its own on the host, checks that it runs, and switches to it in one step.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { extract } from 'tar/extract';
import { VERSION } from '../../../machine/installation';
import { withLock } from '../../../machine/lock';
import { bin as PROGRAMS } from '../../../package.json';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import { shellQuote } from '../../../protocol/text';
import { INSTALL_FOLDER } from '../../../transport/ssh/far-shell';
import { BUILD_WITH_NPM, type Installed } from './messages';
import { prune } from './prune';
import { BROUGHT_NODE } from './start-installer';
import { upgradeDaemons } from './upgrade-daemons';

/** The time for each check of a new version: enough for Node to start on a slow, busy host. */
const CHECK_MAX_MS = 30_000;

/** Runs a program on a pty, as the daemon does. On musl the glibc build of node-pty loads, and crashes only here. */
const FORK_PTY = `const loader = require.resolve('node-pty/lib/utils.js');
  const { dir, module: pty } = require(loader).loadNativeModule('pty');
  const helper = require('node:path').join(loader, '..', dir, 'spawn-helper');
  pty.fork('/bin/sh', ['-c', 'exit 0'], [], '/', 80, 24, -1, -1, true, helper, (code, signal) => {
    if (signal) process.kill(process.pid, signal);
    else process.exit(code);
  });
  setInterval(() => {}, 1000);`;

/** What the shell script of start-installer.ts tells the installer. */
export interface Found {
  muxdOnPath?: string;
  /** The temporary file of the Node that runs the installer, if that Node has just been sent. */
  sentNode?: string;
}

export function installFolder(): string {
  return join(homedir(), INSTALL_FOLDER);
}

/** `RUN_MUXD` in transport/ssh/far-shell.ts reads the second line, to learn which Node the launcher needs. */
function launcher(node: string, program: string): string {
  return `#!/bin/sh
mux_node=${shellQuote(node)}
[ -x "$mux_node" ] || mux_node=node
exec "$mux_node" ${shellQuote(program)} "$@"
`;
}

function writeLaunchers(folder: string, node: string): void {
  fs.mkdirSync(join(folder, 'bin'));
  for (const [name, path] of Object.entries(PROGRAMS))
    fs.writeFileSync(join(folder, 'bin', name), launcher(node, join(folder, path)), { mode: 0o755 });
}

export function unpack(folder: string, archive: Buffer): void {
  const sizes = new Map<string, number>();
  extract({ cwd: folder, sync: true, strict: true, onReadEntry: ({ path, size }) => sizes.set(path, size) }).end(
    archive,
  );
  // The library does not notice a short write, which is how a full disk or a limit on file sizes first shows.
  for (const [path, size] of sizes) {
    if (fs.statSync(join(folder, path)).size < size) throw new Error(`${path} was cut short`);
  }
}

/** Each check runs in a child process, because a native module for the wrong C library can crash. */
function check(folder: string, node: string): void {
  const checks = [
    ['muxd does not run', join(folder, 'bin/muxd'), ['--version']],
    ['the pty module does not work, as on a system without glibc', node, ['-e', FORK_PTY]],
  ] as const;
  for (const [fault, program, args] of checks) {
    const { status, signal, error, stderr } = spawnSync(program, args, {
      cwd: folder,
      encoding: 'utf8',
      timeout: CHECK_MAX_MS,
    });
    if (status === 0) continue;
    const cause = error?.message ?? /^\w*Error\b.*|^muxd: .*/m.exec(stderr)?.[0] ?? signal ?? `status ${status}`;
    throw new Failure('unsupported', `${fault} (${cause}), so nothing was changed`, BUILD_WITH_NPM);
  }
}

function realPath(path: string): string | undefined {
  return fs.existsSync(path) ? fs.realpathSync(path) : undefined;
}

/** Points the `bin` link at the version in `folder`. Returns the folder of the version that it pointed at before. */
function switchTo(root: string, folder: string): string | undefined {
  const link = join(root, 'bin');
  const before = realPath(link);
  fs.rmSync(`${link}.new`, { force: true });
  fs.symlinkSync(join('versions', basename(folder), 'bin'), `${link}.new`);
  fs.renameSync(`${link}.new`, link);
  return before && dirname(before);
}

/** Links the launchers into ~/.local/bin, which most login shells have on their PATH. */
function linkPrograms(root: string): void {
  const folder = join(homedir(), '.local/bin');
  ignoringErrors(() => fs.mkdirSync(folder, { recursive: true }));
  for (const name of Object.keys(PROGRAMS)) {
    // An existing file of that name is left alone, since mux finds muxd without the link.
    ignoringErrors(() => fs.symlinkSync(join(root, 'bin', name), join(folder, name)));
  }
}

function addVersion(root: string, archive: Buffer, { sentNode }: Found): void {
  const node = sentNode ? join(homedir(), BROUGHT_NODE) : process.execPath;
  const versions = fs.realpathSync(join(root, 'versions'));
  const folder = fs.mkdtempSync(join(versions, `${VERSION}-`));
  let before: string | undefined;
  try {
    // Copy before the rename, because the temporary file may be on another disk.
    if (sentNode) fs.copyFileSync(sentNode, `${folder}/node`);
    if (sentNode) fs.renameSync(`${folder}/node`, node);
    unpack(folder, archive);
    writeLaunchers(folder, node);
    check(folder, node);
    // Without code caches mux only starts more slowly, so a failure here is ignored.
    spawnSync(node, [join(folder, 'dist/write-code-caches.js')], { timeout: CHECK_MAX_MS });
    before = switchTo(root, folder);
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    if (sentNode) fs.rmSync(node, { force: true });
    throw error;
  }
  // Keep the previous version too, because one of its programs may be starting just now.
  ignoringErrors(() => prune(versions, [folder, before]));
}

/** Removes `folder` and those above it up to `top`, as far as they are empty. */
function removeEmpty(folder: string, top: string): void {
  for (let each = folder; each.startsWith(top); each = dirname(each)) ignoringErrors(() => fs.rmdirSync(each));
}

export async function place(archive: Buffer, found: Found): Promise<Installed> {
  const { muxdOnPath } = found;
  const root = installFolder();
  const made = fs.mkdirSync(join(root, 'versions'), { recursive: true, mode: 0o755 });
  try {
    await withLock(join(root, 'install'), () => addVersion(root, archive, found));
  } catch (error) {
    if (made) removeEmpty(join(root, 'versions'), made);
    throw error;
  }
  linkPrograms(root);
  const muxd = join(root, 'bin/muxd');
  const otherMuxd = muxdOnPath && realPath(muxdOnPath) !== realPath(muxd) ? muxdOnPath : undefined;
  return { muxd, otherMuxd, upgrades: upgradeDaemons(muxd) };
}
