// Runs a TypeScript program of this checkout, such as the benchmark: node scripts/run-ts.mjs ENTRY [ARGUMENT]...
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { buildSync } from 'esbuild';

const [entry, ...args] = process.argv.slice(2);
// Under node_modules the bundle finds the packages that it leaves out, and git does not see it.
const outfile = `node_modules/.cache/mux/${basename(entry, '.ts')}.cjs`;
buildSync({ entryPoints: [entry], outfile, bundle: true, platform: 'node', packages: 'external', logLevel: 'warning' });
// Ctrl-C goes to the program too, which has processes of its own to end first.
process.on('SIGINT', () => {});
process.exit(spawnSync(process.execPath, [outfile, ...args], { stdio: 'inherit' }).status ?? 1);
