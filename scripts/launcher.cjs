#!/usr/bin/env node
// Each program in dist/ is a copy of this file. It runs the chunks of the archive in dist/code/ that has the same name.
// If there are V8 code caches for this version of Node, no chunk has to be parsed and compiled.
const { basename } = require('node:path');
const { Script } = require('node:vm');
const { cachePath, openArchive } = require('./chunk-archive.cjs');

// Before the program, which fails on Windows as it loads.
if (process.platform === 'win32') {
  const name = basename(__filename, '.js');
  console.error(`${name}: mux does not run on Windows itself; run \`wsl --install\`, and install mux inside WSL`);
  process.exit(1);
}

const archive = `${__dirname}/code/${basename(__filename, '.js')}.chunks`;
const sources = openArchive(archive);
let caches;
try {
  caches = openArchive(cachePath(archive));
} catch {
  // Without caches, V8 compiles each chunk as usual.
}

function run(name, exports) {
  const script = new Script(sources.read(name).toString('latin1'), { filename: name, cachedData: caches?.read(name) });
  script.runInThisContext()(exports, load, __dirname, __filename);
}

/** The exports of a chunk, which runs when the first of them is read. After that they are a plain object. */
function lazyExports(name) {
  const get = (_, key, exports) => {
    run(name, Object.setPrototypeOf(exports, Object.prototype));
    return exports[key];
  };
  return Object.create(new Proxy({}, { get }));
}

const [entry] = sources.names;
const chunks = new Map([[entry, {}]]);

function load(name) {
  if (!sources.names.includes(name)) return require(name);
  if (!chunks.has(name)) chunks.set(name, lazyExports(name));
  return chunks.get(name);
}
load.resolve = require.resolve;

run(entry, chunks.get(entry));
