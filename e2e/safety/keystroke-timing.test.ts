// The network sees neither the count nor the rhythm of keystrokes that are not echoed.
import { connect } from 'node:net';
import { expect } from 'vitest';
import { serve, until } from '../rig';
import { test } from '../rig/fixture';

/** A client behind a relay that notes the size of each write, towards the daemon and back. */
async function overheard(world) {
  const far = world.machine('far');
  const { port, env } = await far.listen('ws');
  const sizes = { up: [], down: [] };
  const relay = await serve(world.site, (near) => {
    const onward = connect(port, '127.0.0.1').on('error', () => {});
    for (const socket of [near, onward]) socket.setNoDelay(true);
    near.on('data', ({ length }) => sizes.up.push(length)).pipe(onward);
    onward.on('data', ({ length }) => sizes.down.push(length)).pipe(near);
  });
  const term = await world.attach([`ws://127.0.0.1:${relay.port}`], { env });
  return { term, sizes };
}

test('a password travels in writes of one size, which go on without it', async ({ world }) => {
  const { term, sizes } = await overheard(world);
  term.type('stty -echo; echo word-$((6*7)); read x; stty echo; echo "got $x"');
  await term.expect('word-42');
  const after = async (count) => {
    const wanted = sizes.up.length + count;
    await until(() => sizes.up.length >= wanted, 'the clock to tick');
  };
  term.send('s');
  await after(8);
  for (const list of Object.values(sizes)) list.length = 0;
  for (const key of 'ecret') {
    term.send(key);
    await after(3);
  }
  // A busy machine may read two writes at once.
  const areUniform = (list) => list.length > 5 && list.every((size) => size % Math.min(...list) === 0);
  expect([areUniform(sizes.up), areUniform(sizes.down)], JSON.stringify(sizes)).toEqual([true, true]);
  term.send('\r');
  await term.expect('got secret');
});

test('keystrokes that are echoed leave as they are typed', async ({ world }) => {
  const { term, sizes } = await overheard(world);
  for (const key of 'abcd') {
    term.send(key);
    await term.expect(key);
  }
  sizes.up.length = 0;
  term.send('Z');
  await term.expect('Z');
  expect(Math.max(...sizes.up)).toBeLessThan(64);
});
