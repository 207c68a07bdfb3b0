import { linkSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../../e2e/rig/fixture';
import { archiveOf } from './pack';
import { unpack } from './place';

test('files arrive under their new paths, whether they are plain, hard links or symbolic links', async ({ world }) => {
  const program = world.write('store/program', 'one', 0o555);
  const [twin, link, host] = ['twin', 'link', 'host'].map((name) => world.path(name));
  linkSync(program, twin);
  symlinkSync(world.write('store/data', 'two', 0o444), link);
  const long = `${'deep/'.repeat(60)}größe`;
  mkdirSync(host);
  unpack(
    host,
    await archiveOf([
      [program, 'dist/a'],
      [twin, 'lib/b'],
      [link, long],
    ]),
  );
  const arrived = (path) => [readFileSync(`${host}/${path}`, 'utf8'), statSync(`${host}/${path}`).mode & 0o700];
  expect(['dist/a', 'lib/b', long].map(arrived)).toEqual([
    ['one', 0o700],
    ['one', 0o700],
    ['two', 0o600],
  ]);
});
