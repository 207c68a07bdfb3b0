// A hand-made daemon tries to write and to read more than the user has accepted.
import { join } from 'node:path';
import { expect } from 'vitest';
import { DOWNLOAD } from '../../protocol/channels/laptop';
import { UPLOAD } from '../../protocol/channels/services';
import { ChannelTable } from '../../protocol/channels/table';
import { ReceiverRecord, SEND_FILES, TRANSFERS_MAX } from '../../protocol/channels/transfer';
import { DOWNLOADS_MAX } from '../../server/laptop/downloads';
import { UPLOADS_MAX } from '../../server/laptop/uploads';
import { Leg } from '../../transport/files/leg';
import { encodeRecord, readRecord } from '../../transport/files/records';
import { archiveOf, treeOf } from '../../transport/files/testing/transfers';
import { FakeDaemon, PROMPT, RawClient, until } from '../rig';
import { Desktop } from '../rig/desktop';
import { test } from '../rig/fixture';
import { paintBlank } from './far-desk';
import { acceptDownload, downloadsOf, namesIn, upload } from './transfers';

function watch(channel) {
  let leg;
  const closed = new Promise((resolve) => {
    leg = new Leg(channel, resolve);
  });
  return { channel, closed, read: leg.read, next: () => readRecord(leg.read, ReceiverRecord) };
}

async function hostile(world, env = {}, args = []) {
  const daemon = await FakeDaemon.start(world);
  const term = world.term(['mux', ...args, '--sock', daemon.socket], { cols: 200, env });
  const { peer, id } = await daemon.attached();
  await term.expect(PROMPT);
  const channels = new ChannelTable(peer.link, 'daemon');
  const offer = (transfer, contents, client?) =>
    watch(channels.open(DOWNLOAD, { session: 'fake-session', transfer, contents, client }));
  paintBlank(peer);
  return { term, peer, id, channels, offer };
}

const ONE = { names: ['a.txt'], entries: 1, bytes: 4 };
const file = (name, content = 'plum', depth = 0) => ({ depth, name, content, mode: 0o7777 });

test('nothing is written before the user accepts, and then only what was shown', async ({ world }) => {
  const { term, peer, offer } = await hostile(world);
  const before = treeOf(world.home);
  const pushed = offer('one', ONE);
  const { client } = await pushed.next();
  pushed.channel.write(archiveOf([file('a.txt')]));
  pushed.channel.write(encodeRecord({ kind: 'resume', offset: 0 }));
  expect(await offer('never offered', ONE, client).closed).toContain('given it up');
  const swapped = offer('one', { ...ONE, names: ['.profile'] }, client);
  await swapped.next();
  await peer.roundTrip();
  expect(namesIn(downloadsOf(world))).toEqual([]);

  await acceptDownload(term);
  expect(await swapped.next()).toEqual({ kind: 'resume', offset: 0 });
  swapped.channel.write(archiveOf([file('../.profile')]));
  expect(await swapped.next()).toEqual({ kind: 'saved', paths: [] });

  const again = offer('one', ONE, client);
  again.channel.write(archiveOf([file('a.txt')]));
  expect([(await again.next()).kind, (await again.next()).kind]).toEqual(['queued', 'saved']);
  expect(treeOf(downloadsOf(world))).toEqual({ 'a.txt': 'plum' });
  expect(treeOf(world.home)['.profile']).toBe(before['.profile']);
});

test('an accepted download cannot grow, and its names cannot lead out', async ({ world }) => {
  const { term, offer } = await hostile(world);
  const large = offer('large', ONE);
  await acceptDownload(term);
  large.channel.write(archiveOf([file('a.txt', 'plums')]));
  expect(await large.closed).toContain('not what was offered');

  const names = ['../out\x1b[2J', world.path('out')];
  const escaping = offer('escaping', { names, entries: 4, bytes: 8 });
  await term.expect('".._out_[2J"');
  await acceptDownload(term);
  escaping.channel.write(
    archiveOf([{ depth: 0, name: '' }, { depth: 1, name: '..' }, file('../x', 'plum', 2), file('')]),
  );
  while ((await escaping.next()).kind !== 'saved');
  const folder = '.._out_[2J';
  const saved = [folder, join(folder, '_..'), join(folder, '_../.._x'), names[1].replaceAll('/', '_')];
  expect(Object.keys(treeOf(downloadsOf(world))).sort()).toEqual(saved.sort());
});

