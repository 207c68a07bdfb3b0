import { expect, test } from 'vitest';
import { askSsh } from './config';

const tcp = (host, port) => ({ host, port });

async function forwardsOf(...options) {
  const { forwards } = await askSsh(['-F', '/dev/null', ...options.flatMap((option) => ['-o', option]), 'box']);
  return forwards.map(({ flag, listen, to }) => [flag, listen, to]);
}

test.each([
  ['LocalForward 8080 db:5432', ['L', tcp('localhost', 8080), tcp('db', 5432)]],
  ['LocalForward [::1]:8080 [::1]:80', ['L', tcp('::1', 8080), tcp('::1', 80)]],
  ['LocalForward *:8080 "/run/my db.sock"', ['L', tcp('*', 8080), { path: '/run/my db.sock' }]],
  ['LocalForward "/a b" /c', ['L', { path: '/a b' }, { path: '/c' }]],
  ['RemoteForward 0 localhost:22', ['R', tcp('localhost', 0), tcp('localhost', 22)]],
  ['RemoteForward 1080', ['R', tcp('localhost', 1080), undefined]],
  ['DynamicForward 1080', ['D', tcp('localhost', 1080), undefined]],
])('%s is one forward', async (option, forward) => {
  expect(await forwardsOf(option)).toEqual([forward]);
});

test('GatewayPorts and ClearAllForwardings apply', async () => {
  expect(await forwardsOf('DynamicForward 1080', 'GatewayPorts yes')).toEqual([['D', tcp('*', 1080), undefined]]);
  expect(await forwardsOf('DynamicForward 1080', 'ClearAllForwardings yes')).toEqual([]);
});
