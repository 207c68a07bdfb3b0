// The terminal's own scrollback, as tmux keeps it, through clears, switches and resizes.
import { expect } from 'vitest';
import { PROMPT, Screen, until } from '../rig';
import { test } from '../rig/fixture';

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const pears = async (screen) =>
  Array.from((await screen.text({ history: true })).matchAll(/^pear (\d+)/gm), ([, number]) => Number(number));

async function withPears(world, count, padding = 0) {
  const screen = await Screen.start(world, ['mux', '-s', 'main', '--', 'bash', '--norc']);
  await screen.waitFor(PROMPT);
  await screen.type(`seq -f 'pear %g${' and more'.repeat(padding)}' ${count}`);
  await screen.waitFor(new RegExp(`pear ${count}[^]*\n${PROMPT}`));
  return screen;
}

/** Resolves once the session's own bytes are shown again. */
async function expectPears(screen, count) {
  await until(async () => (await screen.ask('#{alternate_on}')) === '0');
  await screen.type('echo back-$((1+1))');
  await screen.waitFor('back-2');
  expect(await pears(screen)).toEqual(upTo(count));
}

test('what Ctrl-L cleared comes back in a new terminal', async ({ world }) => {
  const first = await withPears(world, 40);
  await first.keys('C-l');
  await until(async () => !(await first.text()).includes('pear'));
  const second = await Screen.start(world, ['mux']);
  await second.waitFor(PROMPT);
  expect(await pears(second)).toEqual(upTo(40));
});

test('a transcript that is redrawn out of sight replaces the old one', async ({ world }) => {
  const screen = await withPears(world, 50);
  await screen.chord('c');
  await until(async () => !(await screen.text()).includes('pear'));
  await world.ok(['muxa', 'run', '-s', 'main', "printf '\\033[2J\\033[3J\\033[H'; seq -f 'pear %g' 70"]);
  await screen.chord('p');
  await screen.waitFor('pear 70');
  expect(await pears(screen)).toEqual(upTo(70));
});

test("a clear in one session leaves another's history to come back", async ({ world }) => {
  const screen = await withPears(world, 60);
  await screen.chord('c');
  await until(async () => !(await screen.text()).includes('pear'));
  await screen.type('clear');
  await until(async () => (await pears(screen)).length === 0);
  await screen.chord('p');
  await expectPears(screen, 60);
});

test('a detach from the wall leaves the last screen above it', async ({ world }) => {
  const screen = await withPears(world, 60);
  await screen.chord('w');
  await screen.waitFor('mux wall');
  await screen.chord('d');
  await screen.waitFor('detached');
  expect(await pears(screen)).toEqual(upTo(60));
});

test.for([
  [80, 40, 0],
  [120, 30, 0],
  [50, 10, 0],
  [60, 40, 10],
  [40, 50, 10],
  [50, 30, 10],
  [120, 30, 10],
])('no line repeats after a client of %j has come and gone', async ([cols, rows, padding], { world }) => {
  const screen = await withPears(world, 60, padding);
  const visitor = await world.attach([], { cols, rows });
  await until(async () => (await screen.ask('#{alternate_on}')) === '1');
  await visitor.detach();
  await expectPears(screen, 60);
});

test.for([
  [80, 12],
  [40, 24],
  [80, 36],
])('no line repeats or goes after the window became %j on the wall', async ([cols, rows], { world }) => {
  const screen = await withPears(world, 60);
  await screen.chord('w');
  await screen.waitFor('mux wall');
  await screen.resize(cols, rows);
  await screen.waitFor(new RegExp(`^(.*\\n){${rows - 1}} ?mux wall`));
  await screen.chord('w');
  await expectPears(screen, 60);
});
