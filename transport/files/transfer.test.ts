// A real sender and a real receiver, over links in memory.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { UPLOAD } from '../../protocol/channels/services';
import { ChannelTable } from '../../protocol/channels/table';
import { TRANSFER_NAMES_MAX, TRANSFER_WINDOW } from '../../protocol/channels/transfer';
import { SILENT } from '../../protocol/failure';
import { linkPair } from '../../protocol/testing/pipes';
import { listFiles } from './manifest';
import { safeName } from './names';
import { FileReceiver } from './receiver';
import { FileSender } from './sender';
import { treeOf } from './testing/transfers';
import { CANCELLED } from './transfer-end';

const LARGE = randomBytes(3 * TRANSFER_WINDOW);

function files(tree) {
  const root = fs.mkdtempSync(join(tmpdir(), 'mux-transfer-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(tree)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return (path) => join(root, path);
}

function receive(sender, folder) {
  const receiver = new FileReceiver(sender.params.contents);
  const target = { folder, rename: safeName, fileMode: () => 0o600, folderMode: 0o700 };
  return { receiver, received: receiver.run(target, { tellsPaths: true }).catch((error) => error) };
}

/** Joins the two over a new link, and resolves when that link has been cut, or the transfer is over. */
function connect(sender, receiver, cutWhen = (_bytes) => false) {
  const { a, b, aPipe } = linkPair({ flowing: true });
  new ChannelTable(b, 'daemon').serve(UPLOAD, (channel) => receiver.attach(channel));
  sender.attach(new ChannelTable(a, 'client').open(UPLOAD, sender.params));
  return new Promise((resolve) => {
    const deliver = aPipe.deliver.bind(aPipe);
    aPipe.deliver = () => {
      if (!cutWhen(b.received + aPipe.queued)) return deliver();
      a.destroy(SILENT);
      b.destroy(SILENT);
      resolve(b.received);
    };
    receiver.over.addEventListener('abort', () => resolve(b.received));
  });
}

async function start(paths, folder) {
  const manifest = await listFiles(paths);
  const sender = new FileSender(manifest);
  return { manifest, sender, sent: sender.run().catch((error) => error), ...receive(sender, folder) };
}

test('a folder arrives without what its links lead out to, and without special files', async () => {
  const at = files({
    'dir/a': 'plum',
    'dir/sub/empty': '',
    'dir/x\n': '1',
    'dir/x_': '2',
    'dir-secret': 'key',
    'b/a': 'fig',
  });
  fs.mkdirSync(at('dir/none'));
  fs.writeFileSync(Buffer.concat([Buffer.from(at('dir/')), Buffer.from([0xff])]), 'latin');
  const links = { in: 'a', out: '../dir-secret', loop: '.', dangling: 'nowhere' };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, at(`dir/${name}`));
  execFileSync('mkfifo', [at('dir/pipe')]);
  const { manifest, sender, receiver, sent } = await start([at('dir/'), at('dir/a'), at('b/a')], at('to'));
  await connect(sender, receiver);
  expect([await sent, manifest.leftOut]).toEqual([['to/dir', 'to/a', 'to/a-1'].map(at), 4]);
  const inner = {
    a: 'plum',
    in: 'plum',
    none: 'folder',
    sub: 'folder',
    'sub/empty': '',
    x_: '1',
    'x_-1': '2',
    '\ufffd': 'latin',
  };
  expect(treeOf(at('to/dir'))).toEqual(inner);
  expect(treeOf(at('to'))).toMatchObject({ a: 'plum', 'a-1': 'fig' });
});

test('a transfer goes on from where each lost link left it', async () => {
  const at = files({ 'dir/a': 'plum', 'dir/large': LARGE, 'dir/z': 'fig' });
  const { sender, receiver, sent } = await start([at('dir')], at('to'));
  let total = 0;
  for (const limit of [0, 200, 100_000, TRANSFER_WINDOW, TRANSFER_WINDOW, Infinity])
    total += await connect(sender, receiver, (bytes) => bytes > limit);
  expect(await sent).toEqual([at('to/dir')]);
  expect(fs.readFileSync(at('to/dir/large')).equals(LARGE)).toBe(true);
  expect(total).toBeLessThan(LARGE.length + TRANSFER_WINDOW);
});

test('a receiver that has lost its state gets everything again', async () => {
  const at = files({ large: LARGE });
  const { sender, receiver, sent } = await start([at('large')], at('first'));
  await connect(sender, receiver, () => receiver.moved > 2 * TRANSFER_WINDOW);
  receiver.stop(CANCELLED);
  await connect(sender, receive(sender, at('second')).receiver);
  expect(fs.readFileSync((await sent)[0]).equals(LARGE)).toBe(true);
});

test('a sender that missed the last word hears it on the next link, and nothing is saved twice', async () => {
  const at = files({ a: 'plum' });
  const { sender, receiver, sent, received } = await start([at('a')], at('to'));
  const { a, b, aPipe, bPipe } = linkPair({ flowing: true });
  new ChannelTable(b, 'daemon').serve(UPLOAD, (channel) => receiver.attach(channel));
  sender.attach(new ChannelTable(a, 'client').open(UPLOAD, sender.params));
  sender.onHeard = () => Object.assign(bPipe, { flowing: false });
  await received;
  expect(sender.over.aborted).toBe(false);
  aPipe.destroy();
  await connect(sender, receiver);
  expect([await sent, treeOf(at('to'))]).toEqual([[at('to/a')], { a: 'plum' }]);
});

test.for(['sender', 'receiver'])('a cancel by the %s during an outage reaches the other end later', async (who) => {
  const at = files({ large: LARGE });
  const both = await start([at('large')], at('to'));
  await connect(both.sender, both.receiver, () => both.receiver.moved > 0);
  expect(fs.readdirSync(at('to'))).toEqual([expect.stringMatching(/^\.mux-partial-/)]);
  both[who].stop(CANCELLED);
  void connect(both.sender, both.receiver);
  expect([(await both.sent).message, (await both.received).message]).toEqual([CANCELLED.message, CANCELLED.message]);
  expect(treeOf(at('to'))).toEqual({});
});

test.for([
  ['rewritten', (path) => fs.writeFileSync(path, 'PLUMS')],
  ['cut short', (path) => fs.truncateSync(path, 2)],
  ['swapped for a link', (path) => [fs.renameSync(path, `${path}.old`), fs.symlinkSync('other', path)]],
])('a file that is %s after it was listed is not sent', async ([, change]) => {
  const at = files({ a: 'plum', other: 'fig!' });
  const { sender, receiver, received } = await start([at('a')], at('to'));
  change(at('a'));
  void connect(sender, receiver);
  expect([(await received).message, treeOf(at('to'))]).toEqual([expect.stringContaining('a changed'), {}]);
});

test('a file that is overwritten in place half way does not arrive as a mixture', async () => {
  const at = files({ large: LARGE });
  fs.utimesSync(at('large'), 1, 1);
  const { sender, receiver, received } = await start([at('large')], at('to'));
  await connect(sender, receiver, () => receiver.moved > 0);
  fs.writeFileSync(at('large'), Buffer.alloc(LARGE.length), { flag: 'r+' });
  void connect(sender, receiver);
  expect((await received).message).toContain('large changed');
});

test('a log that has grown arrives as it was when it was listed', async () => {
  const at = files({ log: 'one\n' });
  const { sender, receiver } = await start([at('log')], at('to'));
  fs.appendFileSync(at('log'), 'two\n');
  await connect(sender, receiver);
  expect(treeOf(at('to'))).toEqual({ log: 'one\n' });
});

test('what cannot be sent is named before anything is offered', async () => {
  const at = files({ a: '' });
  await expect(listFiles([at('a'), at('b')])).rejects.toThrow(`cannot read ${at('b')} (no such file or directory)`);
  await expect(listFiles(['/dev/null'])).rejects.toThrow('is not a file or a folder');
  const many = (count) => listFiles(Array(count).fill(at('a')));
  expect((await many(TRANSFER_NAMES_MAX)).contents.entries).toBe(TRANSFER_NAMES_MAX);
  await expect(many(TRANSFER_NAMES_MAX + 1)).rejects.toThrow('name their folder');
});

test('a folder may have as many entries as the limit, and no more', async () => {
  vi.resetModules();
  vi.doMock('../../protocol/channels/transfer', async (original) => ({
    ...(await original()),
    TRANSFER_ENTRIES_MAX: 3,
  }));
  onTestFinished(() => vi.doUnmock('../../protocol/channels/transfer'));
  const limited = await import('./manifest');
  const at = files({ 'dir/a': '', 'dir/b': '' });
  expect((await limited.listFiles([at('dir')])).contents.entries).toBe(3);
  fs.writeFileSync(at('dir/c'), '');
  await expect(limited.listFiles([at('dir')])).rejects.toThrow('pack them with tar');
});
