import { expect, test } from 'vitest';
import { readWebAddress, throughForward } from './web-address';

test.each([
  ['http://localhost:3000/a', 'localhost', 3000, 'http://localhost:1/a'],
  ['https://app.localhost/', 'localhost', 443, 'https://app.localhost:1/'],
  ['http://127.1/', '127.0.0.1', 80, 'http://127.0.0.1:1/'],
  ['http://127.0.0.2:5/', '127.0.0.2', 5, 'http://localhost:1/'],
  ['http://0.0.0.0:5/', 'localhost', 5, 'http://localhost:1/'],
  ['http://[::]:5/', 'localhost', 5, 'http://localhost:1/'],
  ['http://[::ffff:127.0.0.1]:5/', 'localhost', 5, 'http://localhost:1/'],
])("%s is on the host's loopback", (text, host, port, near) => {
  const { url, page } = readWebAddress(text);
  expect([page, throughForward(url, 1).href]).toEqual([{ host, port }, near]);
});

test.each(['http://localhost.example/', 'http://localhost@a.example/', 'http://127.0.0.1.example/'])(
  '%s is not',
  (text) => {
    expect(readWebAddress(text).page).toBeUndefined();
    expect(readWebAddress(`https://a.example/?redirect_uri=${text}`).callback).toBeUndefined();
  },
);

test('a host that imitates another is shown as it will be looked up, and an overlong one is refused', () => {
  expect(readWebAddress('https://\u0430pple.example\\@b.example/').url.host).toBe('xn--pple-43d.example');
  expect(() => readWebAddress(`https://${'a.'.repeat(130)}example/`)).toThrow('not a web address');
});
