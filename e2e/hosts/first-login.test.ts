// `mux HOST` sends its first frames before the daemon has answered.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Host, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';

test('the attach reaches the host before muxd has started there', async ({ world }) => {
  await Host.start(world);
  const got = world.path('got');
  const muxd = world.write('silent-muxd', `#!/bin/sh\nexec cat > ${got}\n`, 0o755);
  world.term(['mux', '--muxd', muxd, '-s', 'sent-ahead', 'box']);
  await until(() => existsSync(got) && readFileSync(got).includes('sent-ahead'));
});

test('a login script that reads its input gets none of the frames', async ({ world }) => {
  const stolen = world.path('stolen');
  // The script must outlast the client's loading, and no event tells it of that.
  await Host.start(world, { preamble: `timeout 1 cat > ${stolen}` });
  const term = world.term(['mux', 'box']);
  await term.expect(PROMPT);
  expect([await term.ok('echo in'), readFileSync(stolen, 'latin1')]).toEqual(['in', '']);
});

/** Puts an `ssh` on PATH whose `-G` waits at a gate once `hold` has been called. `extra` is a file of more arguments. */
function wrapSsh(world, host) {
  const [gate, held, extra] = [shellGate(world), world.path('held'), world.write('extra', '')];
  const script = `if [ "$1" = -G ] && [ -e ${held} ]; then ${gate.command}; fi\nexec ${host.ssh} $(cat ${extra}) "$@"`;
  world.write(`${world.bin}/ssh`, `#!/bin/sh\n${script}\n`, 0o755);
  return { gate, extra, hold: () => world.write(held, '') };
}

async function afterOneLogin(world, ...options) {
  const host = await Host.start(world);
  if (options.length > 0) host.configure(...options);
  const ssh = wrapSsh(world, host);
  await (await world.attach(['box'])).detach();
  return { host, ...ssh };
}

test('a later login runs beside `ssh -G`, with the settings of the one before', async ({ world }) => {
  const { host, gate, hold } = await afterOneLogin(world);
  hold();
  const term = world.term(['mux', 'box']);
  await until(() => host.logins() === 2);
  gate.open();
  await term.expect(PROMPT);
  expect(host.logins()).toBe(2);
});

test.for([
  ['an edit of the configuration', [], (_, host) => host.configure('ServerAliveInterval 7')],
  ['a `Match exec`', ['Match exec true'], () => {}],
  ['a damaged cache', [], (world) => world.write('.local/state/mux/ssh-settings/box.json', '{"format":1,"files":7}')],
])('after %s, the login waits for `ssh -G`', async ([, options, change], { world }) => {
  const { host, gate, hold } = await afterOneLogin(world, ...options);
  change(world, host);
  hold();
  const term = world.term(['mux', 'box']);
  await gate.reached();
  expect(readFileSync(`/proc/${term.pid}/task/${term.pid}/children`, 'utf8').trim().split(' ')).toHaveLength(1);
  gate.open();
  await term.expect(PROMPT);
});

test('a login whose cached settings turn out to be old is begun again with the new ones', async ({ world }) => {
  const { extra } = await afterOneLogin(world);
  world.write(extra, '-o SetEnv=TERM=vt220');
  const term = await world.attach(['-s', 'fresh', 'box']);
  expect(await term.variable('TERM')).toBe('vt220');
});
