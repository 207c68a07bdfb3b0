// Debian's tmuxinator, tmuxp and libtmux, with the stand-in as their tmux.
import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { need, until, type World } from '../rig';
import { test } from '../rig/fixture';

const withStandIn = (...argv: string[]) => ['mux-tmux', '--with', ...argv];

async function shows(world: World, target: string, text: string): Promise<void> {
  const captured = () => world.ok(['mux-tmux', 'capture-pane', '-p', '-t', target]);
  await until(async () => (await captured()).includes(text), `${text} in ${target}`);
}

async function panes(world: World): Promise<string[]> {
  const listed = await world.ok(['mux-tmux', 'list-panes', '-a', '-F', '#S:#W.#P #{b:pane_current_path}']);
  return listed.trim().split('\n');
}

test('tmuxinator builds a project, attaches to it, and stops it', async ({ world }) => {
  mkdirSync(`${world.home}/project`);
  world.write(
    '.tmuxinator/one.yml',
    `name: one
root: ~/project
windows:
- edit:
    layout: main-vertical
    panes: [echo a$((1+1)), echo b$((1+2))]
- logs: echo c$((1+3))
`,
  );
  const tmuxinator = (...args: string[]) =>
    withStandIn(need('tmuxinator'), ...args, '--suppress-tmux-version-warning=true');
  const term = world.term(tmuxinator('start', 'one'));
  await term.expect('b3');
  await shows(world, 'one:logs', 'c4');
  expect(await panes(world)).toEqual(['one:edit.0 project', 'one:edit.1 project', 'one:logs.0 project']);
  await term.detach();
  await world.ok(tmuxinator('stop', 'one'));
  expect((await world.run(['mux-tmux', 'has-session', '-t', 'one'])).status).toBe(1);
});

test('tmuxp builds a workspace whose panes are sessions of mux', async ({ world }) => {
  mkdirSync(`${world.home}/project`);
  const file = world.write(
    'two.yaml',
    `session_name: two
start_directory: ~/project
environment: {FRUIT: plum}
windows:
- {window_name: edit, layout: tiled, panes: [echo d$((1+4)), echo $FRUIT$FRUIT, null]}
`,
  );
  await world.ok(withStandIn(need('tmuxp'), 'load', '-d', file));
  await shows(world, 'two:edit.0', 'd5');
  await shows(world, 'two:edit.1', 'plumplum');
  expect(await panes(world)).toEqual(['two:edit.0 project', 'two:edit.1 project', 'two:edit.2 project']);
  expect((await world.status()).sessions.map(({ workspace }) => workspace)).toEqual(['two', 'two', 'two']);
});

test("a window's automatic name follows select-pane a moment late, as tmuxp expects", async ({ world }) => {
  const tmux = async (...args: string[]) => (await world.ok(['mux-tmux', ...args])).trim();
  const name = ['display-message', '-p', '-t', 'late:', '#W'];
  await tmux('new-session', '-d', '-s', 'late', 'sleep', '600');
  await tmux('split-window', '-t', 'late:', 'sh', '-c', 'while echo busy; do sleep 0.05; done');
  await shows(world, 'late:.1', 'busy');
  expect(await tmux('select-pane', '-t', 'late:.0', ';', ...name)).toBe('sh');
  await until(async () => (await tmux(...name)) === 'sleep', 'the name of the selected program');
});

const LIBTMUX_USER = `
import libtmux
server = libtmux.Server(socket_name='side')
session = server.new_session('three', window_name='first')
window = session.new_window(window_name='second')
pane = window.split_window(vertical=False, shell='cat')
window.rename_window('renamed')
session.set_environment('NUT', 'oak')
print([each.name for each in session.windows], len(window.panes), pane.pane_id, session.getenv('NUT'))
window.kill_window()
print(len(session.windows), server.has_session('three'), server.has_session('four'))
server.kill_server()
print(server.is_alive())
`;

test('libtmux sees what it sees with tmux', async ({ world }) => {
  need('tmuxp');
  const python = ['/usr/bin/python3', '-c', LIBTMUX_USER];
  const theirs = await world.ok(python, { env: { TMUX_TMPDIR: world.home } });
  expect(theirs).toContain("['first', 'renamed'] 2 %2 oak");
  expect(await world.ok(withStandIn(...python))).toBe(theirs);
});
