// Builds one program into dist/code/. Its first chunk has what the entry point imports, and each `import()` begins another,
// so a command loads only the code that it needs. This uses Rolldown, because esbuild cannot split CommonJS.
import { mkdirSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'rolldown';
import { writeArchive } from './chunk-archive.cjs';

/** A chunk in ASCII is decoded several times faster than one in UTF-8, and takes half the memory. */
function toAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function wrapped(code) {
  return Buffer.from(`(function (exports, require, __dirname, __filename) {'use strict';${toAscii(code)}})\n`);
}

/** `vendorFiles` has the file of each library that is left out. Resolves to the paths of the bundled files. */
export default async function buildProgram(name, external, vendorFiles) {
  const { output } = await build({
    input: `bin/${name}.ts`,
    platform: 'node',
    external: [...external, ...Object.keys(vendorFiles)],
    transform: { target: 'node20' },
    preserveEntrySignatures: false,
    write: false,
    output: {
      format: 'cjs',
      // The ES module loader takes several milliseconds to start, so `import()` becomes a lazy `require`.
      dynamicImportInCjs: false,
      chunkFileNames: '[name].js',
      paths: vendorFiles,
      comments: false,
      // Stack traces in the daemon's log need the names of functions and classes.
      minify: { mangle: { keepNames: true }, compress: { keepNames: { function: true, class: true } }, codegen: true },
      generatedCode: { symbols: false },
    },
  });
  const chunks = output.toSorted((a, b) => b.isEntry - a.isEntry);
  mkdirSync('dist/code', { recursive: true });
  writeArchive(
    `dist/code/${name}.chunks`,
    chunks.map(({ fileName, code }) => [`./${fileName}`, wrapped(code)]),
  );
  return chunks.flatMap(({ moduleIds }) => moduleIds).map((path) => relative('.', path));
}
