// Every line is in the terminal once after a resize, whatever mux showed at the time. tmux pulls lines back from its
// scrollback whenever it grows, xterm.js only if the cursor is on the last row, and with `windowsPty` never, as kitty does.
import { describe, expect } from 'vitest';
import { PROMPT, Screen, until } from '../rig';
import { test } from '../rig/fixture';

const PATIENCE = { timeout: 20_000 };
const BEFORE = 30;
const COMMAND = ['sh', '-c', `seq -f 'pear %g' ${BEFORE}; exec mux -s main -- bash --norc`];

function inXterm(world, options = {}) {
  const term = world.term(COMMAND, { answers: true });
  const { screen } = term;
  Object.assign(screen.xterm.options, options);
  return {
    send: (keys) => term.send(keys),
    resize: (cols, rows) => term.resize(cols, rows),
    text: () => screen.text(),
    all: () => [...screen.scrollback(), screen.text()].join('\n'),
    painted: () => screen.xterm.buffer.active.type === 'alternate',
  };
}

const TERMINALS = {
  async tmux(world) {
    const screen = await Screen.start(world, COMMAND);
    return {
      send: (keys) => screen.keys('-l', '--', keys),
      resize: (cols, rows) => screen.resize(cols, rows),
      text: () => screen.text(),
      all: () => screen.text({ history: true }),
      painted: async () => (await screen.ask('#{alternate_on}')) === '1',
    };
  },
  'xterm.js': (world) => inXterm(world),
  'xterm.js for Windows': (world) => inXterm(world, { windowsPty: { backend: 'conpty', buildNumber: 22000 } }),
};

describe.for(Object.keys(TERMINALS))('in %s', (name) => {
  /** A session that has printed pears up to `last`, which go on from those that the terminal had before the attach. */
  async function start(world, last, padding = 0) {
    const terminal = await TERMINALS[name](world);
    const shows = (pattern, wanted = true) =>
      (wanted ? expect.poll(terminal.text, PATIENCE) : expect.poll(terminal.text, PATIENCE).not).toMatch(
        new RegExp(pattern),
      );
    const sized = (cols, rows) =>
      until(async () => {
        const row = (await world.json(['muxa', 'ls'])).sessions.find((each) => each.name === 'main');
        return row.cols === cols && row.rows === rows;
      });
    let marks = 0;
    const run = async (command) => {
      await terminal.send(`${command}; echo ran-$((${++marks}))\r`);
      await shows(`ran-${marks}\n${PROMPT}`);
    };
    const paints = (wanted) => until(async () => (await terminal.painted()) === wanted);
    const pears = async () =>
      Array.from((await terminal.all()).matchAll(/^pear (\d+)/gm), ([, number]) => Number(number));
    // A notice may cover a line for a few seconds.
    const expectEachOnce = () =>
      expect.poll(pears, PATIENCE).toEqual(Array.from({ length: last }, (_, index) => index + 1));
    /** A visit to the wall ends in a snapshot, which shows any disagreement between the terminal and the daemon. */
    const expectEachOnceAfterRepaint = async () => {
      await paints(false);
      await run(':');
      await terminal.send('\x1cw');
      await shows('mux wall');
      await terminal.send('\x1cw');
      await paints(false);
      await run(':');
      await expectEachOnce();
    };
    await shows(PROMPT);
    await run(`seq -f 'pear %g${' and more'.repeat(padding)}' ${BEFORE + 1} ${last}`);
    return { ...terminal, shows, sized, run, paints, expectEachOnce, expectEachOnceAfterRepaint };
  }

  test.for([
    ['grows past the start of the session', 35, 0, [80, 40]],
    ['grows past the start of its history', 58, 0, [80, 40]],
    ['narrows above blank rows', 36, 6, [40, 24]],
    ['widens and grows', 60, 10, [120, 40]],
  ])('the window %s', async ([, last, padding, size], { world }) => {
    const scene = await start(world, last, padding);
    await scene.resize(...size);
    await scene.sized(...size);
    await scene.expectEachOnceAfterRepaint();
  });

  test("the window's corner is dragged in and out", async ({ world }) => {
    const scene = await start(world, 90, 6);
    for (const step of [1, 2, 3, 4, 5, 6, 7, 8, 6, 4, 2, 0, -2, -4]) await scene.resize(80 - 4 * step, 24 - step);
    await scene.sized(96, 28);
    await scene.expectEachOnceAfterRepaint();
  });

  test.for([
    [35, 'nothing'],
    [35, 'help'],
    [90, 'help'],
  ])(
    'after %i lines, the window grows behind the alternate screen, and %s covers that',
    async ([last, cover], { world }) => {
      const scene = await start(world, last);
      // A trap interrupts the `read` of sh. That of bash needs a timeout for it, and can then lose the Enter.
      await scene.send(
        `sh -c 'trap "echo now-\\$(tput lines)" WINCH; tput smcup; until read line; do :; done; tput rmcup'\r`,
      );
      await scene.paints(true);
      await scene.resize(80, 40);
      await scene.shows('now-40');
      if (cover === 'help') {
        await scene.send('\x1c?');
        await scene.shows('detach');
        await scene.send('q');
        await scene.shows('detach', false);
      }
      await scene.send('\r');
      await scene.expectEachOnceAfterRepaint();
    },
  );

  test.for([
    [80, 12, 0],
    [30, 20, 0],
    [50, 20, 10],
    [80, 40, 0],
    [120, 24, 10],
  ])('the window becomes %i by %i under a notice', async ([cols, rows, padding], { world }) => {
    const scene = await start(world, 90, padding);
    await scene.send('\x1c~');
    await scene.shows('not a chord');
    await scene.resize(cols, rows);
    await scene.sized(cols, rows);
    await scene.expectEachOnceAfterRepaint();
  });

  test.for([
    ['copy mode', '\x1c[', 'q', [40, 24]],
    ['copy mode', '\x1c[', 'q', [120, 40]],
    ['a split', '\x1c"', 'exit\r', [40, 40]],
  ])('in %s, left by %j and %j, the window becomes %j', async ([, enter, leave, size], { world }) => {
    const scene = await start(world, 90, 6);
    await scene.send(enter);
    await scene.paints(true);
    await scene.resize(...size);
    await until(async () => (await scene.text()).split('\n').length > size[1] / 2);
    await scene.send(leave);
    await scene.sized(...size);
    await scene.expectEachOnceAfterRepaint();
  });

  test('the window widens and grows after a snapshot that began inside a line', async ({ world }) => {
    const scene = await start(world, 90, 10);
    await scene.run('echo');
    await scene.expectEachOnceAfterRepaint();
    await scene.resize(120, 40);
    await scene.sized(120, 40);
    await scene.expectEachOnceAfterRepaint();
  });

  test('a smaller client comes and goes while there are blank rows below the cursor', async ({ world }) => {
    const scene = await start(world, 90);
    await scene.run(String.raw`printf '\n\n\n\n\n\n\033[6A'`);
    const visitor = await world.attach([], { cols: 50, rows: 10 });
    await scene.paints(true);
    await visitor.detach();
    await scene.expectEachOnceAfterRepaint();
  });

  test('a detach from a narrowed wall leaves the last screen', async ({ world }) => {
    const scene = await start(world, 90, 6);
    await scene.send('\x1cw');
    await scene.shows('mux wall');
    await scene.resize(40, 24);
    await scene.send('\x1cd');
    await until(async () => (await scene.all()).includes('detached'));
    await scene.expectEachOnce();
  });
});
