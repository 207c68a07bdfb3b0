// Every action that a key can do, in `mux` and in the page of `muxweb`, with the keys that it has after the prefix unless
// the settings say otherwise. See keymap.ts.

export type Surface = 'terminal' | 'page';

interface ActionEntry {
  name: string;
  /** As terminal/input/keys.ts names them. */
  keys: readonly string[];
  /** Neighbours with the same text share a row of the help. */
  help: string;
  /** For a moment after it, the keys of such actions work without the prefix. */
  repeats?: boolean;
  /** Without it, the action is in both. `a`, `d`, `w`, `x` and `[` do different things in each. */
  only?: Surface;
}

const ACTIONS = [
  { name: 'detach', keys: ['d'], help: 'detach', only: 'terminal' },
  { name: 'leave', keys: ['w', 'd'], help: 'back to the wall', only: 'page' },
  { name: 'list', keys: ['Tab'], help: 'go to the list of sessions', only: 'page' },
  { name: 'pick', keys: ['s'], help: 'find a session' },
  { name: 'next-attention', keys: ['u'], help: 'go to one that wants you' },
  { name: 'last', keys: [';'], help: 'back to the last one', only: 'terminal' },
  { name: 'create', keys: ['c'], help: 'new window', only: 'terminal' },
  { name: 'create', keys: ['c'], help: 'new session', only: 'page' },
  { name: 'rename', keys: [','], help: 'rename, kill this one', only: 'terminal' },
  { name: 'kill', keys: ['x', '&'], help: 'rename, kill this one', only: 'terminal' },
  { name: 'next', keys: ['n'], help: 'next, previous' },
  { name: 'previous', keys: ['p'], help: 'next, previous' },
  { name: 'select-tile', keys: [...'123456789'], help: 'pick a window or a tile', only: 'terminal' },
  { name: 'select-tile', keys: [...'123456789'], help: 'pick a tile', only: 'page' },
  { name: 'previous-workspace', keys: ['('], help: 'previous, next workspace', only: 'terminal' },
  { name: 'next-workspace', keys: [')'], help: 'previous, next workspace', only: 'terminal' },
  { name: 'rename-workspace', keys: ['$'], help: 'rename, kill workspace', only: 'terminal' },
  { name: 'kill-workspace', keys: ['X'], help: 'rename, kill workspace', only: 'terminal' },
  { name: 'move', keys: ['.'], help: 'move session, window', only: 'terminal' },
  { name: 'move-window', keys: ['@'], help: 'move session, window', only: 'terminal' },
  { name: 'split-right', keys: ['%'], help: 'split right, down', only: 'terminal' },
  { name: 'split-down', keys: ['"'], help: 'split right, down', only: 'terminal' },
  { name: 'focus-left', keys: ['Left', 'h'], help: 'move the focus', only: 'terminal' },
  { name: 'focus-down', keys: ['Down', 'j'], help: 'move the focus', only: 'terminal' },
  { name: 'focus-up', keys: ['Up', 'k'], help: 'move the focus', only: 'terminal' },
  { name: 'focus-right', keys: ['Right', 'l'], help: 'move the focus', only: 'terminal' },
  { name: 'focus-next', keys: ['o'], help: 'next tile, next layout', only: 'terminal' },
  { name: 'next-layout', keys: [' '], help: 'next tile, next layout', only: 'terminal' },
  { name: 'resize-left', keys: ['H'], help: 'resize', repeats: true, only: 'terminal' },
  { name: 'resize-down', keys: ['J'], help: 'resize', repeats: true, only: 'terminal' },
  { name: 'resize-up', keys: ['K'], help: 'resize', repeats: true, only: 'terminal' },
  { name: 'resize-right', keys: ['L'], help: 'resize', repeats: true, only: 'terminal' },
  { name: 'swap-previous', keys: ['{'], help: 'swap back, forward', only: 'terminal' },
  { name: 'swap-next', keys: ['}'], help: 'swap back, forward', only: 'terminal' },
  { name: 'zoom', keys: ['z'], help: 'zoom, break out', only: 'terminal' },
  { name: 'break-out', keys: ['!'], help: 'zoom, break out', only: 'terminal' },
  { name: 'synchronize', keys: ['S'], help: 'type in all tiles', only: 'terminal' },
  { name: 'wall', keys: ['w'], help: 'wall or full screen', only: 'terminal' },
  { name: 'copy-mode', keys: ['['], help: 'copy mode, paste', only: 'terminal' },
  { name: 'paste', keys: [']'], help: 'copy mode, paste', only: 'terminal' },
  { name: 'search', keys: ['[', '/'], help: 'search the scrollback', only: 'page' },
  { name: 'add-tile', keys: ['a'], help: 'add a tile', only: 'terminal' },
  { name: 'dismiss-tile', keys: [], help: 'dismiss a tile', only: 'terminal' },
  { name: 'select-all', keys: ['a'], help: 'select all', only: 'page' },
  { name: 'rename', keys: [','], help: 'rename the session', only: 'page' },
  { name: 'kill', keys: ['x'], help: 'end the session', only: 'page' },
  { name: 'previous-page', keys: ['PageUp'], help: 'turn the page', only: 'terminal' },
  { name: 'next-page', keys: ['PageDown'], help: 'turn the page', only: 'terminal' },
  { name: 'toggle-agent', keys: ['A'], help: 'offer or withdraw keys', only: 'terminal' },
  { name: 'forward', keys: ['F'], help: 'add or remove a port', only: 'terminal' },
  { name: 'accept', keys: ['Enter'], help: 'accept, dismiss' },
  { name: 'decline', keys: ['Escape'], help: 'accept, dismiss' },
  { name: 'paste-image', keys: ['v'], help: 'upload an image, a file' },
  { name: 'upload', keys: ['U'], help: 'upload an image, a file' },
  { name: 'cancel-transfer', keys: ['C-c'], help: 'cancel a transfer', only: 'terminal' },
  { name: 'layout-even-columns', keys: [], help: 'tiles side by side', only: 'terminal' },
  { name: 'layout-even-rows', keys: [], help: 'tiles one above another', only: 'terminal' },
  { name: 'layout-main-top', keys: [], help: 'main tile on top', only: 'terminal' },
  { name: 'layout-main-left', keys: [], help: 'main tile on the left', only: 'terminal' },
  { name: 'layout-tiled', keys: [], help: 'tiles in a grid', only: 'terminal' },
  { name: 'popup', keys: [], help: 'a shell in a popup', only: 'terminal' },
  { name: 'run', keys: [], help: 'run a command', only: 'terminal' },
  { name: 'help', keys: ['?'], help: 'this help' },
  // Its key is the prefix, whichever that is.
  { name: 'send-prefix', keys: [], help: 'send the prefix itself' },
] as const satisfies readonly ActionEntry[];

interface ActionNames {
  terminal: Exclude<(typeof ACTIONS)[number], { only: 'page' }>['name'];
  page: Exclude<(typeof ACTIONS)[number], { only: 'terminal' }>['name'];
}

/** The names of the actions on one surface. */
export type Action<On extends Surface> = ActionNames[On];

export function actionsOn<On extends Surface>(surface: On): (ActionEntry & { name: Action<On> })[] {
  const all: readonly ActionEntry[] = ACTIONS;
  return all.filter(({ only = surface }) => only === surface) as (ActionEntry & { name: Action<On> })[];
}
