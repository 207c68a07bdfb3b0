// Builds dist/: one CommonJS bundle per program, which starts in less than half the time of separate modules.
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import buildLibrary from './build-library.mjs';
import buildPage from './build-page.mjs';
import notices from './notices.mjs';

/** Large libraries get a file each, so that a program pays for parsing one only when it first imports it. */
const VENDORED = {
  '@xterm/headless': 'xterm',
  '@peculiar/x509': 'x509',
  ws: 'ws',
  yaml: 'yaml',
};

/** The same goes for mux's own large parts that few runs need. */
const LATE_PARTS = { './predict/predictor': { in: 'client/mux/predict/predictor.ts', out: 'predictor' } };

const vendoredLibraries = {
  name: 'vendored-libraries',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      path in VENDORED ? { path: `./vendor/${VENDORED[path]}.js`, external: true } : undefined,
    );
    bundler.onResolve({ filter: /^\./ }, ({ path }) =>
      path in LATE_PARTS ? { path: `./${LATE_PARTS[path].out}.js`, external: true } : undefined,
    );
  },
};

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
  metafile: true,
  external: ['node-pty', '@infisical/quic', 'bufferutil', 'utf-8-validate'],
  // Turns `import()` into a lazy `require`, which spares starting the ES module loader.
  supported: { 'dynamic-import': false },
};

const programs = Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).bin);
const forNode = { ...common, plugins: [vendoredLibraries] };

/** Every function is compiled, and not only those that have run. V8 takes a cache only under its usual flags. */
function writeCodeCache(bundle) {
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(bundle, 'utf8'));
  setFlagsFromString('--lazy');
  writeFileSync(`${bundle}.${process.platform}-${process.arch}-${process.version}.cache`, script.createCachedData());
}

rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...forNode,
    entryPoints: programs.map((name) => `bin/${name}.ts`),
    outdir: 'dist/code',
    banner: { js: '(function (require, __dirname, __filename) {' },
    footer: { js: '})' },
  }),
  // ssh runs the first by itself, and the second is sent to a host alone.
  build({
    ...forNode,
    entryPoints: ['bin/askpass.ts', 'bin/installer.ts'],
    outdir: 'dist',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({ ...forNode, entryPoints: Object.values(LATE_PARTS), outdir: 'dist' }),
  build({
    ...common,
    entryPoints: Object.entries(VENDORED).map(([library, out]) => ({ in: library, out })),
    outdir: 'dist/vendor',
    minify: true,
  }),
  buildPage(forNode),
  buildLibrary(forNode),
]);
writeFileSync('dist/NOTICES.txt', notices(builds));
chmodSync('dist/askpass.js', 0o755);
for (const name of programs) {
  writeCodeCache(`dist/code/${name}.js`);
  writeFileSync(`dist/${name}.js`, readFileSync('scripts/launcher.cjs'), { mode: 0o755 });
}
