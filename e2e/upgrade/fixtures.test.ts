// What each release has stored must open whole today. e2e/recorder/ makes the fixtures.

import { closeSync, cpSync, existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { afterEach, describe, expect, vi } from 'vitest';
import { storedBinds } from '../../client/core/agent/binds';
import { readEntries } from '../../client/core/agent/log';
import { hostKeyOf } from '../../client/core/agent/session-bind';
import { PortMemory } from '../../client/core/ports/memory';
import { keyCopies } from '../../client/core/route/output-keys';
import { formatWall, parseWall } from '../../client/core/wall/file';
import { pairedKey, pairedUrls } from '../../client/hosts/paired';
import { readRoster } from '../../client/muxa/roster/roster-file';
import { prefixOf } from '../../client/prefix';
import { allRecords, daemonFile, shortHash } from '../../machine/registry';
import { isSameMachine, Machine, savesFolder } from '../../machine/saved/folder';
import { keyId, OutputKeys } from '../../machine/saved/keys';
import { loadSettings } from '../../machine/settings';
import { parseAddress, parseTarget } from '../../protocol/target';
import { Keyring } from '../../server/access/keyring';
import { HandoverChannel } from '../../server/handover/channel';
import { SavedDaemon, SavedSessionAndRun } from '../../server/handover/state';
import { Journal } from '../../server/recovery/journal';
import { JournalContents } from '../../server/recovery/live-state';
import { readOutput } from '../../server/session/saving/output-file';
import { openModel } from '../../server/session/saving/replay';
import { NO_EVENTS, TerminalModel } from '../../terminal/model';
import { linesOf, packer } from '../../terminal/testing/models';
import { SshReader } from '../../transport/ssh/keys';
import { muxa } from '../muxa/muxa';
import { CHECKOUT } from '../rig';
import { test } from '../rig/fixture';
import { SPLIT_SIZE, sized } from '../rig/terminal/tiles';

const FIXTURES = join(CHECKOUT, 'e2e/fixtures');
/** Today's schema takes the value, and drops no part of it. */
const expectWhole = (schema, value) => expect(v.parse(schema, value)).toMatchObject(value);

afterEach(() => vi.unstubAllEnvs());

const pathIn = (release, name) => join(FIXTURES, release, name);
const releasesWith = (name) => readdirSync(FIXTURES).filter((release) => existsSync(pathIn(release, name)));

/** Puts a fixture where the programs of this process look for it. */
function install(world, place, content) {
  vi.stubEnv('XDG_STATE_HOME', world.home);
  vi.stubEnv('XDG_CONFIG_HOME', world.home);
  return world.write(`mux/${place}`, content);
}

describe.each(releasesWith('wall'))('from %s', (release) => {
  const path = (name) => pathIn(release, name);
  const text = (name) => readFileSync(path(name), 'utf8');
  const unzipped = (name) => gunzipSync(readFileSync(path(name)));

  test('the handover state gives back its session and both screens', async () => {
    const stream = new Duplex({ read() {} });
    stream.push(unzipped('handover.gz'));
    const channel = new HandoverChannel(stream);
    const [daemon, session] = [await channel.receive(v.unknown()), await channel.receive(v.unknown())];
    expectWhole(SavedDaemon, daemon);
    expectWhole(SavedSessionAndRun, session);
    expect(daemon).toMatchObject({ listeners: [{ scheme: 'ws' }] });

    const { facts, size, model: saved } = v.parse(SavedSessionAndRun, session);

    const model = new TerminalModel(
      { size, history: facts.history, saved, packer },
      { ...NO_EVENTS, fault: expect.unreachable },
    );
    const shown = () => linesOf(model, { history: true, ansi: false }).lines.join('\n');
    expect([facts.tags, model.title, model.pasteMode]).toEqual([{ role: 'sample' }, 'sample', true]);
    expect(shown()).toContain('full screen');
    // The recording ends inside a sequence, of which this is the rest.
    model.write(Buffer.from('?1049l'));
    expect(shown().match(/^row-\d+/gm)).toHaveLength(60);
  });

  test('the wall file opens, and is written back the same', () => {
    const lines = parseWall(text('wall'));
    expect(lines.filter(({ fault }) => fault)).toEqual([]);
    expect(lines.find(({ entry }) => entry).entry).toMatchObject({
      target: { kind: 'local' },
      name: 'demo',
      id: expect.any(String),
    });
    expect(formatWall(lines)).toBe(text('wall'));
  });

  test("the paired key is one that the daemon's keys let in", ({ world }) => {
    install(world, 'paired.json', text('paired.json'));
    const [url] = pairedUrls();
    const found = new Keyring(path('daemon-keys.json')).find(pairedKey(parseAddress(url)).secret, url);
    expect([found]).toEqual(JSON.parse(text('daemon-keys.json')).keys);
  });

  test("the daemon's record opens", ({ world }) => {
    const record = { ...JSON.parse(text('daemon-record.json')), host: hostname() };
    install(world, 'daemons/sample.daemon', JSON.stringify(record));
    expect(allRecords()).toEqual([record]);
  });

  test('the settings open', async ({ world }) => {
    install(world, 'settings.yaml', text('settings.yaml'));
    const settings = await loadSettings();
    expect(prefixOf(settings)).toBe('C-a');
    expect(settings).toMatchObject({
      history: 5000,
      transport: 'wss',
      direct: { from: 60000, to: 60100 },
      hosts: new Map([['box', { agent: true, transport: 'ssh', muxd: '/opt/mux/bin/muxd', sock: 'work' }]]),
    });
  });

  test('the roster opens', async () => {
    expect(await readRoster(path('roster.yaml'), { local: false, starting: false })).toMatchObject({
      name: 'demo',
      socket: 'work',
      sessions: [
        { name: 'build', command: ['make', '-j2'], cwd: '/', env: { CI: '1' }, tags: { role: 'build' } },
        { name: 'logs', command: ['/bin/sh', '-c', 'tail -f log'] },
      ],
    });
  });
});

describe.each(releasesWith('sessions'))('the sessions and the journal of %s', (release) => {
  const path = (name) => pathIn(release, name);

  test('a split that was lost and a job that failed are listed, read and restored', async ({ world }) => {
    vi.stubEnv('XDG_STATE_HOME', join(world.home, '.local/state'));
    const folder = savesFolder(world.socket);
    cpSync(path('sessions'), folder, { recursive: true });
    if (existsSync(path('output.key')))
      world.write(join(world.runtime, `${shortHash(folder)}.key`), readFileSync(path('output.key')));
    const { ended } = await muxa(world, 'ls', '--ended');
    const [tile] = ended.splice(
      ended.findIndex(({ name }) => /^(0|left\/1\.2)$/.test(name)),
      1,
    );
    expect(tile.reason).toBe('lost');
    expect(ended.sort((a, b) => a.name.localeCompare(b.name))).toMatchObject([
      {
        name: 'job',
        reason: 'exited',
        exitCode: 3,
        title: 'sample',
        attention: { kind: expect.stringMatching(/^(bell|finished)$/) },
      },
      { name: 'left', reason: 'lost', tags: { role: 'sample' } },
    ]);
    const { text } = await muxa(world, 'capture', '--ended', '--history', '-s', 'left');
    expect(text.match(/^row-\d+/gm)).toHaveLength(60);
    await world.attach(['-s', 'left'], SPLIT_SIZE);
    await sized(world, `left 50x19, ${tile.name} 50x19`);
    expect((await world.status()).sessions).toMatchObject(Array(2).fill({ workspace: 'left', window: 1 }));
  });

  test('the journal gives back its daemon and its sessions', ({ world }) => {
    const fd = openSync(world.write('journal', gunzipSync(readFileSync(path('journal.gz')))), 'r');
    const entries = Journal.read(fd);
    closeSync(fd);
    const contents = new JournalContents(entries);
    const ids = [...entries.keys()].flatMap((key) => /^session (\w+)/.exec(key)?.[1] ?? []);
    expect(contents.daemon()).toMatchObject({ format: 1, sessions: 2 });
    expect(ids.map((id) => contents.session(id).facts)).toMatchObject([
      { name: 'demo', tags: { role: 'sample' } },
      { name: expect.stringMatching(/^(1|demo\/1\.2)$/) },
    ]);
    expect(contents.session(ids[0]).seats).toMatchObject([{ rank: expect.any(Number) }]);
  });

  test('the session-binds open', ({ world }) => {
    install(world, 'binds.json', readFileSync(path('binds.json')));
    expect(storedBinds().map((bind) => new SshReader(hostKeyOf(bind)).text())).toEqual(['ssh-ed25519']);
  });
});

describe.each(releasesWith('host.log'))('the files about hosts of %s', (release) => {
  const content = (name) => readFileSync(pathIn(release, name));

  test("a host's agent log opens", ({ world }) => {
    install(world, 'agent-log/sample.log', content('host.log'));
    expect(readEntries()).toMatchObject([
      { host: 'box', session: 'work', signed: true, kind: 'signature' },
      { host: 'box', kind: 'remove', changed: true },
    ]);
  });

  test("the copy of a host's encryption key opens", ({ world }) => {
    install(world, 'output-keys/box.json', content('key-copies.json'));
    const [{ id, key }] = keyCopies(parseTarget('box'));
    expect(keyId(key)).toBe(id);
  });

  test('the description of a machine still names that machine, and no other', () => {
    const recorded = v.parse(Machine, JSON.parse(content('machine.json')));
    expect([
      isSameMachine(recorded, { ...recorded, name: 'renamed' }),
      isSameMachine(recorded, { ...recorded, id: 'other' }),
    ]).toEqual([true, false]);
  });
});

test.for(releasesWith('forwards.json'))('the forwards that %s remembered open', (release, { world }) => {
  const text = readFileSync(pathIn(release, 'forwards.json'), 'utf8');
  install(world, 'forwards.json', text);
  const memory = new PortMemory(JSON.parse(text).forwards[0].daemon, expect.unreachable);
  expect(memory.forwards()).toMatchObject([{ flag: 'R', to: { host: 'localhost', port: 80 } }]);
});

test.for(releasesWith('daemon-numbers.json'))(
  "tmux's ids go on from where %s left them",
  async (release, { world }) => {
    vi.stubEnv('XDG_STATE_HOME', join(world.home, '.local/state'));
    const text = readFileSync(pathIn(release, 'daemon-numbers.json'), 'utf8');
    world.write(daemonFile(world.socket, 'numbers'), text);
    expect(await world.ok(['mux-tmux', 'new', '-dPF#D', 'cat'])).toBe(`%${JSON.parse(text).pane}\n`);
  },
);

test('the agent log that all hosts shared opens', ({ world }) => {
  install(world, 'agent.log', readFileSync(pathIn('491c524', 'agent.log')));
  expect(readEntries()).toMatchObject([
    { host: 'box', session: 'work', signed: true, kind: 'login', user: 'git', destination: 'forge' },
    { signed: true, kind: 'signature', namespace: 'git', key: expect.stringMatching(/^SHA256:/) },
    { signed: false, kind: 'other', key: null },
  ]);
});

test('output of format 1 opens with a history of several blocks, and with what was appended', async () => {
  const { saved } = await readOutput(pathIn('491c524', 'long-history.output'), new OutputKeys(''));
  const model = await openModel({ size: saved.checkpoint.size, history: 10_000 }, saved);
  const { lines } = linesOf(model, { history: true, ansi: false });
  expect(saved.checkpoint.history.blocks.length).toBeGreaterThan(1);
  expect([lines.length, ...lines.slice(-3)]).toEqual([10_024, 'row 60000', '', 'appended']);
});
