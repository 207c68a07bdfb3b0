// Builds the last release from the git history, once, under the folder of cached files.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../rig';

/** A shallow clone lacks this commit; `git fetch --unshallow` brings it. */
const RELEASE = '491c52464b5f5bb5aebe94b664ca16e072248a7e';

const CACHE = join(CHECKOUT, 'node_modules/.cache/mux/revisions');

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Whether this checkout has every package of the lock file in `folder`, at the same version. */
function hasPackagesOf(folder: string): boolean {
  const [own, wanted] = [CHECKOUT, folder].map(
    (each) => JSON.parse(readFileSync(join(each, 'package-lock.json'), 'utf8')).packages,
  );
  return Object.keys(wanted).every((name) => name === '' || own[name]?.version === wanted[name].version);
}

/** Returns the folder of its built programs. */
export function buildRelease(): string {
  const folder = join(CACHE, RELEASE);
  if (existsSync(join(folder, 'node_modules'))) return join(folder, 'dist');
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    run(CHECKOUT, 'git', 'archive', '--output', join(draft, 'source.tar'), RELEASE);
    run(draft, 'tar', '-xf', 'source.tar');
    // The link is relative, and leads to the folder that holds the cache, so both go together.
    if (hasPackagesOf(draft)) symlinkSync('../../../..', join(draft, 'node_modules'));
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
