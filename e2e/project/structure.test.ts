// The rules of docs/architecture.md that the linter cannot check.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const LAYERS = ['bin', 'client', 'machine', 'protocol', 'server', 'terminal', 'transport'];

const filesIn = (folders, ending) =>
  folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : [])),
  );
const matchesIn = (file, pattern) => Array.from(readFileSync(file, 'utf8').matchAll(pattern), ([, found]) => found);

/** Each pair of sibling folders in which the source of the first imports the second, as "first > second". */
function siblingImports() {
  const source = filesIn(LAYERS, '.ts').filter((file) => !/\.test\.ts$|\/testing\//.test(file));
  const pairs = source.flatMap((file) =>
    matchesIn(file, /(?:from |import\()'(\.[^']+)'/g).flatMap((imported) => {
      const [from, to] = [file, join(dirname(file), imported)].map((path) => dirname(path).split('/'));
      const at = from.findIndex((name, index) => name !== to[index]);
      return at >= 0 && to[at] ? [from, to].map((path) => path.slice(0, at + 1).join('/')).join(' > ') : [];
    }),
  );
  return [...new Set(pairs)];
}

test('no two classes share a name', () => {
  const names = filesIn([...LAYERS, 'bench', 'e2e'], '.ts').flatMap((file) =>
    matchesIn(file, /^(?:export )?class (\w+)/gm),
  );
  expect(names).toContain('Session');
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('no folder imports a sibling that imports it back', () => {
  const pairs = siblingImports();
  expect(pairs).toContain('server/link > server/session');
  expect(pairs.filter((pair) => pairs.includes(pair.split(' > ').reverse().join(' > ')))).toEqual([]);
});

test('mux, muxa and the web client stand on the core, and not on each other', () => {
  const pairs = siblingImports().filter((pair) => /^client\/(mux|muxa|web) > client\/(mux|muxa|web|core)$/.test(pair));
  expect(pairs.sort()).toEqual(['mux', 'muxa', 'web'].map((name) => `client/${name} > client/core`));
});

test('every file and folder that the manual names exists', () => {
  const pattern = new RegExp(`\`((?:${[...LAYERS, 'e2e', 'bench', 'scripts'].join('|')})/[\\w./-]*)\``, 'g');
  const named = ['README.md', ...filesIn(['docs'], '.md')].flatMap((page) => matchesIn(page, pattern));
  expect(named).toContain('server/lifecycle.ts');
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});
