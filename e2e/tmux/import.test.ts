// `mux-tmux --import`, and the hint that leads to it.
import { expect } from 'vitest';
import { parse } from 'yaml';
import { PROMPT } from '../rig';
import { test } from '../rig/fixture';

const CONFIG = String.raw`# keys
unbind C-b
set-option -g prefix C-a
bind C-a send-prefix
unbind %
bind | split-window -h -c "#{pane_current_path}"  # beside
bind-key -r -N 'below' - splitw -vc '#{pane_current_path}'
bind Space next-layout
bind -n M-2 select-window -t :2
bind 0 select-window -t :10
bind t split-window -h top
bind g display-popup -E -w 80% -d '#{pane_current_path}' lazygit
bind f run-shell -b 'tmux neww finder'
bind q confirm-before -p 'sure?' kill-session
bind W confirm-before kill-server
bind R command-prompt -I '#W' "rename-window '%%'"
bind e setw synchronize-panes \; \
  display 'toggled'
bind Enter copy-mode
in_vim="ps -o comm= -t '#{pane_tty}' | grep -q vim"
bind -n C-h if "$in_vim" { send-keys C-h } { select-pane -L }
%if #{>=:#{version},3.0}
set -g history-limit 500000
%else
set -g history-limit 1
%endif
set -g status-left '#S'
set -g @plugin 'someone/theme'
bind -T copy-mode-vi v send -X begin-selection
bind -n WheelUpPane copy-mode
if 'touch ran' 'set -g prefix C-z'
bind y }
if '[ -f ~/more.conf ]' 'source ~/more.conf'
source -q ~/missing.conf
bind C-h prev
bind C-S-H next
`;

test('a tmux.conf becomes settings that mux accepts, and each other line is named', async ({ world }) => {
  world.write('.tmux.conf', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`);
  world.write('more.conf', 'bind = select-layout tiled\nsource ~/.tmux.conf\n');
  const { status, stdout, stderr } = await world.run(['mux-tmux', '--import'], { cwd: world.home });
  expect(status).toBe(0);
  expect(parse(stdout)).toEqual({
    prefix: 'C-a',
    history: 100_000,
    status: true,
    tmux: true,
    keys: {
      'C-a': 'send-prefix',
      '%': 'none',
      '|': 'split-right',
      '-': 'split-down',
      Space: 'next-layout',
      0: { run: 'mux-tmux select-window -t :10' },
      t: { run: 'mux-tmux split-window -h top' },
      g: { popup: 'lazygit' },
      f: { run: 'tmux neww finder' },
      q: 'kill-workspace',
      R: 'rename',
      e: 'synchronize',
      Enter: 'copy-mode',
      '=': 'layout-tiled',
      'C-h': 'previous',
      'C-S-H': 'next',
    },
    bareKeys: { 'M-2': 'select-tile', 'C-h': { action: 'focus-left', except: expect.arrayContaining(['vim']) } },
  });
  const named = Array.from(stderr.matchAll(/\.tmux\.conf:(\d+):/g), ([, line]) => Number(line));
  expect(named).toEqual([15, 19, 23, 27, 28, 29, 30, 31, 32]);
  expect((await world.run(['test', '-e', `${world.home}/ran`])).status).toBe(1);

  world.writeSettings(stdout);
  const term = await world.attach();
  term.send('\x01?');
  await term.expect('lazygit');
});

test('a file that is missing, or is not text, is refused', async ({ world }) => {
  const refusal = async (...file: string[]) => (await world.run(['mux-tmux', '--import', ...file])).stderr;
  expect(await refusal()).toContain('there is no ~/.tmux.conf');
  expect(await refusal(world.write('wide.conf', Buffer.from('set -g prefix C-a', 'utf16le')))).toContain('UTF-8');
  expect(await refusal(world.write('plain.conf', 'set -g prefix C-a'))).toBe('');
});

test('the first mux of someone with a tmux.conf and no settings mentions the import, and no later one', async ({
  world,
}) => {
  world.write('.config/tmux/tmux.conf', 'set -g prefix C-a\n');
  await world.term(['mux']).expect('mux-tmux --import');
  // A notice that nobody had time to read is printed when mux ends.
  const second = world.term(['sh', '-c', `mux -- true; echo '${PROMPT}'`]);
  await second.expect(PROMPT);
  expect(second.output).not.toContain('--import');
});
