import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTarget } from '../../../protocol/target';
import { seeded } from '../../../protocol/testing/seeded';
import { ENTRIES_MAX, formatWall, parseWall, withEntry, withoutEntry } from './file';

const entry = (target, name, id, more = {}) => ({ target: parseTarget(target), name, id, ...more });
const entriesOf = (text) => parseWall(text).flatMap((line) => line.entry ?? []);
const add = (text, added) => formatWall(withEntry(parseWall(text), added));

test('a new file has its version, and a line for each session', () => {
  const text = add(
    add('', entry('me@box', 'work', 'a1', { transport: 'ssh' })),
    entry('local', '0', 'b2', { sock: '/a b' }),
  );
  expect(text).toBe('mux-wall 1\nme@box#work id=a1 transport=ssh\nlocal#0 id=b2 sock="/a b"\n');
});

test('a file written by hand needs no version and no ids', () => {
  expect(entriesOf('# mine\n\n  box#work\t read-only  # the build\nwss://[::1]:7#é\n')).toEqual([
    entry('box', 'work', undefined, { readOnly: true }),
    entry('wss://[::1]:7', 'é'),
  ]);
});

test.each([
  'box',
  'box#a/b/c',
  '-oProxyCommand=x#a',
  'box#a id=',
  'box#a agent=yes',
  'box#a transport=ftp',
  'box#a muxd="x',
])('%j is damaged, and outlives changes to the file', (damaged) => {
  const text = `mux-wall 1\n${damaged}\nbox#ok\n`;
  expect(parseWall(text).map(({ fault }) => fault !== undefined)).toEqual([false, true, false]);
  expect(add(text, entry('box', 'new', 'c3'))).toBe(`${text}box#new id=c3\n`);
});

test('a later format is refused, not rewritten', () => {
  expect(() => parseWall('mux-wall 2\nbox#a\n')).toThrow('newer mux');
});

test('a session keeps its place, and replaces an earlier session of the same name', () => {
  const text = 'mux-wall 1\nbox#a id=1 # note\nbox#b id=2\n';
  expect(add(text, entry('box', 'a', '1'))).toBe(text);
  expect(add(text, entry('box', 'a', '3'))).toBe('mux-wall 1\nbox#a id=3\nbox#b id=2\n');
  expect(entriesOf(add(text, entry('box', 'a', '3', { sock: 'other' })))).toHaveLength(3);
});

test('watching a session does not make its line read-only, and working in it ends that', () => {
  const watched = entry('box', 'a', '1', { readOnly: true });
  expect(add('mux-wall 1\nbox#a id=1\n', watched)).toBe('mux-wall 1\nbox#a id=1\n');
  expect(add('', watched)).toBe('mux-wall 1\nbox#a id=1 read-only\n');
  expect(add(add('', watched), entry('box', 'a', '1'))).toBe('mux-wall 1\nbox#a id=1\n');
});

test("a session's end does not remove a later one of the same name", () => {
  const without = (text) => entriesOf(formatWall(withoutEntry(parseWall(text), entry('box', 'a', '1'))));
  expect(without('box#a id=1\nbox#a\n')).toEqual([]);
  expect(without('box#a id=2\nother#a\n')).toHaveLength(2);
});

test('past the limit the oldest session goes, and comments stay', () => {
  const full = `# keep\n${Array.from({ length: ENTRIES_MAX }, (_, n) => `box#s${n}\n`).join('')}`;
  const text = add(full, entry('box', 'last', 'z'));
  expect(text).toContain('# keep\nbox#s1\n');
  expect(entriesOf(text)).toHaveLength(ENTRIES_MAX);
});

const awkward = fc.string({ unit: fc.constantFrom(...'ab1 #="\\\'@/:é\t\n\x1b\u00a0\u2028'), minLength: 1 });

test('whatever a daemon calls a session, its line reads back as written or is not written', () => {
  const name = fc.oneof(fc.constant('fine'), awkward);
  const property = fc.property(name, awkward, awkward, (name, id, muxd) => {
    const added = entry('box', name, id, { muxd });
    const lines = parseWall(add('', added)).slice(1);
    expect(lines.map((line) => line.entry)).toEqual(lines.length > 0 ? [added] : []);
    if (name === 'fine' && !/\p{Cc}/u.test(id + muxd)) expect(lines).toHaveLength(1);
  });
  fc.assert(property, seeded(1000));
});

test('any text at all survives a change to the file', () => {
  const property = fc.property(fc.array(fc.oneof(awkward, fc.string({ unit: 'binary' }))), (lines) => {
    const text = `mux-wall 1\n${lines.map((line) => `${line}\n`).join('')}`;
    expect(add(text, entry('host', 'new', 'id'))).toBe(`${text}host#new id=id\n`);
  });
  fc.assert(property, seeded(500));
});

test("a line keeps a host's port, its user and ssh's flags, whatever they hold", () => {
  const flags = [
    ['-i', '/keys/my "key" # 1'],
    ['-o', 'A=b c'],
    ['-J', 'me@gate:22'],
  ];
  for (const destination of ['Ann Lee@box', 'me@corp@::1', 'local']) {
    const entry = { target: { kind: 'ssh', destination, port: 2222, flags }, name: 'work', id: 'a1' };
    expect(parseWall(formatWall(withEntry([], entry))).at(-1).entry).toEqual(entry);
  }
  expect(parseWall('box#work -X=1')[0].fault).toContain('-X');
});
