// What each released version sent and stored must open whole today. e2e/recorder/ makes the fixtures.

import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { afterEach, describe, expect, vi } from 'vitest';
import { storedBinds } from '../client/core/agent/binds';
import { readEntries } from '../client/core/agent/log';
import { hostKeyOf } from '../client/core/agent/session-bind';
import { pairedKey, pairedUrls } from '../client/hosts/paired';
import { formatWall, parseWall } from '../client/mux/wall/file';
import { readRoster } from '../client/muxa/roster-file';
import { allRecords } from '../machine/registry';
import { readRecords } from '../machine/session-records';
import { loadSettings } from '../machine/settings';
import { concat } from '../protocol/bytes';
import { unpack } from '../protocol/codec';
import { decodeInput } from '../protocol/input';
import { MESSAGES, RAW } from '../protocol/messages';
import * as requests from '../protocol/requests';
import * as script from '../protocol/script';
import { parseAddress } from '../protocol/target';
import { Keyring } from '../server/access/keyring';
import { HandoverChannel } from '../server/handover/channel';
import { SavedDaemon, SavedSessionAndRun } from '../server/handover/state';
import { Journal } from '../server/recovery/journal';
import { JournalContents } from '../server/recovery/live-state';
import { readOutput } from '../server/saving/output-file';
import { openModel } from '../server/saving/restore';
import { TerminalModel } from '../terminal/model';
import { linesOf, packer } from '../terminal/testing/models';
import { SshReader } from '../transport/ssh/keys';
import { CHECKOUT } from './rig';
import { test } from './rig/fixture';

const FIXTURES = join(CHECKOUT, 'e2e/fixtures');
const METHODS = Object.values({ ...requests, ...script }).filter((each) => each.params && each.result);

/** Today's schema takes the value, and drops no part of it. */
const expectWhole = (schema, value) => expect(v.parse(schema, value)).toMatchObject(value);

afterEach(() => vi.unstubAllEnvs());

describe.each(readdirSync(FIXTURES).filter((name) => /^\d/.test(name)))('from %s', (release) => {
  const path = (name) => join(FIXTURES, release, name);
  const text = (name) => readFileSync(path(name), 'utf8');
  const unzipped = (name) => gunzipSync(readFileSync(path(name)));

  /** Puts a fixture where the programs of this process look for it. */
  function install(world, place, content) {
    vi.stubEnv('XDG_STATE_HOME', world.home);
    vi.stubEnv('XDG_CONFIG_HOME', world.home);
    return world.write(`mux/${place}`, content);
  }

  /** The recorded control messages, each put together from its parts. */
  function messages() {
    let parts = [];
    return unpack(unzipped('frames.gz'), 'a fixture').flatMap((frame) => {
      if (frame.name === 'part') parts.push(frame);
      if (!(frame.name in MESSAGES)) return [];
      const own = parts.filter(({ link, from }) => link === frame.link && from === frame.from);
      parts = parts.filter((part) => !own.includes(part));
      return { ...frame, body: unpack(concat([...own, frame].map(({ payload }) => payload)), frame.name) };
    });
  }

  test('each kind of frame has its number still', () => {
    const frames = unpack(unzipped('frames.gz'), 'a fixture');
    for (const { name, type } of frames) expect(RAW[name] ?? MESSAGES[name]?.type, name).toBe(type);
    const typed = frames.filter(({ name }) => name === 'input').map(({ payload }) => decodeInput(payload));
    expect(Buffer.concat(typed.map(({ bytes }) => bytes)).toString()).toContain('exit 3');
  });

  test('each message opens', () => {
    const all = messages();
    for (const { name, body } of all) expectWhole(MESSAGES[name].schema, body);
    expect(all.find(({ name }) => name === 'exit').body).toEqual({ status: 3 });
  });

  test('each request opens, with its events and its reply', () => {
    const all = messages();
    const asked = all.filter(({ name }) => name === 'request');
    expect(asked.length).toBeGreaterThan(4);
    for (const { link, id, body } of asked) {
      const method = METHODS.find(({ name }) => name === body.method);
      expectWhole(method.params, body.params);
      for (const answer of all.filter((each) => each.link === link && each.id === id)) {
        if (answer.name === 'event') expectWhole(method.event, answer.body.event);
        if (answer.name === 'reply' && answer.body.result) expectWhole(method.result, answer.body.result);
      }
    }
  });

  test('the handover state gives back its session and both screens', async () => {
    const stream = new Duplex({ read() {} });
    stream.push(unzipped('handover.gz'));
    const channel = new HandoverChannel(stream);
    const [daemon, session] = [await channel.receive(v.unknown()), await channel.receive(v.unknown())];
    expectWhole(SavedDaemon, daemon);
    expectWhole(SavedSessionAndRun, session);
    expect(daemon).toMatchObject({ sessions: 1, nextNumber: 1, listeners: [{ scheme: 'ws' }] });

    const { facts, size, model: saved } = v.parse(SavedSessionAndRun, session);

    const model = new TerminalModel({ size, history: facts.history, saved, packer }, { fault: expect.unreachable });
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
    expect(lines.at(-1).entry).toMatchObject({ target: { kind: 'local' }, name: 'demo', id: expect.any(String) });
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
    expect(await loadSettings()).toMatchObject({
      prefix: 1,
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

describe('a format that no recorded release has', () => {
  function install(world, fixture, place) {
    vi.stubEnv('XDG_STATE_HOME', world.home);
    world.write(`mux/${place}`, readFileSync(join(FIXTURES, 'formats', fixture)));
  }

  test('the agent log, format 1', ({ world }) => {
    install(world, 'agent-log-1', 'agent.log');
    expect(readEntries()).toMatchObject([
      { host: 'box', session: 'work', signed: true, kind: 'login', user: 'git', destination: 'forge' },
      { signed: true, kind: 'signature', namespace: 'git', key: expect.stringMatching(/^SHA256:/) },
      { signed: false, kind: 'other', key: null },
    ]);
  });

  test('session-binds, format 1', ({ world }) => {
    install(world, 'binds-1.json', 'binds.json');
    expect(storedBinds().map((bind) => new SshReader(hostKeyOf(bind)).text())).toEqual(['ssh-ed25519']);
  });

  const SESSION = 'ce2628360585a104';

  test("a session's record and output, format 1", async ({ world }) => {
    install(world, 'session-record-1.json', `saves/${SESSION}.json`);
    install(world, 'session-output-1', `saves/${SESSION}.output`);
    const [{ record }] = readRecords(`${world.home}/mux/saves`).records;
    expect(record).toMatchObject(JSON.parse(readFileSync(join(FIXTURES, 'formats/session-record-1.json'), 'utf8')));
    const saved = await readOutput(`${world.home}/mux/saves/${SESSION}.output`);
    const { lines } = linesOf(await openModel(record, saved), { history: true, ansi: false });
    expect([saved.checkpoint.history.blocks.length > 1, lines.length, ...lines.slice(-3)]).toEqual([
      true,
      10_024,
      'row 60000',
      '',
      'appended',
    ]);
  });

  test('the journal, format 1', () => {
    const fd = openSync(join(FIXTURES, 'formats/journal-1'), 'r');
    const contents = new JournalContents(Journal.read(fd));
    closeSync(fd);
    expect(contents.daemon()).toMatchObject({ format: 1, crashes: 0, sessions: 1 });
    expect(contents.session(SESSION)).toMatchObject({
      facts: { name: 'work', tags: { team: 'a' } },
      terminal: { modes: [[2004, true]] },
    });
  });
});
