// A command's first request has a link of its own. It must be sent again only where it cannot have had an effect.
import { expect } from 'vitest';
import { Failure } from '../../protocol/failure';
import { test } from '../rig/fixture';
import { FakeDaemon } from '../rig/wire/fake-daemon';

const UPGRADING = new Failure('upgrading', 'the daemon is being upgraded');

async function request(daemon) {
  const peer = await daemon.handshake();
  return { peer, ...(await peer.next('request')) };
}

test.for([
  ['hangs up before its hello', async (daemon) => (await daemon.accept()).link.destroy(UPGRADING)],
  ['refuses the link', async (daemon) => (await daemon.accept()).link.close(UPGRADING)],
  [
    'refuses the request for an upgrade',
    async (daemon) => {
      const { peer, id } = await request(daemon);
      peer.link.send('reply', id, { error: { code: UPGRADING.code, message: UPGRADING.message } });
    },
  ],
])('keys go to the next daemon if the first %s', async ([, first], { world }) => {
  const daemon = await FakeDaemon.start(world);
  const pressing = world.run(['muxa', 'keys', '--sock', daemon.socket, '-s', 'a', 'Enter']);
  await first(daemon);
  const { peer, id, body } = await request(daemon);
  expect(body).toEqual({ method: 'press', params: { session: 'a', keys: ['Enter'] } });
  peer.link.send('reply', id, { result: {} });
  expect(await pressing).toMatchObject({ status: 0, stdout: '{}\n' });
});

test('a daemon that dies with the request is asked again for a capture, but keys are never pressed twice', async ({
  world,
}) => {
  const daemon = await FakeDaemon.start(world);
  const die = async () => (await request(daemon)).peer.link.destroy(UPGRADING);
  const pressing = world.run(['muxa', 'keys', '--sock', daemon.socket, '-s', 'a', 'Enter']);
  await die();
  expect(JSON.parse((await pressing).stdout).error).toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('hung up'),
  });

  const capturing = world.run(['muxa', 'capture', '--sock', daemon.socket, '-s', 'a']);
  await die();
  const { peer, id } = await request(daemon);
  peer.link.send('reply', id, { result: { lines: ['text'], wrapped: [], cursor: { x: 0, y: 0 } } });
  expect(JSON.parse((await capturing).stdout).text).toBe('text');
});
