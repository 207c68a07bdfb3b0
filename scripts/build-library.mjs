// Builds the library: one bundle, and its declarations.
import { readFile, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

/**
 * api.ts has only types, so it serves as the declaration file. The type check ensures that `connect` is a `Connect`.
 */
export default async function buildLibrary(options) {
  const built = await build({ ...options, entryPoints: ['client/muxa/index.ts'], outfile: 'dist/library.js' });
  const types = (await readFile('client/muxa/api.ts', 'utf8')).replace(/^\/\/.*\n+/, '');
  await writeFile('dist/library.d.ts', `${types}\nexport declare const connect: Connect;\n`);
  return built;
}
