import { homedir, hostname } from 'node:os';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../../protocol/testing/seeded';
import { LINE_MAX } from '../../line-editor';
import { droppedPaths } from './dropped-paths';

const character = fc.constantFrom(...'ab é日😀\u202f\'"\\$`()!#?%&;*~-');
const name = fc.string({ unit: character, minLength: 1, maxLength: 8 });
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `/${names.join('/')}`);

/** How terminals type a dropped file. */
const STYLES = [
  (each) => each.replace(/[ -,;?\\`~]/g, '\\$&'),
  (each) => `'${each.replaceAll("'", "'\\''")}'`,
  (each) => `'${each.replaceAll("'", `'"'"'`)}'`,
  (each) => `"${each.replace(/["\\$`]/g, '\\$&')}"`,
  (each) => pathToFileURL(each).href,
];

test('dropped files are read back in each style that terminals have', () => {
  const paths = fc.array(path, { minLength: 1, maxLength: 3 });
  const property = fc.property(paths, fc.constantFrom(...STYLES), (dropped, style) => {
    const line = dropped.map(style).join(' ').replace(/ $/, '');
    expect(droppedPaths(line, (each) => dropped.includes(each))).toEqual(dropped);
  });
  fc.assert(property, seeded(3000));
});

test('a path that is typed as it is wins over any other reading', () => {
  fc.assert(
    fc.property(path, (typed) => void expect(droppedPaths(typed, () => true)).toEqual([typed])),
    seeded(500),
  );
});

test('any line gives at least one path, and never throws', () => {
  const piece = fc.oneof(
    character,
    fc.constantFrom('file://', '/', '%2F', '%00', '%zz'),
    fc.string({ unit: 'binary' }),
  );
  const line = fc.array(piece).map((pieces) => pieces.join('').trim() || 'x');
  fc.assert(
    fc.property(line, fc.boolean(), (typed, exists) => droppedPaths(typed, () => exists).length > 0),
    seeded(3000),
  );
  for (const unit of ['"\\', "a'", '\\', 'a'])
    expect(droppedPaths(`${unit.repeat(LINE_MAX / 2)}"`, () => false)).toHaveLength(1);
});

test.for([
  ['~/a\\ b', [`${homedir()}/a b`]],
  ['$HOME/*', ['$HOME/*']],
  [`file://${hostname()}/a%20b`, ['/a b']],
  ['file://localhost/a#1', ['/a#1']],
  ['file:///afile:///b', ['/a', '/b']],
  ['file://elsewhere.invalid/a', ['file://elsewhere.invalid/a']],
  ['/no such/file', ['/no such/file']],
  ["/it's", ["/it's"]],
])('where nothing exists, %s is reported as %j', ([line, paths]) => {
  expect(droppedPaths(line, () => false)).toEqual(paths);
});
