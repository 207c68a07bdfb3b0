// Builds dist/: the programs, the files that they load or run, the page and the library.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import buildLibrary from './build-library.mjs';
import buildPage from './build-page.mjs';
import buildProgram from './build-program.mjs';
import notices from './notices.mjs';

/** Large libraries get a file each, which the programs share. A program loads one when it first imports it. */
const VENDORED = {
  '@xterm/headless': 'xterm',
  '@peculiar/x509': 'x509',
  'clipboard-image': 'clipboard-image',
  open: 'open',
  'ssh-config': 'ssh-config',
  'tar/create': 'tar',
  tinyclip: 'tinyclip',
  ws: 'ws',
};

const vendorFiles = Object.fromEntries(Object.entries(VENDORED).map(([name, out]) => [name, `./vendor/${out}.js`]));

const vendoredLibraries = {
  name: 'vendored-libraries',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      path in vendorFiles ? { path: vendorFiles[path], external: true } : undefined,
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

rmSync('dist', { recursive: true, force: true });
const programInputs = await Promise.all(programs.map((name) => buildProgram(name, common.external, vendorFiles)));
const builds = await Promise.all([
  build({
    ...common,
    entryPoints: [
      ...programs.map((name) => ({ in: 'scripts/launcher.cjs', out: name })),
      'scripts/write-code-caches.cjs',
    ],
    outdir: 'dist',
  }),
  // These two are whole in one file: ssh runs askpass, and the installer runs on a host that has no mux yet.
  build({
    ...common,
    entryPoints: ['bin/askpass.ts', 'bin/installer.ts'],
    outdir: 'dist',
    banner: { js: '#!/usr/bin/env node' },
    minify: true,
  }),
  build({
    ...common,
    entryPoints: Object.entries(VENDORED).map(([library, out]) => ({ in: library, out })),
    outdir: 'dist/vendor',
    // This tells `open` that it is bundled, and should use the system's xdg-open.
    define: { 'import.meta.url': 'undefined' },
    minify: true,
  }),
  buildPage(common),
  buildLibrary({ ...common, plugins: [vendoredLibraries] }),
]);
const inputs = [...programInputs.flat(), ...builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))];
writeFileSync('dist/NOTICES.txt', notices(inputs));
for (const name of ['askpass', ...programs]) chmodSync(`dist/${name}.js`, 0o755);
for (const script of ['mux-open.sh', 'tmux.sh']) {
  writeFileSync(`dist/${script}`, readFileSync(`bin/${script}`), { mode: 0o755 });
}
execFileSync(process.execPath, ['dist/write-code-caches.js']);
