// Both sides of each limit under "Output" in docs/limits.md.

import { expect } from 'vitest';
import { CLIPBOARD_MAX } from '../../protocol/limits';
import { CLOSE_LINK } from '../../terminal/codes';
import {
  COUNT_MAX,
  KEYBOARD_STACK_MAX,
  PRIVATE_MODES_MAX,
  SEQUENCE_MAX,
  SHORT_STRING_MAX,
  STRING_MAX,
  TITLE_MAX,
  TITLE_STACK_MAX,
} from '../../terminal/limits';
import { until } from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { startPrinter } from '../rig/terminal/printer';
import { TestClient } from '../rig/wire/test-client';

const ST = '\x1b\\';

async function start(world) {
  const client = await TestClient.withDaemon(world);
  const { id, print } = await startPrinter(world, client);
  const view = await client.attach(id);
  return {
    print,
    /** What the client is sent for this output. */
    async passed(text) {
      view.output = view.last = '';
      await print(`${text}$`);
      await view.until(({ last }) => last === '$');
      return view.output.slice(0, -1);
    },
    async titleAfter(text) {
      await print(text);
      return (await client.session(id)).title;
    },
  };
}

/** `length` bytes in all. */
const padded = (head, filler, tail, length) => head.padEnd(length - tail.length, filler) + tail;

test('an ESC or CSI sequence passes up to the limit, and is dropped past it', async ({ world }) => {
  const { passed } = await start(world);
  for (const parts of [
    ['\x1b[', '0', 'm'],
    ['\x1b[', '0', 'K'],
    ['\x1b', ' ', 'F'],
  ]) {
    const longest = padded(...parts, SEQUENCE_MAX);
    expect(await passed(`a${longest}b`)).toBe(`a${longest}b`);
    expect(await passed(`a${padded(...parts, SEQUENCE_MAX + 1)}b`)).toBe('ab');
  }
});

test('a string passes up to the limit, and past it is dropped up to its terminator or a newline', async ({ world }) => {
  const { passed } = await start(world);
  const image = `${'\x1b]1337;File=:'.padEnd(STRING_MAX, 'A')}\x07`;
  expect((await passed(image)) === image).toBe(true);
  expect((await passed(`a${'\x1bPq'.padEnd(STRING_MAX + 1, '~')}${ST}b`)).slice(0, 9)).toBe('ab');
  expect((await passed(`a${'\x1b_G'.padEnd(STRING_MAX + 1, 'A')}\nb`)).slice(0, 9)).toBe('a\nb');
});

test('a link or a list of colours passes up to the limit, and is dropped past it', async ({ world }) => {
  const { passed } = await start(world);
  for (const [head, filler, instead] of [
    ['\x1b]8;;https://example.org/', 'x', CLOSE_LINK],
    ['\x1b]4', ';1;#102030', ''],
  ]) {
    const longest = padded(head, filler, ST, SHORT_STRING_MAX);
    expect(await passed(`a${longest}b`)).toBe(`a${longest}b`);
    expect(await passed(`a${padded(head, filler, ST, SHORT_STRING_MAX + 1)}b`)).toBe(`a${instead}b`);
  }
});

test('a count or a position passes up to the limit, and is clamped past it', async ({ world }) => {
  const { passed } = await start(world);
  const moves = (count) => `\x1b[${count}C\x1b[${count};${count}H`;
  expect(await passed(moves(COUNT_MAX - 1))).toBe(moves(COUNT_MAX - 1));
  expect(await passed(moves(COUNT_MAX + 1))).toBe(moves(COUNT_MAX));
});

test('a title is remembered up to the limit in characters, and cut past it', async ({ world }) => {
  const { titleAfter } = await start(world);
  for (const letter of ['x', '𠮷']) {
    const longest = letter.repeat(TITLE_MAX);
    expect(await titleAfter(`\x1b]2;${longest}${ST}`)).toBe(longest);
    expect(await titleAfter(`\x1b]2;>${longest}${ST}`)).toBe(`>${letter.repeat(TITLE_MAX - 1)}`);
  }
});

test('of one pushed title too many, the oldest is forgotten', async ({ world }) => {
  const { titleAfter } = await start(world);
  const pushAndPop = (count) =>
    range(count)
      .map((at) => `\x1b]2;title ${at}${ST}\x1b[22;2t`)
      .join('') + '\x1b[23;2t'.repeat(count);
  expect(await titleAfter(pushAndPop(TITLE_STACK_MAX))).toBe('title 0');
  expect(await titleAfter(pushAndPop(TITLE_STACK_MAX + 1))).toBe('title 1');
});

test('of one push of keyboard flags too many on a screen, the oldest is forgotten', async ({ world }) => {
  const { print } = await start(world);
  const fillAlternate = `\x1b[?1049h${'\x1b[>2u'.repeat(KEYBOARD_STACK_MAX)}\x1b[?1049l`;
  const oldestOf = (count) =>
    print(`\x1bc\x1b[>1u${'\x1b[>2u'.repeat(count - 1)}${fillAlternate}${'\x1b[<u'.repeat(count - 1)}\x1b[?u`);
  expect(await oldestOf(KEYBOARD_STACK_MAX)).toBe('\x1b[?1u');
  expect(await oldestOf(KEYBOARD_STACK_MAX + 1)).toBe('\x1b[?0u');
});

test('of one private mode too many, the oldest is forgotten', async ({ world }) => {
  const { print } = await start(world);
  const others = (count) => range(count).map((at) => `\x1b[?${5000 + at}h`);
  const oldestOf = (count) => print(`\x1bc\x1b[?2004h${others(count - 1).join('')}\x1b[?2004$p`);
  expect(await oldestOf(PRIVATE_MODES_MAX)).toBe('\x1b[?2004;1$y');
  expect(await oldestOf(PRIVATE_MODES_MAX + 1)).toBe('\x1b[?2004;2$y');
});

test('a clipboard write reaches the terminal up to the limit, and past it is dropped with a notice', async ({
  world,
}) => {
  const { print } = await startPrinter(world, await TestClient.withDaemon(world));
  const term = world.term(['mux']);
  await print('ready');
  await term.expect('ready');
  await print(padded('\x1b]52;c;', 'A', '\x07', CLIPBOARD_MAX + 4));
  await term.expect('was dropped');
  expect(term.output.length).toBeLessThan(CLIPBOARD_MAX);

  await print(padded('\x1b]52;c;', 'A', '\x07', CLIPBOARD_MAX));
  await until(() => term.output.length > CLIPBOARD_MAX);
});
