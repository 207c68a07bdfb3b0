import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { example } from '../e2e/muxa/docs';
import { parseTarget } from '../protocol/target';
import { DEFAULT_SETTINGS, hostDefaults, loadSettings } from './settings';

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'settings-'));
  mkdirSync(join(folder, 'mux'));
  vi.stubEnv('XDG_CONFIG_HOME', folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function load(content) {
  writeFileSync(join(folder, 'mux/settings.yaml'), content);
  return loadSettings();
}

test('no file, an empty one and blank values all give the defaults', async () => {
  expect(await loadSettings()).toEqual(DEFAULT_SETTINGS);
  for (const text of ['', '# nothing\n', '---\n', 'prefix:\nhosts: ~\n'])
    expect(await load(text)).toEqual(DEFAULT_SETTINGS);
});

test("the manual's file reads the same with a byte order mark and CRLF, and is refused as UTF-16", async () => {
  const text = example('settings', 'yaml');
  const settings = await load(text);
  expect(settings).toMatchObject({ history: 50_000, direct: { from: 60_000, to: 60_100 } });
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect(await load(windows)).toEqual({ ...settings, prefix: expect.anything() });
  await expect(load(Buffer.from(windows, 'utf16le'))).rejects.toThrow('settings.yaml:1: this line is not UTF-8; save');
});

test('user@host is laid over host, and host over the rest', async () => {
  const settings = await load(example('settings', 'yaml'));
  const of = (target) => hostDefaults(settings, parseTarget(target));
  const box = { agent: true, transport: 'auto', muxd: '/opt/mux/bin/muxd', predict: 'always' };
  expect(of('deploy@box')).toEqual({ ...box, agent: false, transport: 'ssh', sock: 'deploy' });
  expect(of('me@box')).toEqual(box);
  expect(of('other')).toEqual({ agent: false, transport: 'auto', predict: 'auto' });
  expect([of('local').agent, of('me@local').agent]).toEqual([true, false]);
});

test.for([
  ['other', 'any'],
  ['web.corp', 'corp'],
  ['me@web.corp', 'corp'],
  ['webxcorp', 'any'],
  ['db1.corp', 'db'],
  ['db12.corp', 'corp'],
  ['db7.corp', 'named'],
  ['spare', 'named'],
  ['deploy@web.corp', 'deploy'],
  ['deploy@db7.corp', 'named'],
  ['ssh://web.corp:2222', 'port'],
  ['dmz.corp', 'any'],
  ['ab', 'first'],
  ['me@local', 'any'],
  ['local', undefined],
  ['wss://web.corp:443', undefined],
])('the most specific pattern gives %s its setting', async ([target, sock]) => {
  const settings = await load(`hosts:
  db7.corp, spare: {sock: named}
  'db?.corp': {sock: db}
  '*': {sock: any, agent: true}
  'deploy@*.corp': {sock: deploy}
  'ssh://*.corp:2222': {sock: port}
  '*.corp !dmz.*': {sock: corp}
  'a*': {sock: first}
  '*b': {sock: second}
`);
  const defaults = hostDefaults(settings, parseTarget(target));
  expect([defaults.sock, defaults.agent]).toEqual([sock, sock !== undefined]);
});

test.for([
  ['history: 0', { history: 0 }],
  ['direct: off', { direct: false }],
  ['direct: 7000', { direct: { from: 7000, to: 7000 } }],
])('%s', async ([text, settings]) => {
  expect(await load(text)).toMatchObject(settings);
});

test.for([
  ['# note\n\nhistroy: 5', ':3: histroy is not a known key'],
  ['hosts:\n  box:\n    agnet: true', ':3: hosts.box.agnet is not a known key'],
  ['hosts:\n  local:\n    sock: work', ':3: hosts.local.sock is not a known key'],
  ['hosts:\n  box:\n    agent: maybe', ':3: hosts.box.agent is not a switch'],
  ["hosts:\n  box:\n    credentials: ['*.corp']", ':3: hosts.box.credentials has "*.corp", which is not a forge'],
  ['hosts:\n  box:\n    credentials: [http://forge]', ':3: hosts.box.credentials has "http://forge", which'],
  ['hosts:\n  box:\n    credentials: true', ':3: hosts.box.credentials has "true", which'],
  ['hosts:\n  box/work: {}', ':2: hosts.box/work is not a target'],
  ["hosts:\n  '!box': {}", ':2: hosts.!box only excludes hosts'],
  ['history: 100001', ':1: history is too large; write at most 100000'],
  ['history: 10k', ':1: history is not a number'],
  ['history: 1\nhistory: 2', ':2: history is there twice'],
  ['direct: 9-8', ':1: direct is not a switch or a range'],
  ['transport: [ssh]', ':1: transport is not a single value'],
  ['history: 1\nprefix: "C-a\n', ':2: "prefix: "C-a" is not valid YAML'],
  ['just words', ':1: the file is not a map'],
])('%j is refused', async ([text, complaint]) => {
  await expect(load(text)).rejects.toMatchObject({
    status: 2,
    message: expect.stringContaining(`settings.yaml${complaint}`),
  });
});
