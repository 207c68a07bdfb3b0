// tmux's commands where they differ from tmux's own, and with what tmux lacks: clients of mux, upgrades and reboots.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { NAME_MAX } from '../../server/tmux/commands/arrange';
import { BUFFERS_BYTES_MAX } from '../../server/tmux/commands/buffers';
import { SCOPE_LENGTH_MAX } from '../../server/tmux/commands/settings';
import { NUMBER_BLOCK } from '../../server/tmux/model/numbers';
import { NESTING_MAX } from '../../server/tmux/runner';
import { crashDaemon, cutPower, type Machine, openFiles, reboot, until } from '../rig';
import { test } from '../rig/fixture';
import { focusOf, SPLIT_SIZE, sized, withSplits } from '../rig/terminal/tiles';

/** A string is split into words at its spaces, and a list is taken as it is. */
const argv = (parts: (string | string[])[]) => [
  'mux-tmux',
  ...parts.flatMap((part) => (Array.isArray(part) ? part : part.split(' '))),
];
const tmux = async (machine: Machine, ...parts: (string | string[])[]) => (await machine.ok(argv(parts))).trimEnd();

async function refusal(machine: Machine, ...parts: (string | string[])[]) {
  const { status, stderr } = await machine.run(argv(parts));
  expect(status).toBe(1);
  return stderr.trimEnd();
}

async function becomes(machine: Machine, command: string, wanted: string | RegExp) {
  let seen = '';
  const look = async () => {
    seen = (await machine.run(argv([command]))).stdout.trimEnd();
    return typeof wanted === 'string' ? seen === wanted : wanted.test(seen);
  };
  await until(look, () => `${wanted} from ${command}, and not ${seen}`);
}

test('outside a pane it names no sender, and types or kills only where one thing can be meant', async ({ world }) => {
  await tmux(world, 'new -d -s a -n edit cat ; send-keys chained');
  expect(await refusal(world, 'display -p #S')).toMatch(/^no current target/);
  expect(await tmux(world, 'display -p #{version}')).toBe('3.3a');
  await tmux(world, 'send-keys sole');
  await tmux(world, 'new -d -s b -n logs cat');
  for (const command of ['send-keys x', 'send-keys -t :0 x', 'kill-pane', 'kill-window -t 0', 'kill-session']) {
    expect(await refusal(world, command)).toMatch(/2 \w+s could be meant/);
  }
  await tmux(world, 'send-keys -t edit named ; kill-window -t logs');
  await becomes(world, 'capture-pane -p -t a', 'chainedsolenamed');
  expect(await refusal(world, 'display -p -t b #S')).toBe("can't find pane: b");
});

test('what would not be done fails', async ({ world }) => {
  await tmux(world, 'new -d -s a cat ; set -g mouse on ; set -g prefix C-b');
  expect(await refusal(world, 'set -g prefix C-a')).toContain('--import');
  expect(await refusal(world, 'set -g @ran 1 ; copy-mode')).toMatch(/^unknown command: copy-mode/);
  expect(await tmux(world, 'show -gqv @ran')).toBe('');
  expect(await refusal(world, 'neww -t a: no-such-program x')).toContain('command not found');
  expect(await refusal(world, 'select-pane -d -t a ; send -t a x')).toContain('takes no input');
});

test('a name that mux does not allow works, and two that look alike stay apart', async ({ world }) => {
  await tmux(world, 'new -d -s', ['my app/é'], '-n', ['[x] y'], 'cat ; new -d -s my-app-é cat');
  await tmux(world, 'rename -t my-app-é', ['my app é']);
  expect(await tmux(world, 'ls -F #S')).toBe('my app é\nmy app/é');
  expect(await tmux(world, 'display -p -t', ['=my app/é:[x] y'], '#D')).toBe('%0');
  expect((await world.status()).sessions.map(({ workspace }) => workspace)).toEqual(['my-app-é', 'my-app-é-2']);
});

test('no id is given out again after kill-server or a power cut', async ({ world }) => {
  const start = () => tmux(world, 'new -d -P -F #{session_id}#{window_id}#D cat');
  const ids = (number: number) => `$${number}@${number}%${number}`;
  expect(await start()).toBe(ids(0));
  await tmux(world, 'kill-server');
  expect(await refusal(world, 'ls')).toMatch(/^no server running/);
  expect(await start()).toBe(ids(NUMBER_BLOCK));
  await cutPower(world);
  expect(await start()).toBe(ids(2 * NUMBER_BLOCK));
});

