// A tile as a terminal: what programs can draw in it, and what they are sent.
import { expect } from 'vitest';
import { muxa } from '../muxa/muxa';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';
import { mouse, sized, withSplits } from '../rig/terminal/tiles';

/** A recorder on the left, which has the focus, and a shell on the right. */
async function recorded(world, modes) {
  const recorder = new Recorder(world, modes);
  await muxa(world, 'new', '-s', 'main', '--', ...recorder.argv);
  const term = world.term(['mux', '-s', 'main'], { cols: 101, rows: 20, screen: true });
  await term.screen.waitFor('recording');
  term.chord('%');
  await term.ok('true');
  term.chord('{');
  term.chord('l');
  await term.screen.waitFor('│recording');
  return { term, recorder };
}

test('true colour, underline styles, links and the shape of the cursor reach the terminal', async ({ world }) => {
  const term = await withSplits(world, '%');
  term.type(
    String.raw`printf '\033[38;2;1;2;3;4:3m\033]8;;http://a.example/\033\\%s\033]8;;\033\\\033[m\033[5 q\n' link$((6*7))`,
  );
  const drawn = await term.readThrough('\x1b[5 q');
  expect(drawn).toContain('\x1b[0;4:3;38;2;1;2;3m\x1b]8;;http://a.example/\x1b\\link42');
});

