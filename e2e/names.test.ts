// A name that a reader searches for should lead to one place.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('no two classes share a name', () => {
  const grep = [
    '-rhoE',
    '--include=*.ts',
    '--exclude-dir=node_modules',
    '--exclude-dir=dist',
    '^(export )?class \\w+',
    '.',
  ];
  const names = execFileSync('grep', grep, { encoding: 'utf8' }).match(/\w+$/gm);
  expect(names).toContain('Session');
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