test.for([
  ['an upgrade', (world) => world.ok(['muxd', 'upgrade'])],
  ['a crash', crashDaemon],
])('options, hooks, buffers, dead panes and a wait outlast %s', async ([, interrupt], { world }) => {
  await tmux(
    world,
    'new -d -s a -x 100 -y 30 cat ; set -w remain-on-exit on ; splitw -l 7',
    ['exit 3'],
    '; neww -d -t a:5 -n w cat',
  );
  await tmux(world, 'set -p -t %0 @role lead ; setenv -t a K v ; setb kept ; set-hook -g pane-died', ['wait -S died']);
  await becomes(world, 'display -p -t %1 #{pane_dead}', '1');
  const describe = () =>
    tmux(world, 'lsp -a -F #I.#D:#{pane_height}:#{@role}:#{K}:#{buffer_sample}:#{pane_dead_status}');
  const before = await describe();
  expect(before).toBe('0.%0:22:lead:v:kept:\n0.%1:7::v:kept:3\n5.%2:30::v:kept:');
  const waiting = world.run(argv(['set -g @waits 1 ; wait done ; display -p woken']));
  await becomes(world, 'show -gv @waits', '1');
  await interrupt(world);
  expect(await describe()).toBe(before);
  await tmux(world, 'send -t %0 C-d ; wait died ; wait -S done');
  expect(await waiting).toMatchObject({ status: 0, stdout: 'woken\n' });
  expect(await tmux(world, 'kill-window -t a:0 ; lsp -a -F #D')).toBe('%2');
});

test('a workspace comes back from a reboot with its ids, names, indexes and options', async ({ world }) => {
  await tmux(world, 'new -d -s', ['my app'], '; neww -d -t :7 -n logs ; set -w -t :7 @note n ; setenv SECRET s');
  await world.ok(['muxd', 'stop']);
  await reboot(world);
  await world.ok(['muxa', 'restore']);
  expect(await tmux(world, 'lsp -s -t $0 -F #S:#I#D#{@note}#{SECRET}')).toBe('my app:0%0\nmy app:7%1n');
  expect(await tmux(world, 'display -p -t @1 #W')).toBe('logs');
});

test('a client follows the commands that select, zoom, respawn, switch and detach', async ({ world }) => {
  const term = await withSplits(world, '');
  await tmux(world, 'set-hook -g client-detached', ['set -gF @left "#S"'], '; splitw -h -t main');
  expect(await focusOf(world, term)).toBe('main/1.2');
  await becomes(world, 'lsc -F #S:#{client_width}', 'main:101');
  await tmux(world, 'selectp -t main -L ; resizep -Z');
  await sized(world, 'main 101x20, 1.2 50x20');
  expect(await tmux(world, 'display -p -t main #P#{window_zoomed_flag}')).toBe('01');
  await tmux(world, 'neww -t main: -n logs cat ; respawnp -k', ['echo again; exec sh']);
  await term.screen.waitFor('again');
  expect(await focusOf(world, term)).toBe('main/2');
  await tmux(world, 'new -d -s other ; switchc -t other');
  expect(await focusOf(world, term)).toBe('other');
  await tmux(world, 'splitw -t other ; setw synchronize-panes on');
  await term.screen.waitFor('typing in all');
  await tmux(world, 'detach');
  expect(await term.exited()).toBe(0);
  await becomes(world, 'show -gv @left', 'other');
});

test('a popup gives its status, and without -E stays until a key is pressed', async ({ world }) => {
  const term = await withSplits(world, '');
  expect((await world.run(argv(['popup -E', ['exit 7']]))).status).toBe(7);
  const held = world.run(argv(['popup', ['echo shown; exit 2']]));
  await term.screen.waitFor('│shown');
  expect(await tmux(world, 'lsp -a -F #D')).toBe('%0');
  term.send('q');
  expect((await held).status).toBe(2);
});

test('a job holds no pty of a pane, and a kill spares what ignores a hang-up', async ({ world }) => {
  const pidIn = async (name: string) =>
    Number(await until(() => existsSync(world.path(name)) && readFileSync(world.path(name), 'utf8'), name));
  await tmux(world, 'new -d -s keep cat ; new -d -s a', [
    `nohup sh -c 'echo $$ >${world.path('spared')}; exec sleep 600' & cat`,
  ]);
  await tmux(world, 'pipe-pane -t a', [`echo $$ >${world.path('job')}; exec cat`]);
  expect(openFiles(await pidIn('job')).join()).not.toContain('ptmx');
  expect(openFiles((await world.status()).pid).join()).toContain('ptmx');
  const spared = await pidIn('spared');
  await tmux(world, 'kill-session -t a');
  expect(process.kill(spared, 'SIGKILL')).toBe(true);
});

