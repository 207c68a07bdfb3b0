// Random series of commands, run by the real tmux and by `mux-tmux`, which must print the same after each one.
import fc from 'fast-check';
import { expect } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { need } from '../rig';
import { test } from '../rig/fixture';

// The series leave out the differences that docs/tmux.md lists.
const STEPS = 40;

const oneOf = (...words: string[]) => fc.constantFrom(...words);
const maybe = (...words: string[]) => oneOf('', ...words);
const joined = (separator: string, ...parts: (string | fc.Arbitrary<string>)[]) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((all) => all.join(separator));
const line = (...parts: (string | fc.Arbitrary<string>)[]) => joined(' ', ...parts);

const session = oneOf('api', 'api', 'api', 'web', 'web', '=web', 'ap', '$0', '$1', 'db');
const windowName = oneOf('edit', 'logs', 'tests');
const index = oneOf('0', '1', '2', '3');
const window = fc.oneof(
  joined(':', session, fc.oneof(index, windowName, oneOf('', '^', '$', '+', '-', '!', 'lo'))),
  oneOf('@0', '@1', '@2', '@3', '@4'),
);
const pane = fc.oneof(
  joined('.', window, oneOf('0', '1', '2', 'top', 'right')),
  oneOf('%0', '%1', '%2', '%3', '%4', '%5', '%6', '%7'),
);
const slot = joined(':', session, fc.oneof(index, oneOf('')));
const optionScope = fc.oneof(
  oneOf('-g'),
  line('-t', session),
  line('-wt', oneOf('@0', '@2')),
  line('-pt', oneOf('%0', '%4')),
);

const COMMAND = fc.oneof(
  line('new-session -d -x 200 -y 60 -n edit -s', oneOf('web', 'db'), 'cat'),
  line('new-window -P', maybe('-d'), maybe('-a', '-b', '-k'), '-n', windowName, '-t', slot, 'cat'),
  line('split-window -P', maybe('-d'), maybe('-h'), maybe('-b'), maybe('-f'), maybe('-l 30%'), '-t', pane, 'cat'),
  line('kill-pane', maybe('', '-a'), '-t', pane),
  line('kill-window -t', window),
  line('rename-window -t', window, windowName),
  line('rename-session -t', session, oneOf('web', 'db')),
  line(oneOf('select-window', 'has-session'), '-t', window),
  line(oneOf('next-window', 'previous-window', 'last-window'), '-t', session),
  line('select-pane', maybe('-L', '-R', '-U', '-D'), '-t', pane),
  line(oneOf('last-pane', 'rotate-window'), '-t', window),
  line('resize-pane -Z -t', pane),
  line('select-layout -t', window, oneOf('even-horizontal', 'even-vertical', 'main-vertical', 'tiled')),
  line('swap-pane', maybe('-d'), '-s', pane, '-t', pane),
  line('break-pane -n logs', maybe('-d'), '-s', pane, '-t', slot),
  line('join-pane', maybe('-d'), maybe('-h'), maybe('-b'), '-s', pane, '-t', pane),
  line('move-window', maybe('-d'), maybe('-a', '-k'), '-s', window, '-t', slot),
  line('swap-window', maybe('-d'), '-s', window, '-t', window),
  line('set-option', optionScope, maybe('-a', '-o'), '@x', oneOf('1', '2')),
  line('show-options', optionScope, maybe('-q', '-v'), '@x'),
  line('set-option -g', oneOf('base-index 1', 'pane-base-index 1')),
  line('set-buffer', maybe('-a'), maybe('-b one'), oneOf('x', 'y')),
  line('delete-buffer', maybe('-b one')),
  line('list-buffers -F #{buffer_name}=#{buffer_sample}'),
);

const FIRST = [
  'new-session -d -x 200 -y 60 -s api -n edit cat ; split-window -h -t %0 cat ; split-window -t %1 cat',
  'new-window -t api: -n logs cat ; new-session -d -x 200 -y 60 -s web -n edit cat ; split-window -t %4 cat',
  // A series seldom ends every other pane, and then this one keeps both servers running.
  'new-session -d -x 200 -y 60 -s other -n edit cat',
];

const STATE = [
  '#{session_id} #S #{window_id} #I #W #{window_active}#{window_last_flag}#{window_zoomed_flag}',
  '#D #P #{pane_active} #{pane_at_left}#{pane_at_top}#{pane_at_right}#{pane_at_bottom} #{@x}',
].join(' ');

const SERIES = fc.sample(fc.array(COMMAND, { minLength: STEPS, maxLength: STEPS }), { ...seeded(4), unbiased: true });

for (const [number, series] of SERIES.entries()) {
  test(`series ${number} prints what tmux prints`, async ({ world }) => {
    const real = [need('tmux'), '-S', `${world.home}/tmux`];
    const done: string[] = [];
    for (const command of [...FIRST, ...series, 'list-buffers -F #{buffer_name}']) {
      // The state comes first, since a command that fails ends its chain.
      const state = done.length > 0 ? ['list-panes', '-a', '-F', STATE, ';'] : [];
      const args = ['-f', '/dev/null', ...state, ...command.split(' ').filter(Boolean)];
      done.push(command);
      const [theirs, ours] = await Promise.all([world.run([...real, ...args]), world.run(['mux-tmux', ...args])]);
      expect(ours, `after:\n${done.join('\n')}\n`).toEqual(theirs);
    }
  });
}