test('a title has the name, the program and any attention', async ({ world }) => {
  const term = await withSplits(world, '%');
  term.type(String.raw`read go; printf '\a'; cat`);
  term.chord('h');
  await term.ok('muxa send -s main/1.2 --enter go');
  await term.screen.waitFor(/local#main\/1\.2 cat.*● bell/);
});

test("the mouse is reported in the program's own cells, and a paste is marked", async ({ world }) => {
  const { term, recorder } = await recorded(world, '\\033[?1002;1006;2004h');
  term.send(`${mouse(0, 55, 3)}${mouse(32, 10, 4)}${mouse(0, 10, 4, 'm')}${mouse(64, 51, 1)}\x1b[200~p\x1b[201~.`);
  expect(await recorder.through('.')).toBe(
    `${mouse(0, 4, 2)}${mouse(32, 0, 3)}${mouse(0, 0, 3, 'm')}${mouse(64, 0, 0)}\x1b[200~p\x1b[201~.`,
  );
});

test('a program hears when its tile gains and loses the focus', async ({ world }) => {
  const { term, recorder } = await recorded(world, '\\033[?1004h');
  term.send('a');
  term.chord('h');
  term.chord('l');
  term.send('.');
  expect(await recorder.through('.')).toMatch(/a\x1b\[O\x1b\[I\.$/);
});

test('the keyboard protocol follows the focused tile', async ({ world }) => {
  const { term, recorder } = await recorded(world, '\\033[>1u');
  const flags = () =>
    [...term.output.matchAll(/\x1b\[([=><])(\d*)(?:;\d)?u/g)]
      .map(([, how, to]) => (how === '<' ? 0 : Number(to)))
      .at(-1);
  await term.screen.waitUntil(() => flags() === 1);
  term.send('\x1b[97;5u\x1b[92;5uh');
  await term.screen.waitUntil(() => flags() === 0);
  expect(await recorder.through('u')).toBe('\x1b[97;5u');
});

test('the wheel scrolls the history of the tile under it, and typing goes back to the program', async ({ world }) => {
  const term = await withSplits(world, '%');
  term.type("seq -f 'row %g.' 100");
  await term.screen.waitFor('row 100.');
  term.send(mouse(64, 70, 5).repeat(20));
  await term.screen.waitFor('│row 30.');
  term.type('echo back-$((6*7))');
  await term.screen.waitFor(/row 100\.[\s\S]*back-42/);
});

test('on the alternate screen the wheel sends cursor keys', async ({ world }) => {
  const { term, recorder } = await recorded(world, '\\033[?1049h');
  term.send(`${mouse(65, 70, 5)}.`);
  expect(await recorder.through('.')).toBe('\x1b[B\x1b[B\x1b[B.');
});

test('a drag copies from one tile alone', async ({ world }) => {
  const term = await withSplits(world, '%');
  await sized(world, 'main 50x19, 1.2 50x19');
  term.type(String.raw`printf '\033[H\033[Jone\ntwo\nthree\n'`);
  await term.screen.waitFor(/│one\n.*│two/);
  term.send(mouse(0, 52, 1) + mouse(32, 20, 2) + mouse(32, 53, 3) + mouse(0, 53, 3, 'm'));
  const [, copied] = await term.expect(/\x1b\]52;c;([^\x07]*)\x07/);
  expect(Buffer.from(copied, 'base64').toString()).toBe('ne\ntwo\nthr');
});

async function clipboard(term) {
  const [, copied] = await term.expect(/\x1b\]52;c;([^\x07]*)\x07/);
  return Buffer.from(copied, 'base64').toString();
}

const click = (x, y, button = 0) => mouse(button, x, y) + mouse(button, x, y, 'm');

test('clicks select words and lines in a tile without the focus, and the middle button pastes', async ({ world }) => {
  const term = await withSplits(world, '%');
  await sized(world, 'main 50x19, 1.2 50x19');
  term.type(String.raw`printf '\033[H\033[Jone\tplum three\nfour five\n'; cat`);
  await term.screen.waitFor(/│one +plum three\n.*│four/);
  term.chord('h');
  term.send(click(60, 1).repeat(3));
  expect(await clipboard(term)).toBe('one\tplum three\n');
  term.send(click(60, 1) + mouse(0, 60, 1) + mouse(32, 52, 2) + mouse(0, 52, 2, 'm'));
  expect(await clipboard(term)).toBe('plum three\nfour');
  term.send(click(60, 1).repeat(2));
  expect(await clipboard(term)).toBe('plum');
  term.send(click(10, 10, 1));
  await term.screen.waitFor(/> plum +│/);
});

test('every mouse event reaches the program under it, without the focus', async ({ world }) => {
  const { term, recorder } = await recorded(world, '\\033[?1003;1006h');
  term.chord('h');
  await term.ok('true');
  expect(term.output.match(/\x1b\[\?100[023][hl]/g).at(-1)).toBe('\x1b[?1003h');
  // Motion over the other tile and over the title, and then motion, a sideways wheel and two buttons over the program.
  term.send(mouse(35, 10, 3) + mouse(35, 55, 0) + mouse(35, 55, 3) + mouse(66, 55, 3));
  term.send(`${mouse(2, 55, 3)}${click(56, 3, 1)}${mouse(34, 10, 4)}${mouse(2, 10, 4, 'm')}.`);
  expect(await recorder.through('.')).toBe(
    `${mouse(35, 4, 2)}${mouse(66, 4, 2)}${mouse(2, 4, 2)}${click(5, 2, 1)}${mouse(34, 0, 3)}${mouse(2, 0, 3, 'm')}.`,
  );
});

test("a program's colours are painted in its own tile, also after a new attach", async ({ world }) => {
  const first = await withSplits(world, '%');
  first.type(String.raw`printf '\033]11;#b30001;#00ff00\007\033]4;4;#010283\007\033[34m%s\033[m\n' blue$((6*7))`);
  await first.screen.waitFor('blue42');
  await first.detach();
  expect(first.output).toMatch(/\x1b\]12;rgb:00\/ff\/00.*\x1b\]112/s);

  const term = world.term(['mux', '-s', 'main/1.2'], { cols: 101, rows: 20, screen: true });
  await term.screen.waitFor('blue42');
  expect(term.output).toContain('\x1b[0;38;2;1;2;131;48;2;179;0;1mblue42');
  const columns = [...term.output.matchAll(/\x1b\[\d+;(\d+)H\x1b\[\d+X\x1b\[0;48;2;179;0;1m/g)].map(([, x]) => x);
  expect(new Set(columns)).toEqual(new Set(['52']));
  expect(term.output).not.toMatch(/\x1b\](4;4|11);[^?]/);
  term.chord('h');
  await term.expect('\x1b]112');
});
