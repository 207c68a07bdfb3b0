// Compiles every program in dist/code/ with the Node that runs this file, and saves V8's code caches for the launcher.
const { readdirSync, renameSync } = require('node:fs');
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');
const { cachePath, openArchive, writeArchive } = require('./chunk-archive.cjs');

/** `--no-lazy` puts every function into the cache. It is undone first, since V8 rejects a cache made under other flags. */
function codeCache(source, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source.toString(), { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

for (const file of readdirSync(`${__dirname}/code`).filter((name) => name.endsWith('.chunks'))) {
  const archive = `${__dirname}/code/${file}`;
  const { names, read } = openArchive(archive);
  const caches = names.map((name) => [name, codeCache(read(name), name)]);
  // A cache that a full disk has cut short must not be found.
  writeArchive(`${archive}.new`, caches);
  renameSync(`${archive}.new`, cachePath(archive));
}
