// The ports that sessions listen on, and the forwards that a host has without a flag.
import { expect } from 'vitest';
import { ARM_MS } from '../../client/core/laptop/consent';
import { SETTLE_MS } from '../../client/mux/laptop/port-offers';
import { PROXY_MAGIC } from '../../transport/ssh/magic-line';
import { accepts, exchange, FakeDaemon, freePort, Host, serve, serveEcho, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { answerAt, BOX, FarDesk, fakeBrowser, paintBlank, WIDE } from './far-desk';

const echoes = (port) => until(async () => String(await exchange(port, 'hi').catch(() => '')) === 'hi');

/** A SOCKS 4 request for this port of 127.0.0.1, with data straight behind it. Returns the data's answer. */
async function throughSocks(proxy, port) {
  const request = Buffer.from([4, 1, port >> 8, port & 255, 127, 0, 0, 1, 0, ...Buffer.from('hi')]);
  return String((await exchange(proxy, request).catch(() => Buffer.of())).subarray(8));
}

test('a port is listed and offered once, and its forward returns at each attach until it is removed', async ({
  world,
}) => {
  const [desk, port] = [await FarDesk.start(world), await freePort()];
  const first = await world.attach(BOX, WIDE);
  await desk.serve(first, port);
  expect((await desk.host.json(['muxa', 'ls'])).sessions[0].ports).toEqual([port]);
  expect(await desk.host.ok(['mux', 'ls'])).toContain(`listens on :${port}`);
  await desk.clock.during(first.screen.waitFor(`box#0 listens on port ${port}; Ctrl-\\ Enter forwards it`));
  expect(await accepts(port)).toBe(false);
  await desk.accept(first, 'forwards it');
  await until(async () => (await answerAt(port)) === 'far');
  first.chord('s');
  await first.screen.waitFor(`:${port} you are here`);
  await first.detach();
  expect(await accepts(port)).toBe(false);

  const second = await world.attach(BOX, WIDE);
  await until(async () => (await answerAt(port)) === 'far');
  second.chord('F');
  second.type(`-KL ${port}`);
  await second.screen.waitFor(`removed -L ${port}`);
  await second.detach();

  const third = await world.attach(BOX, WIDE);
  await desk.clock.advance(2 * SETTLE_MS);
  await third.ok('kill %1; wait');
  expect([await accepts(port), third.output.includes('listens on')]).toEqual([false, false]);
  expect((await desk.host.session()).ports).toEqual([]);
});

test("fifty ports are one notice, and a port is only in its own session's row", async ({ world }) => {
  const desk = await FarDesk.start(world);
  const term = await world.attach(BOX, WIDE);
  const ports = Array.from({ length: 50 }, (_, n) => 4000 + n);
  await term.ok('muxa new -s other && (node ~/server.cjs 3999 >/dev/null &)');
  await desk.serve(term, ...ports);
  await desk.clock.during(term.screen.waitFor(/listens on 5[01] new ports/));
  await until(async () => (await desk.host.session('0')).ports.length === 51);
  expect((await desk.host.session('other')).ports).toEqual([]);
  expect(term.output).not.toMatch(/listens on port 40/);
});

test('the forwards of the ssh config and the settings hold through a redial, and pass to a second client', async ({
  world,
}) => {
  const [host, { port: echo }] = [await Host.start(world), await serveEcho(world)];
  const ports = [];
  for (let n = 0; n < 6; n++) ports.push(await freePort());
  const [local, remote, set, dynamic, reverse, flag] = ports;
  const { port: forbidden, sockets } = await serveEcho(world);
  host.configure(
    `LocalForward ${local} localhost:${echo}`,
    `RemoteForward ${remote} 127.0.0.1:${echo}`,
    `DynamicForward ${dynamic}`,
    `RemoteForward ${reverse}`,
    `PermitRemoteOpen 127.0.0.1:${echo}`,
  );
  world.env.ECHO = String(echo);
  world.writeSettings(`hosts: {box: {forward: ['-L ${set}:localhost:\${ECHO}']}}\n`);
  const allWork = async () => {
    for (const port of [local, remote, set]) await echoes(port);
    for (const port of [dynamic, reverse, flag]) await until(async () => (await throughSocks(port, echo)) === 'hi');
  };
  const first = await world.attach([...BOX, '-D', `${flag}`]);
  await allWork();
  expect([await throughSocks(reverse, forbidden), sockets.size]).toEqual(['', 0]);
  host.relay.cut();
  await until(() => host.logins() === 2);
  await allWork();
  const second = await world.attach([...BOX, '-D', `${flag}`], { ...WIDE, rows: 60 });
  second.chord('?');
  await second.screen.waitUntil(() => second.screen.text().split('another client has it').length === 7);
  await first.detach();
  await allWork();
  expect(second.output).not.toContain('cannot listen');
});

test('`mux -N` holds the forwards of the ssh config, and a mistake in `forward` names its line', async ({ world }) => {
  const [host, port] = [await Host.start(world), await freePort()];
  host.configure(`LocalForward ${port} localhost:${(await serveEcho(world)).port}`);
  world.start(['mux', '-N', ...BOX]);
  await echoes(port);
  world.writeSettings('hosts:\n  box:\n    forward: [-L db]\n');
  const { status, stderr } = await world.run(['mux', 'box']);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/settings.yaml:3: .*forward\[0\] .*not a forward/)]);
});

test('a hostile daemon takes no port here that the user has not accepted', async ({ world }) => {
  const [clock, daemon, urls] = [await TestClock.start(world), await FakeDaemon.start(world), fakeBrowser(world)];
  // A stand-in for ssh, since the ports of a local daemon are never offered.
  const pipe = `const s = require('net').connect('${daemon.socket}'); process.stdin.pipe(s).pipe(process.stdout)`;
  const script = `#!/usr/bin/env node\nif (process.argv.includes('-G')) process.exit(1);\nprocess.stdout.write(${JSON.stringify(String(PROXY_MAGIC))});\n${pipe}`;
  const term = world.term(['mux', ...BOX], { ...WIDE, env: { MUX_SSH: world.write('ssh.cjs', script, 0o755) } });
  const { peer } = await daemon.attached();
  paintBlank(peer);
  const [offered, page, callback] = [await freePort(), await freePort(), await freePort()];
  const secret = await serve(world, () => {});
  const { id } = await until(() => peer.unread('request').find(({ body }) => body.method === 'directory'));
  const row = { id: 'fake-session', name: '0', fate: 'live', attention: [], portsToOffer: [offered] };
  peer.link.send('event', id, { event: { rows: [row] } });
  await clock.during(term.screen.waitFor(`listens on port ${offered}`));
  const url = `http://localhost:${page}/?redirect_uri=http://localhost:${callback}/`;
  peer.link.send('channel_open', 2, { service: 'open-url', params: { session: 'fake-session', url } });
  peer.link.send('channel_open', 4, {
    service: 'local-forward',
    params: { to: { host: 'localhost', port: secret.port } },
  });
  await term.screen.waitFor(`forwarding port ${page} and ${callback}`);
  term.chord('\x1b');
  await clock.during(term.screen.waitFor(`listens on port ${offered}`));
  expect(await accepts(offered)).toBe(false);
  await clock.advance(ARM_MS);
  term.chord('\r');
  await until(() => accepts(offered));
  expect([await accepts(page), await accepts(callback), urls(), secret.sockets.size]).toEqual([false, false, [], 0]);
});
