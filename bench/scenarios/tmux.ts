// The time of one command of `mux-tmux`, which editors run at each keystroke.
import { race, type Scenario, timeRow } from '../measure';

export const TMUX: Scenario = {
  name: 'tmux',
  async run(world) {
    await world.ok(['mux-tmux', 'new', '-d', 'cat', ';', 'split-window', '-h', '-t', '%0', 'cat']);
    const [select, display, node] = await race(
      41,
      () => world.ok(['mux-tmux', 'select-pane', '-t', '%1', '-L']),
      () => world.ok(['mux-tmux', 'display-message', '-p', '-t', '%0', '#{pane_current_command}']),
      () => world.ok(['node', '-e', '']),
    );
    return [
      timeRow('`mux-tmux select-pane`', select, 'empty `node`', node),
      timeRow('`mux-tmux display-message`', display, 'empty `node`', node),
    ];
  },
};
