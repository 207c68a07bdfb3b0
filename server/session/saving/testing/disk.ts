// A disk in memory that can fail at any call. A test gives its two objects to `vi.mock`, for node:fs and node:fs/promises.

const failure = (code, path) => Object.assign(new Error(`${code}: ${path}`), { code });

export class MemoryDisk {
  /** Paths outside this folder go to the real disk. */
  static ROOT = '/simulated';
  files = new Map();
  /** Called before each call, with `read` or `write`. It may throw. */
  before = (_kind) => {};
  private descriptors = new Map();

  private read(path) {
    this.before('read');
    const file = this.files.get(path);
    if (!file) throw failure('ENOENT', path);
    return file;
  }

  private write(path, bytes, append = false) {
    this.before('write');
    this.files.set(path, Buffer.concat([append ? this.files.get(path) : Buffer.alloc(0), Buffer.from(bytes)]));
  }

  private rename(from, to) {
    this.before('write');
    if (!this.files.has(from)) throw failure('ENOENT', from);
    this.files.set(to, this.files.get(from));
    this.files.delete(from);
  }

  private remove(path) {
    this.before('write');
    this.files.delete(path);
  }

  private owns = (path) => this.descriptors.has(path) || String(path).startsWith(MemoryDisk.ROOT);

  private over(real, calls) {
    const entries = Object.entries(calls).map(([name, call]) => [
      name,
      (...args) => (this.owns(args[0]) ? call : real[name])(...args),
    ]);
    return { ...real, ...Object.fromEntries(entries) };
  }

  sync(real) {
    return this.over(real, {
      readFileSync: (path, encoding) => (encoding ? this.read(path).toString(encoding) : this.read(path)),
      readdirSync: (folder) => {
        this.before('read');
        const below = [...this.files.keys()].filter((path) => path.startsWith(`${folder}/`));
        return [...new Set(below.map((path) => path.slice(folder.length + 1).split('/')[0]))];
      },
      statSync: (path, options) =>
        options && !this.files.has(path) ? undefined : { size: this.read(path).length, mtimeMs: Date.now() },
      lstatSync: () => undefined,
      // The runtime folder counts as memory, so the key file goes there.
      statfsSync: () => ({ type: 0x01021994 }),
      mkdirSync: () => {},
      openSync: (path) => {
        const fd = {};
        this.descriptors.set(fd, path);
        return fd;
      },
      writeFileSync: (fd, bytes) => this.write(this.descriptors.get(fd), bytes),
      fsyncSync: () => {},
      closeSync: (fd) => this.descriptors.delete(fd),
      renameSync: (from, to) => this.rename(from, to),
      rmSync: (path) => this.remove(path),
    });
  }

  async(real) {
    return this.over(real, {
      readFile: async (path) => this.read(path),
      rename: async (from, to) => this.rename(from, to),
      rm: async (path) => this.remove(path),
      open: async (path, flags) => {
        const append = typeof flags === 'number';
        if (append) this.read(path);
        // Half is written first, so that a fault can tear the file.
        const writeFile = async (content) => {
          const bytes = Buffer.from(content);
          this.write(path, bytes.subarray(0, bytes.length >> 1), append);
          this.write(path, bytes.subarray(bytes.length >> 1), true);
        };
        return { writeFile, sync: async () => {}, close: async () => {} };
      },
    });
  }
}
