// Builds any git revision of mux, once, under the folder of cached files.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../machine/files';
import { CHECKOUT } from '../rig';

const CACHE = join(CHECKOUT, 'node_modules/.cache/mux/revisions');

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Those that MUX_REVISIONS names, with spaces between them, or else the released ones. */
export function revisions(): string[] {
  const asked = process.env.MUX_REVISIONS?.match(/\S+/g);
  return asked ?? readText(join(CHECKOUT, 'e2e/mixed/releases.txt'))?.match(/(?<=^[ \t]*)[^#\s]+/gm) ?? [];
}

function commitOf(revision: string): string {
  try {
    return run(CHECKOUT, 'git', 'rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`);
  } catch {
    throw new Error(`this clone lacks the revision ${revision}; check it, or run \`git fetch --unshallow\``);
  }
}

/** What npm would install. */
function lockedPackages(folder: string): string {
  const { '': _self, ...packages } = JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8')).packages;
  return JSON.stringify(packages);
}

/** Returns the folder of its built programs. */
export function buildRevision(revision: string): string {
  const commit = commitOf(revision);
  const folder = join(CACHE, commit);
  if (existsSync(join(folder, 'node_modules'))) return join(folder, 'dist');
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    run(CHECKOUT, 'git', 'archive', '--output', join(draft, 'source.tar'), commit);
    run(draft, 'tar', '-xf', 'source.tar');
    const sameDependencies = lockedPackages(draft) === lockedPackages(CHECKOUT);
    // The link is relative, and leads to the folder that holds the cache, so both go together.
    if (sameDependencies) symlinkSync('../../../..', join(draft, 'node_modules'));
    // This keeps to the lock file too, but unlike `npm ci` it takes one that lacks another platform's optional package.
    else run(draft, 'npm', 'install');
    run(draft, 'npm', 'run', 'build');
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return join(folder, 'dist');
}
