// Makes the system look different to every Node program that a machine starts from now on.
import type { Machine } from './machine';

export function preload(machine: Machine, code: string): void {
  const file = machine.write(`${machine.site.freshPath('preload')}.cjs`, code);
  machine.env.NODE_OPTIONS = `${machine.env.NODE_OPTIONS ?? ''} --require ${file}`.trim();
}

/** Has these functions of `node:fs` throw `code` where `condition`, an expression of `path` and `flags`, holds. */
function failFileCalls(machine: Machine, functions: string[], condition: string, code: string): void {
  preload(
    machine,
    `const fs = require('node:fs');
    for (const name of ${JSON.stringify(functions)}) {
      const real = fs[name];
      fs[name] = (path, flags, ...rest) => {
        if (${condition}) throw Object.assign(new Error('${code}: ' + path), { code: '${code}' });
        return real(path, flags, ...rest);
      };
    }`,
  );
}

/** As on macOS and the BSDs. */
export function hideProc(machine: Machine): void {
  failFileCalls(machine, ['readFileSync', 'readdirSync', 'readlinkSync'], '/^\\/proc\\b/.test(path)', 'ENOENT');
}

/**
 * Returns the path of a file. While that exists, the disk of the home folder is full. Of the files of saved sessions,
 * those whose names contain its text are refused, and that makes PATH.refused.
 */
export function fillableDisk(machine: Machine): string {
  const flag = machine.site.freshPath('full');
  const condition = `/^[wa]/.test(flags) && String(path).startsWith('${machine.home}/') && fs.existsSync('${flag}')`;
  failFileCalls(machine, ['openSync'], condition, 'ENOSPC');
  preload(
    machine,
    `const fs = require('node:fs');
    const { open } = fs.promises;
    fs.promises.open = async (path, ...rest) => {
      if (!fs.existsSync('${flag}') || !path.includes(fs.readFileSync('${flag}', 'utf8'))) return open(path, ...rest);
      fs.writeFileSync('${flag}.refused', '');
      throw Object.assign(new Error('ENOSPC: ' + path), { code: 'ENOSPC' });
    };`,
  );
  return flag;
}

/** Each `fsyncSync` takes this long, as on a busy disk. */
export function slowDisk(machine: Machine, ms: number): void {
  preload(
    machine,
    `require('node:fs').fsyncSync = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms});`,
  );
}
