// Every action that a key after the prefix can do, in `mux` and in the page of `muxweb`. Keys are read, and help is
// written, from this table.

export type Surface = 'terminal' | 'page';

interface ActionEntry {
  name: string;
  /** As terminal/input/keys.ts names them. */
  keys: readonly string[];
  /** Neighbours with the same text share a row of the help. */
  help: string;
  /** Without it, the action is in both. `a`, `d`, `w`, `x` and `[` do different things in each. */
  only?: Surface;
}

const ACTIONS = [
  { name: 'detach', keys: ['d'], help: 'detach', only: 'terminal' },
  { name: 'leave', keys: ['w', 'd'], help: 'back to the wall', only: 'page' },
  { name: 'list', keys: ['Tab'], help: 'go to the list of sessions', only: 'page' },
  { name: 'pick', keys: ['s'], help: 'find a session', only: 'terminal' },
  { name: 'next-attention', keys: ['u'], help: 'go to one that wants you', only: 'terminal' },
  { name: 'last', keys: [';'], help: 'back to the last one', only: 'terminal' },
  { name: 'create', keys: ['c'], help: 'new session' },
  { name: 'rename', keys: [','], help: 'rename, kill this one', only: 'terminal' },
  { name: 'kill', keys: ['&'], help: 'rename, kill this one', only: 'terminal' },
  { name: 'next', keys: ['n'], help: 'next, previous' },
  { name: 'previous', keys: ['p'], help: 'next, previous' },
  { name: 'select-tile', keys: [...'123456789'], help: 'pick a tile' },
  { name: 'wall', keys: ['w'], help: 'wall or full screen', only: 'terminal' },
  { name: 'copy-mode', keys: ['['], help: 'search and copy history', only: 'terminal' },
  { name: 'paste', keys: [']'], help: 'paste what was copied', only: 'terminal' },
  { name: 'search', keys: ['[', '/'], help: 'search the scrollback', only: 'page' },
  { name: 'add-tile', keys: ['a'], help: 'add, dismiss a tile', only: 'terminal' },
  { name: 'dismiss-tile', keys: ['x'], help: 'add, dismiss a tile', only: 'terminal' },
  { name: 'select-all', keys: ['a'], help: 'select all', only: 'page' },
  { name: 'kill', keys: ['x'], help: 'end the session', only: 'page' },
  { name: 'focus-left', keys: ['Left'], help: 'move on the wall', only: 'terminal' },
  { name: 'focus-down', keys: ['Down'], help: 'move on the wall', only: 'terminal' },
  { name: 'focus-up', keys: ['Up'], help: 'move on the wall', only: 'terminal' },
  { name: 'focus-right', keys: ['Right'], help: 'move on the wall', only: 'terminal' },
  { name: 'previous-page', keys: ['PageUp'], help: 'turn the page', only: 'terminal' },
  { name: 'next-page', keys: ['PageDown'], help: 'turn the page', only: 'terminal' },
  { name: 'toggle-agent', keys: ['A'], help: 'offer or withdraw keys', only: 'terminal' },
  { name: 'forward', keys: ['F'], help: 'add or remove a port', only: 'terminal' },
  { name: 'help', keys: ['?'], help: 'this help' },
] as const satisfies readonly ActionEntry[];

/** The names of the actions on one surface. */
export type Action<On extends Surface> = Exclude<(typeof ACTIONS)[number], { only: Exclude<Surface, On> }>['name'];

function actionsOn(surface: Surface): ActionEntry[] {
  return (ACTIONS as readonly ActionEntry[]).filter(({ only = surface }) => only === surface);
}

export function actionFor<On extends Surface>(surface: On, key: string): Action<On> | undefined {
  return actionsOn(surface).find(({ keys }) => keys.includes(key))?.name as Action<On> | undefined;
}

export function unknownChord(prefixLabel: string, key: string): string {
  const chord = key ? `${prefixLabel} ${key === ' ' ? 'Space' : key}` : `that key after ${prefixLabel}`;
  return `${chord} is not a chord; ${prefixLabel} ? lists them`;
}

const SHORT_FORMS: Record<string, string> = {
  '1 2 3 4 5 6 7 8 9': '1-9',
  'Left Down Up Right': 'arrows',
  'PageUp PageDown': 'PgUp PgDn',
};

export function helpRows(surface: Surface, prefixLabel: string): [keys: string, help: string][] {
  const keysByHelp = new Map<string, string>();
  for (const { keys, help } of actionsOn(surface))
    keysByHelp.set(help, [keysByHelp.get(help) ?? [], keys].flat().join(' '));
  const rows = Array.from(keysByHelp, ([help, keys]): [string, string] => [SHORT_FORMS[keys] ?? keys, help]);
  return [...rows, [prefixLabel, `send ${prefixLabel} itself`]];
}