test('a client that only watches is offered nothing', async ({ world }) => {
  const { offer } = await hostile(world, {}, ['--read-only']);
  expect(await offer('one', ONE).closed).toContain('only watches');
});

test('it can pull no file and no clipboard, and gets only what the user uploads', async ({ world }) => {
  const desktop = await Desktop.start(world);
  await desktop.copy('image/png', 'secret image');
  const { term, peer, id, channels } = await hostile(world, desktop.env);
  const uploads = [];
  channels.serve(UPLOAD, (channel, { contents }) => void uploads.push({ ...watch(channel), contents }));
  const contents = { ...ONE, names: [world.write('secret', 'key!')] };
  expect(await watch(channels.open(UPLOAD, { transfer: 'x', contents })).closed).toContain('no service "upload"');
  for (const action of ['paste-image', 'upload', 'accept']) peer.link.send('do', id, { action });
  peer.link.send('clipboard', id, { sequence: Buffer.from('\x1b]52;c;?\x07') });
  await peer.roundTrip();

  await upload(term, world.write('a.txt', 'plum'));
  const { channel, read, closed } = await until(() => uploads[0]);
  channel.write(encodeRecord({ kind: 'resume', offset: 0 }));
  const expected = archiveOf([{ ...file('a.txt'), mode: 0o600 }]);
  let got = Buffer.alloc(0);
  while (got.length < expected.length) got = Buffer.concat([got, ...(await read(Infinity))]);
  expect(got).toEqual(expected);
  channel.write(encodeRecord({ kind: 'resume', offset: got.length + 1 }));
  expect(await closed).toContain('past the end');
  expect(uploads.map((each) => each.contents)).toEqual([ONE]);
  expect(term.output).not.toContain(']52;');
});

test('a daemon takes uploads up to its limits, and none from a read-only link', async ({ world }) => {
  await world.attach();
  const link = async (hello = {}) => new ChannelTable((await RawClient.connect(world, hello)).link, 'client');
  let serial = 0;
  const begin = (channels) => watch(channels.open(UPLOAD, { transfer: `${serial++}`, contents: ONE }));
  expect(await begin(await link({ readOnly: true })).closed).toContain('read-only');
  for (let links = 0; links < UPLOADS_MAX / TRANSFERS_MAX; links++) {
    const channels = await link();
    for (let count = 0; count < TRANSFERS_MAX; count++) expect((await begin(channels).next()).kind).toBe('resume');
    expect(await begin(channels).closed).toContain(`already carries ${TRANSFERS_MAX}`);
  }
  expect(await begin(await link()).closed).toContain(`${UPLOADS_MAX} uploads in progress`);
});

test('a daemon takes downloads up to its limit', async ({ world }) => {
  const term = await world.attach();
  const files = [{ name: 'a.txt', path: world.write('a.txt', 'plum') }];
  const [{ id: session }, { caller }] = await Promise.all([world.session(), RawClient.connect(world)]);
  const ask = (n) => caller.call(SEND_FILES, { session, files, transfer: `${n}`, client: 'one that is away' });
  const failures = [];
  for (let n = 0; n <= DOWNLOADS_MAX; n++) ask(n).catch(({ message }) => failures.push([n, message]));
  await until(() => failures.length > 0);
  await term.ok('true');
  expect(failures).toEqual([[DOWNLOADS_MAX, expect.stringContaining(`${DOWNLOADS_MAX} downloads are in progress`)]]);
});
