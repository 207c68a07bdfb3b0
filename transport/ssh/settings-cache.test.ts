import { copyFileSync, readdirSync, utimesSync } from 'node:fs';
import { afterEach, expect, vi } from 'vitest';
import { test } from '../../e2e/rig/fixture';
import { parseTarget } from '../../protocol/target';
import { CACHED_HOSTS_MAX, cachedSettings, cacheSettings } from './settings-cache';

afterEach(() => void vi.unstubAllEnvs());

function folderIn(world) {
  vi.stubEnv('XDG_STATE_HOME', world.path('state'));
  return world.path('state/mux/ssh-settings');
}

test.for([
  [1, new Map([['port', '2222']])],
  [2, undefined],
])('a file of format %i gives %o', ([format, settings], { world }) => {
  const config = world.write('ssh-config', 'Port 2222\n');
  utimesSync(config, 1000, 1000);
  const text = `{"format":${format},"files":[["${config}",1000000]],"settings":[["port","2222"]]}\n`;
  world.write(`${folderIn(world)}/box.json`, text);
  expect(cachedSettings(parseTarget('box'))).toEqual(settings);
});

test('a host beyond the limit takes the place of the oldest', ({ world }) => {
  const folder = folderIn(world);
  const cache = (name, port = '22') =>
    cacheSettings(parseTarget(name), { settings: new Map([['port', port]]), files: [] });
  const isCached = (name) => cachedSettings(parseTarget(name)) !== undefined;
  cache('oldest');
  utimesSync(`${folder}/oldest.json`, 1, 1);
  for (let host = 1; host < CACHED_HOSTS_MAX; host++)
    copyFileSync(`${folder}/oldest.json`, `${folder}/host${host}.json`);
  cache('host1', '2222');
  expect(isCached('oldest')).toBe(true);
  cache('another');
  expect([isCached('oldest'), isCached('another'), readdirSync(folder).length]).toEqual([
    false,
    true,
    CACHED_HOSTS_MAX,
  ]);
});
