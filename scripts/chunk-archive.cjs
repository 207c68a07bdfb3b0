// One file that holds a program's chunks, or their code caches: the length of an index, the index as JSON, and the chunks.
//
// A program keeps its archives open and reads a chunk when it first needs it. With a file for each chunk, a program that
// outlives a rebuild or an upgrade would load chunks of the next build.
const { openSync, readSync, writeFileSync } = require('node:fs');

const LENGTH_DIGITS = 8;

/** A code cache is valid only for the platform and the Node that made it. */
exports.cachePath = (archive) => `${archive}.${process.platform}-${process.arch}-${process.version}.cache`;

/** `chunks` are pairs of a name and its bytes. */
exports.writeArchive = (path, chunks) => {
  const places = {};
  let offset = 0;
  for (const [name, bytes] of chunks) {
    places[name] = [offset, bytes.length];
    offset += bytes.length;
  }
  const index = Buffer.from(`${JSON.stringify(places)}\n`);
  const length = Buffer.from(String(index.length).padStart(LENGTH_DIGITS));
  writeFileSync(path, Buffer.concat([length, index, ...chunks.map(([, bytes]) => bytes)]));
};

/** Reads share this buffer, since touching fresh memory costs more than the read. Its untouched pages cost nothing. */
const scratch = Buffer.allocUnsafeSlow(512 * 1024);

/** What `read` returns is valid until the next read of any archive. */
exports.openArchive = (path) => {
  const fd = openSync(path);
  const readAt = (position, length) => {
    const bytes = length > scratch.length ? Buffer.allocUnsafeSlow(length) : scratch.subarray(0, length);
    if (readSync(fd, bytes, 0, length, position) < length) throw new Error(`${path} is cut short; install mux again`);
    return bytes;
  };
  const indexLength = Number(readAt(0, LENGTH_DIGITS).toString());
  const places = JSON.parse(readAt(LENGTH_DIGITS, indexLength).toString());
  return {
    names: Object.keys(places),
    read: (name) => readAt(LENGTH_DIGITS + indexLength + places[name][0], places[name][1]),
  };
};
