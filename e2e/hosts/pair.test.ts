// `mux pair`, as a person and as a script use it.
import { expect } from 'vitest';
import { test } from '../rig/fixture';

const BOX = 'wss://127.0.0.1:7000';
const SECRET = `mux1.${'s'.repeat(43)}`;
const KEY = `${SECRET}.${'f'.repeat(43)}`;

test('a key typed on a terminal is not shown, and then opens the listener', async ({ world }) => {
  const { url, key } = await world.machine('box').listen('wss');
  const term = world.term(['mux', 'pair', url]);
  await term.expect('Key for');
  term.type(key);
  expect(await term.exited()).toBe(0);
  expect(term.output).not.toContain('mux1');
  expect(await (await world.attach([url])).variable('HOME')).toBe(world.path('box'));
});

test('Ctrl-C at the prompt stores nothing and puts the terminal back', async ({ world }) => {
  const term = world.term(['mux', 'pair', BOX]);
  await term.expect('Key for');
  term.send(`${KEY}\x03`);
  expect(await term.exited()).toBe(2);
  expect(term.settings()).toMatch(/ echo /);
  expect(await world.ok(['mux', 'pair', '--list'])).toBe('');
});

test('a key is read despite a byte order mark and CRLF, listed without its secret, and forgotten', async ({
  world,
}) => {
  for (const stdin of [KEY, `\ufeff\r\n ${KEY}\r\n\r\n`]) {
    await world.ok(['mux', 'pair', BOX], { stdin });
    expect(await world.ok(['mux', 'pair', '--list'])).toBe(`${BOX}\n`);
    await world.ok(['mux', 'pair', '--forget', BOX]);
  }
  expect(await world.ok(['mux', 'pair', '--list'])).toBe('');
});

test.for([
  [[BOX], '', 'no key was given'],
  [[BOX], KEY.slice(0, -1), 'not a mux key'],
  [[BOX], Buffer.from(`\ufeff${KEY}\r\n`, 'utf16le'), 'not UTF-8'],
  [[BOX], SECRET, 'no certificate fingerprint'],
  [['ws://box:7000'], SECRET, 'unencrypted'],
  [['box'], KEY, "not a listener's URL"],
  [[], KEY, 'mux pair URL'],
  [['--forget', BOX], '', 'no key is stored'],
])('pair %j with %j is refused', async ([args, stdin, words], { world }) => {
  const { status, stderr } = await world.run(['mux', 'pair', ...args], { stdin });
  expect({ status, lines: stderr.trimEnd().split('\n') }).toEqual({
    status: 2,
    lines: [expect.stringContaining(words)],
  });
});
