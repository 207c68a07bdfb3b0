// Builds dist/: one CommonJS bundle per program, which starts in less than half the time of separate modules.
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

/** Large libraries get a file each, so that a program pays for parsing one only when it first imports it. */
const VENDORED = {
  '@xterm/headless': 'xterm',
  '@xterm/addon-unicode11': 'unicode',
  '@peculiar/x509': 'x509',
  ws: 'ws',
  yaml: 'yaml',
};

const vendoredLibraries = {
  name: 'vendored-libraries',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      path in VENDORED ? { path: `./vendor/${VENDORED[path]}.js`, external: true } : undefined,
    );
  },
};

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
  external: ['node-pty', '@infisical/quic', 'bufferutil', 'utf-8-validate'],
  // Turns `import()` into a lazy `require`, which spares starting the ES module loader.
  supported: { 'dynamic-import': false },
};

const programs = readdirSync('bin').filter((name) => name.endsWith('.ts') && !name.endsWith('.test.ts'));
const forNode = { ...common, plugins: [vendoredLibraries] };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...forNode,
    entryPoints: programs.map((name) => `bin/${name}`),
    outdir: 'dist',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...common,
    entryPoints: Object.entries(VENDORED).map(([library, out]) => ({ in: library, out })),
    outdir: 'dist/vendor',
    minify: true,
  }),
  ...['./build-page.mjs', './build-library.mjs']
    .filter((step) => existsSync(new URL(step, import.meta.url)))
    .map(async (step) => (await import(step)).default(forNode)),
]);
for (const name of programs) chmodSync(`dist/${name.replace(/ts$/, 'js')}`, 0o755);
