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

test("the manual's file reads the same however it was saved", async () => {
  const text = example('settings', 'yaml');
  const settings = await load(text);
  expect(settings).toMatchObject({ prefix: 1, history: 50_000, direct: { from: 60_000, to: 60_100 } });
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  for (const saved of [windows, Buffer.from(windows, 'utf16le')]) expect(await load(saved)).toEqual(settings);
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
  ['prefix: C-\\', { prefix: 0x1c }],
  ['prefix: Ctrl+B', { prefix: 2 }],
  ['prefix: C-Space', { prefix: 0 }],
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
  ['hosts:\n  two words: {}', ':2: hosts.two words is not a target'],
  ['prefix: a', ':1: prefix is not a control key'],
  ['prefix: C-m', ':1: prefix is the same byte as Enter'],
  ['history: 100001', ':1: history is not a number'],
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
