// Every command that `mux-tmux` has. protocol/tmux/names.ts has their aliases.
import type { Command } from '../call';
import { BUFFER_COMMANDS } from './buffers';
import { LAYOUT_COMMANDS } from './layouts';
import { PANE_COMMANDS } from './panes';
import { RUN_COMMANDS } from './run';
import { SESSION_COMMANDS } from './sessions';
import { SETTING_COMMANDS } from './settings';
import { TERMINAL_COMMANDS } from './terminal';
import { WAIT_FOR } from './wait-for';
import { WINDOW_COMMANDS } from './windows';

export const COMMANDS: Command[] = [
  ...[SESSION_COMMANDS, WINDOW_COMMANDS, PANE_COMMANDS, LAYOUT_COMMANDS].flat(),
  ...[TERMINAL_COMMANDS, BUFFER_COMMANDS, SETTING_COMMANDS, RUN_COMMANDS, WAIT_FOR].flat(),
].sort((a, b) => (a.name < b.name ? -1 : 1));
