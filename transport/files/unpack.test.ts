import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { RECORD_MAX } from '../../protocol/channels/transfer';
import { seeded } from '../../protocol/testing/seeded';
import { safeName } from './names';
import { archiveOf, treeOf } from './testing/transfers';
import { Unpacker } from './unpack';

/** The destination is deep in the root, so that the root's tree shows any escape. */
function place() {
  const root = mkdtempSync(join(tmpdir(), 'mux-unpack-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'a/b/c/d/e/into');
  mkdirSync(folder, { recursive: true });
  return { root, folder };
}

const contentsOf = (entries) => ({
  names: entries.flatMap(({ depth, name }) => (depth === 0 ? name : [])),
  entries: entries.length,
  bytes: entries.reduce((sum, { content = '' }) => sum + Buffer.byteLength(content), 0),
});

function unpack(folder, archive, contents) {
  let at = 0;
  const read = async (most) => {
    if (at === archive.length) throw new Error('the archive has ended');
    const piece = archive.subarray(at, at + most);
    at += piece.length;
    return [piece];
  };
  return new Unpacker(contents, { folder, rename: safeName, fileMode: () => 0o600, folderMode: 0o700 }, read).run();
}

const FILE = { depth: 0, name: 'a.txt', content: 'plum' };
const FOLDER = [
  { depth: 0, name: 'dir' },
  { depth: 1, name: 'b', content: 'fig' },
];

test('a file, a folder or a link that has the name is neither replaced nor followed', async () => {
  const { root, folder } = place();
  writeFileSync(join(folder, 'a.txt'), 'mine');
  symlinkSync(join(root, 'dangling'), join(folder, 'a-1.txt'));
  mkdirSync(join(folder, 'dir'));
  mkdirSync(join(root, 'elsewhere'));
  symlinkSync(join(root, 'elsewhere'), join(folder, 'dir-1'));
  const entries = [FILE, ...FOLDER];
  const paths = await unpack(folder, archiveOf(entries), contentsOf(entries));
  expect(paths).toEqual([join(folder, 'a-2.txt'), join(folder, 'dir-2')]);
  const before = { 'a.txt': 'mine', 'a-1.txt': 'other', dir: 'folder', 'dir-1': 'other' };
  expect(treeOf(folder)).toEqual({ ...before, 'a-2.txt': 'plum', 'dir-2': 'folder', 'dir-2/b': 'fig' });
  expect([readdirSync(root), readdirSync(join(root, 'elsewhere'))]).toEqual([['a', 'elsewhere'], []]);
});

test.for([
  ['more bytes', [{ ...FILE, content: 'plums' }], [FILE]],
  ['fewer bytes', [{ ...FILE, content: 'plu' }], [FILE]],
  ['a further file', [FILE, { ...FILE, content: '' }], [FILE]],
  ['a further name', [FOLDER[0], { ...FOLDER[1], depth: 0 }], FOLDER],
  ['a missing file', [FOLDER[0]], FOLDER],
  ['an entry in no folder', [FOLDER[0], { ...FOLDER[1], depth: 2 }], FOLDER],
])('an archive with %s than was offered leaves nothing', async ([, sent, offered]) => {
  const { folder } = place();
  await expect(unpack(folder, archiveOf(sent), contentsOf(offered))).rejects.toThrow('not what was offered');
  expect(treeOf(folder)).toEqual({});
  await unpack(folder, archiveOf(offered), contentsOf(offered));
  expect(readdirSync(folder)).toEqual([offered[0].name]);
});

test('a record may not be longer than its limit', async () => {
  const header = (length) => Buffer.from(new Uint32Array([length]).buffer);
  const { folder } = place();
  await expect(unpack(folder, header(RECORD_MAX), contentsOf([FILE]))).rejects.toThrow('the archive has ended');
  await expect(unpack(folder, header(RECORD_MAX + 1), contentsOf([FILE]))).rejects.toThrow('a record of');
});

test('a change to any byte of an archive leaves nothing', async () => {
  const { folder } = place();
  const archive = archiveOf(FOLDER);
  for (let at = 0; at < archive.length; at++) {
    const damaged = archive.map((byte, index) => (index === at ? byte ^ 1 : byte));
    await expect(unpack(folder, damaged, contentsOf(FOLDER))).rejects.toThrow();
  }
  expect(treeOf(folder)).toEqual({});
});

test('no archive writes outside the destination, or under a name that was not offered', async () => {
  const { root, folder } = place();
  const name = fc.oneof(fc.constantFrom('..', '.', '', '../x', '../../x', join(root, 'x'), 'x\0', 'x'), fc.string());
  const entry = fc.record({ depth: fc.nat(2), name, content: fc.option(fc.string(), { nil: undefined }) });
  const outside = () => Object.keys(treeOf(root)).filter((path) => !join(root, path).startsWith(`${folder}/`));
  const before = outside();
  let saved = 0;
  const property = fc.asyncProperty(name, fc.array(entry, { maxLength: 4 }), async (top, rest) => {
    const entries = [{ depth: 0, name: top }, ...rest];
    const contents = contentsOf(entries);
    contents.names = contents.names.map((_, index) => `offered${index}`);
    const paths = await unpack(folder, archiveOf(entries), contents).catch(() => []);
    saved += paths.length;
    expect(readdirSync(folder)).toEqual(paths.length > 0 ? contents.names : []);
    expect(outside()).toEqual(before);
    rmSync(folder, { recursive: true });
  });
  await fc.assert(property, seeded(300));
  expect(saved).toBeGreaterThan(50);
});
