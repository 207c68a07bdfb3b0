// A second installation of mux: another version, or one whose daemon pauses or fails as it takes over.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json';
import { CHECKOUT, type Machine, type Outcome } from './machine';
import { until } from './wait';

/** What a new daemon says to the old one, in order. */
export type HandoverStep = 'ready' | 'loaded' | 'bound';

const SHEBANG = '#!/usr/bin/env node\n';

const SOURCES = ['bin', 'client', 'machine', 'protocol', 'scripts', 'server', 'terminal', 'transport', 'tsconfig.json'];

/** Builds this checkout's source in `folder`, under another version. */
function buildAs(version: string, folder: string): void {
  for (const name of SOURCES) cpSync(join(CHECKOUT, name), join(folder, name), { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, version }));
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: folder });
}

export class Installation {
  readonly dist: string;
  readonly muxd: string;

  constructor(
    private readonly machine: Machine,
    version?: string,
  ) {
    const folder = machine.site.freshPath('mux');
    this.dist = join(folder, 'dist');
    this.muxd = join(this.dist, 'muxd.js');
    mkdirSync(folder);
    symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
    if (version) buildAs(version, folder);
    else cpSync(join(CHECKOUT, 'dist'), this.dist, { recursive: true });
  }

  /** Has its launcher run `code` ahead of the daemon's own. */
  prepend(code: string): this {
    writeFileSync(this.muxd, `${SHEBANG}{${code}};\n${readFileSync(this.muxd, 'utf8').slice(SHEBANG.length)}`);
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
