#!/usr/bin/env node
// Each program in dist/ is a copy of this file. It runs the bundle of its own name from V8's code cache, where the
// build made one for this Node, which spares parsing and compiling it at each start.
const { readFileSync } = require('node:fs');
const { basename } = require('node:path');
const { Script } = require('node:vm');

const bundle = `${__dirname}/code/${basename(__filename)}`;
let cachedData;
try {
  cachedData = readFileSync(`${bundle}.${process.platform}-${process.arch}-${process.version}.cache`);
} catch {
  // Then it is compiled as usual.
}
const script = new Script(readFileSync(bundle).toString(), { filename: bundle, cachedData });
script.runInThisContext()(require, __dirname, __filename);
