// Finds the action that a tmux command amounts to, for someone who has written one in the settings.
import type { Action } from './actions';

/** The first pattern that matches the whole command holds. */
const EQUIVALENTS: [RegExp, Action<'terminal'>][] = [
  [/^(split-window|splitw)\b.* -\w*h/, 'split-right'],
  [/^(split-window|splitw)\b/, 'split-down'],
  [/^(select-pane|selectp)\b.* -\w*L/, 'focus-left'],
  [/^(select-pane|selectp)\b.* -\w*D/, 'focus-down'],
  [/^(select-pane|selectp)\b.* -\w*U/, 'focus-up'],
  [/^(select-pane|selectp)\b.* -\w*R/, 'focus-right'],
  [/^(select-pane|selectp)\b.* -t ?:\.\+/, 'focus-next'],
  [/^(resize-pane|resizep)\b.* -\w*Z/, 'zoom'],
  [/^(resize-pane|resizep)\b.* -\w*L/, 'resize-left'],
  [/^(resize-pane|resizep)\b.* -\w*D/, 'resize-down'],
  [/^(resize-pane|resizep)\b.* -\w*U/, 'resize-up'],
  [/^(resize-pane|resizep)\b.* -\w*R/, 'resize-right'],
  [/^(swap-pane|swapp)\b.* -\w*U/, 'swap-previous'],
  [/^(swap-pane|swapp)\b/, 'swap-next'],
  [/^(break-pane|breakp)\b/, 'break-out'],
  [/\b(join-pane|joinp|move-pane|movep)\b/, 'move'],
  [/\b(move-window|movew)\b/, 'move-window'],
  [/\b(kill-pane|killp|kill-window|killw)\b/, 'kill'],
  [/\bkill-session\b/, 'kill-workspace'],
  [/\b(rename-window|renamew)\b/, 'rename'],
  [/\brename-session\b/, 'rename-workspace'],
  [/^(new-window|neww)\b/, 'create'],
  [/^next-window\b|^(select-window|selectw)\b.* -(n|t ?:?\+)/, 'next'],
  [/^(previous-window|prev)\b|^(select-window|selectw)\b.* -(p|t ?:?-)/, 'previous'],
  [
    /^(last-window|last-pane|lastp)\b|^(select-pane|selectp|select-window|selectw|switch-client|switchc)\b.* -l/,
    'last',
  ],
  [/^(select-window|selectw)\b/, 'select-tile'],
  [/^(switch-client|switchc)\b.* -n/, 'next-workspace'],
  [/^(switch-client|switchc)\b.* -p/, 'previous-workspace'],
  [/^(choose-tree|choose-session|choose-window|find-window|findw|switch-client|switchc|new-session)\b/, 'pick'],
  [/^detach(-client)?\b/, 'detach'],
  [/^copy-mode\b/, 'copy-mode'],
  [/^(paste-buffer|pasteb)\b/, 'paste'],
  [/^(select-layout|selectl)\b.*even-horizontal/, 'layout-even-columns'],
  [/^(select-layout|selectl)\b.*even-vertical/, 'layout-even-rows'],
  [/^(select-layout|selectl)\b.*main-horizontal/, 'layout-main-top'],
  [/^(select-layout|selectl)\b.*main-vertical/, 'layout-main-left'],
  [/^(select-layout|selectl)\b.*tiled/, 'layout-tiled'],
  [/^(next-layout|nextl|select-layout|selectl)\b/, 'next-layout'],
  [/\bsynchronize-panes\b/, 'synchronize'],
  [/^(display-popup|popup)\b/, 'popup'],
  [/^run(-shell)?\b/, 'run'],
  [/^(list-keys|lsk)\b/, 'help'],
  [/^send-prefix\b/, 'send-prefix'],
];

export function actionForTmux(command: string): Action<'terminal'> | undefined {
  const line = command.trim().replace(/^tmux +/, '');
  return EQUIVALENTS.find(([pattern]) => pattern.test(line))?.[1];
}
