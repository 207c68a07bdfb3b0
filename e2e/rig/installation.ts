// A second installation of mux: another version, or one whose daemon pauses or fails as it takes over.
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { version as current } from '../../package.json';
import { CHECKOUT, type Machine, type Outcome } from './machine';
import { until } from './wait';

/** What a new daemon says to the old one, in order. */
export type HandoverStep = 'ready' | 'loaded' | 'bound';

const SHEBANG = '#!/usr/bin/env node\n';

function replaceIn(file: string, from: string | RegExp, to: string): void {
  const pieces = readFileSync(file, 'utf8').split(from);
  if (pieces.length === 1) throw new Error(`${file} has no ${from}`);
  writeFileSync(file, pieces.join(to));
}

export class Installation {
  readonly dist: string;
  readonly muxd: string;

  constructor(
    private readonly machine: Machine,
    version = current,
  ) {
    const folder = machine.site.freshPath('mux');
    this.dist = join(folder, 'dist');
    this.muxd = join(this.dist, 'muxd.js');
    // V8 would take its cache for that of any edited code of the same length.
    cpSync(join(CHECKOUT, 'dist'), this.dist, { recursive: true, filter: (path) => !path.endsWith('.cache') });
    symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
    this.edit(`"${current}"`, `"${version}"`);
  }

  /** Changes the daemon's code. */
  edit(from: string | RegExp, to: string): this {
    replaceIn(join(this.dist, 'code/muxd.js'), from, to);
    return this;
  }

  /** Runs `code` first thing in each of its processes. */
  prepend(code: string): this {
    replaceIn(this.muxd, SHEBANG, `${SHEBANG}{${code}};\n`);
    return this;
  }

  /** Runs `code` just before its daemon says this step of a handover. */
  before(step: HandoverStep, code: string): this {
    return this.prepend(`
      const { prototype } = require('node:net').Socket;
      const { write } = prototype;
      prototype.write = function (bytes, ...rest) {
        if (Buffer.isBuffer(bytes) && bytes.includes('step') && bytes.includes('${step}')) { ${code} }
        return write.call(this, bytes, ...rest);
      };`);
  }

  upgrade(): Promise<Outcome> {
    return this.machine.run([this.muxd, 'upgrade']);
  }

  /** Begins an upgrade and holds it at this step. The function that it resolves with lets it finish. */
  async upgradeUntil(step: HandoverStep): Promise<() => Promise<Outcome>> {
    const [paused, resumed] = [this.machine.site.freshPath('paused'), this.machine.site.freshPath('resumed')];
    this.before(
      step,
      `const fs = require('node:fs');
      fs.writeFileSync('${paused}', '');
      while (!fs.existsSync('${resumed}')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);`,
    );
    const outcome = this.upgrade();
    await until(() => existsSync(paused), `the upgrade to reach "${step}"`);
    return () => {
      writeFileSync(resumed, '');
      return outcome;
    };
  }
}