test('of a tmux.conf that nobody named, only the settings are taken', async ({ world }) => {
  const file = world.write('.tmux.conf', `bind x kill-pane\nrun 'touch ${world.path('ran')}'\nset -g base-index 1\n`);
  expect(await tmux(world, 'new -d -P -F #I cat')).toBe('1');
  expect(existsSync(world.path('ran'))).toBe(false);
  expect(await tmux(world, '-L side -f', [file], 'new -d -P -F #I cat')).toBe('1');
  expect(existsSync(world.path('ran'))).toBe(true);
});

test('a window that was zoomed with no client is zoomed for the first one, and keeps its size after', async ({
  world,
}) => {
  await tmux(world, 'new -d -s a ; splitw -h ; resizep -Z');
  const term = world.term(argv(['attach -t a']), SPLIT_SIZE);
  await becomes(world, 'display -p -t a #{pane_width}:#{window_zoomed_flag}:#{session_attached}', '101:1:1');
  term.chord('z');
  await becomes(world, 'lsp -t a -F #{pane_width}:#{window_width}:#{window_zoomed_flag}', '51:101:0\n49:101:0');
  await term.detach();
  expect(await tmux(world, 'killp -t a.0 ; display -p -t a #{pane_width}')).toBe('101');
});

test('each limit takes its last value, and refuses the next', async ({ world }) => {
  await tmux(world, 'new -d -s a cat ; renamew', ['n'.repeat(NAME_MAX)]);
  expect(await refusal(world, 'renamew -t a', ['n'.repeat(NAME_MAX + 1)])).toContain(`at most ${NAME_MAX}`);

  await tmux(world, 'loadb -b big', [world.write('big', new Uint8Array(BUFFERS_BYTES_MAX))]);
  expect(await refusal(world, 'setb x')).toContain('delete some');

  const setting = (length: number) => world.write('long.conf', `set -g @long ${'x'.repeat(length)}\n`);
  expect(await refusal(world, 'source', [setting(SCOPE_LENGTH_MAX)])).toContain('unset some');
  await tmux(world, 'source', [setting(SCOPE_LENGTH_MAX - 10)]);

  const loop = world.write('loop.conf', `set -ga @depth x\nsource ${world.home}/loop.conf\n`);
  expect(await refusal(world, 'set -gu @long ; source', [loop])).toContain('nested more than');
  expect(await tmux(world, 'display -p #{n:@depth}')).toBe(String(NESTING_MAX));
});

test('later commands of a list miss neither the output nor the exit of a pane that it started', async ({ world }) => {
  const slow = Array(20).fill('setenv -g K v ; neww -d -t keep: true ;').join(' ');
  await tmux(world, 'new -d -s keep cat');
  await tmux(world, 'new -d -s a', ['echo early; exit 3'], `; ${slow} set -w -t a remain-on-exit on ; pipep -t a`, [
    'head -n 1 | tmux loadb -',
  ]);
  await becomes(world, 'lsp -a -F #S#{pane_dead_status}', 'a3\nkeep');
  await becomes(world, 'showb', 'early');
  expect(await tmux(world, 'new -d -s b true ; neww -d -t keep: cat ; kill-session -t b ; ls -F #S')).toBe('a\nkeep');
});

test("a pane has tmux's history limit in formats until it holds more, unless one was set", async ({ world }) => {
  await tmux(world, 'new -d -s a', ['read go; seq 2100; exec cat']);
  await tmux(world, 'set -t a history-limit 5000 ; neww -d -t a cat ; set -u -t a history-limit');
  expect(await tmux(world, 'lsp -a -F #{history_limit}')).toBe('2000\n5000');
  await tmux(world, 'send-keys -t %0 Enter');
  await becomes(world, 'display -p -t %0 #{history_size}/#{history_limit}', '2078/10000');
});

test('an empty pane shows what it is given on stdin', async ({ world }) => {
  await tmux(world, 'new -d -s a cat');
  await world.ok(argv(['splitw -I -t a']), { stdin: 'one\n' });
  await world.ok(argv(['display -I -t %1']), { stdin: 'two\n' });
  expect(await tmux(world, 'capturep -p -t %1')).toBe('one\ntwo');
  expect(await refusal(world, 'display -I -t %0')).toBe('pane is not empty');
});

test("a program's own pane is its target, and a hook outlives its session", async ({ world }) => {
  await tmux(world, 'new -d -s a cat ; set-hook -g session-closed', ['run "echo #{hook_session_name} >closed"']);
  await tmux(world, 'neww -d -t a:4', ['tmux set -gF @place "#I#D"; tmux wait -S said; exec cat'], '; wait said');
  expect(await tmux(world, 'show -gv @place')).toBe('4%1');
  await tmux(world, 'kill-session');
  await until(() => existsSync(`${world.home}/closed`) && readFileSync(`${world.home}/closed`, 'utf8') === 'a\n');
});
