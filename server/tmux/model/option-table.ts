// tmux's options and hooks: where each is set, what values it takes, and what becomes of it here.
import { tmuxFailure } from '../../../protocol/tmux/failure';

export type OptionScope = 'server' | 'session' | 'window' | 'pane';

export interface Option {
  name: string;
  /** An option of panes can be set on a window too. */
  scope: OptionScope;
  /** A list has the choices. An array's members are stored as `name[0]`, and so on. */
  type: 'text' | 'number' | 'flag' | 'array' | 'hook' | string[];
  initial: string;
  /** Why no other value than the initial one is taken. */
  refusal?: string;
}

/** tmux's default, in lines. */
export const USUAL_HISTORY_LIMIT = 2000;

type Row = [name: string, initial: string | number | boolean, type?: 'array' | string[]];

const choice = (name: string, choices: string, initial = choices.split(' ')[0] ?? ''): Row => [
  name,
  initial,
  choices.split(' '),
];
const texts = (initial: string, names: string): Row[] => names.split(' ').map((name) => [name, initial]);
const action = (name: string, initial: string) => choice(name, 'none any current other', initial);
const ALERT = 'off on both';
const LINES = 'single double heavy simple';
const STATUS_FORMAT = '#I:#W#{?window_flags,#{window_flags}, }';
const UPDATED = 'DISPLAY KRB5CCNAME SSH_ASKPASS SSH_AUTH_SOCK SSH_AGENT_PID SSH_CONNECTION WINDOWID XAUTHORITY';
const DEAD =
  'Pane is dead (#{?pane_dead_signal,signal #{pane_dead_signal},status #{pane_dead_status}}, #{t:pane_dead_time})';

/** These do what they do in tmux. */
const EFFECTIVE: Record<OptionScope, Row[]> = {
  server: [
    ['buffer-limit', 50],
    ['command-alias', 'split-pane=split-window splitp=split-window', 'array'],
    ['default-terminal', 'xterm-256color'],
    ['exit-empty', true],
  ],
  session: [
    ['base-index', 0],
    ['default-command', ''],
    ['default-shell', '/bin/sh'],
    ['default-size', '80x24'],
    ['history-limit', USUAL_HISTORY_LIMIT],
    ['renumber-windows', false],
    ['update-environment', UPDATED, 'array'],
  ],
  window: [
    ['automatic-rename', true],
    ['automatic-rename-format', '#{pane_current_command}#{?pane_dead,[dead],}'],
    ['main-pane-height', '24'],
    ['main-pane-width', '80'],
    ...texts('0', 'other-pane-height other-pane-width'),
    ['pane-base-index', 0],
  ],
  pane: [choice('remain-on-exit', 'off on failed'), ['remain-on-exit-format', DEAD], ['synchronize-panes', false]],
};

/** These are about how tmux's own client looks and feels. They are stored and shown, and mux's client ignores them. */
const COSMETIC: Record<OptionScope, Row[]> = {
  server: [
    ['backspace', 'C-?'],
    ...texts('', 'copy-command history-file'),
    ['editor', '/usr/bin/vi'],
    ['escape-time', 500],
    choice('extended-keys', 'off on always'),
    ['focus-events', false],
    ['message-limit', 1000],
    ['prompt-history-limit', 100],
    choice('set-clipboard', 'off external on', 'external'),
    ['terminal-features', '', 'array'],
    ['terminal-overrides', '', 'array'],
    ['user-keys', '', 'array'],
  ],
  session: [
    action('activity-action', 'other'),
    ['assume-paste-time', 1],
    action('bell-action', 'any'),
    choice('detach-on-destroy', 'off on no-detached', 'on'),
    ['display-panes-active-colour', 'red'],
    ['display-panes-colour', 'blue'],
    ['display-panes-time', 1000],
    ['display-time', 750],
    ['lock-command', 'lock -np'],
    ['message-command-style', 'bg=black,fg=yellow'],
    ['message-style', 'bg=yellow,fg=black'],
    ['mouse', false],
    ['repeat-time', 500],
    ['set-titles', false],
    ['set-titles-string', '#S:#I:#W - "#T" #{session_alerts}'],
    action('silence-action', 'other'),
    choice('status', 'off on 2 3 4 5', 'on'),
    ...texts('default', 'status-bg status-fg status-left-style status-right-style'),
    ['status-format', '', 'array'],
    ['status-interval', 15],
    choice('status-justify', 'left centre right absolute-centre'),
    choice('status-keys', 'emacs vi'),
    ['status-left', '[#{session_name}] '],
    ['status-left-length', 10],
    choice('status-position', 'top bottom', 'bottom'),
    ['status-right', '"#{=21:pane_title}" %H:%M %d-%b-%y'],
    ['status-right-length', 40],
    ['status-style', 'bg=green,fg=black'],
    ...['activity', 'bell', 'silence'].map((alert) => choice(`visual-${alert}`, ALERT)),
    ['word-separators', '!"#$%&\'()*+,-./:;<=>?@[\\]^`{|}~'],
  ],
  window: [
    ['aggressive-resize', false],
    ['clock-mode-colour', 'blue'],
    choice('clock-mode-style', '12 24', '24'),
    ['copy-mode-current-match-style', 'bg=magenta,fg=black'],
    ['copy-mode-mark-style', 'bg=red,fg=black'],
    ['copy-mode-match-style', 'bg=cyan,fg=black'],
    ['fill-character', ''],
    choice('mode-keys', 'emacs vi'),
    ['mode-style', 'bg=yellow,fg=black'],
    ['monitor-activity', false],
    ['monitor-bell', true],
    ['monitor-silence', 0],
    ['pane-active-border-style', 'fg=green'],
    choice('pane-border-indicators', 'off colour arrows both', 'colour'),
    choice('pane-border-lines', `${LINES} number`),
    choice('pane-border-status', 'off top bottom'),
    choice('popup-border-lines', `${LINES} rounded padded none`),
    ...texts('default', 'pane-border-style popup-border-style popup-style window-status-style'),
    ...texts('default', 'window-status-current-style window-status-last-style'),
    choice('window-size', 'largest smallest manual latest', 'latest'),
    ...texts('reverse', 'window-status-activity-style window-status-bell-style'),
    ...texts(STATUS_FORMAT, 'window-status-current-format window-status-format'),
    ['window-status-separator', ' '],
    ['wrap-search', true],
    ['xterm-keys', true],
  ],
  pane: [
    ['allow-passthrough', false],
    ['allow-rename', false],
    ['cursor-colour', 'none'],
    choice('cursor-style', 'default blinking-block block blinking-underline underline blinking-bar bar'),
    ['pane-border-format', '#{?pane_active,#[reverse],}#{pane_index}#[default] "#{pane_title}"'],
    ['pane-colours', '', 'array'],
    ['scroll-on-clear', true],
    ...texts('default', 'window-active-style window-style'),
  ],
};

const KEYS = 'keys are in the settings of mux, and `mux-tmux --import` carries them over';

/** A script would rely on these, and they would do nothing. */
const REFUSED: [OptionScope, Row, string][] = [
  ['server', ['exit-unattached', false], 'the daemon runs for as long as it has sessions'],
  ['session', ['destroy-unattached', false], 'use a client-detached hook'],
  ['session', ['key-table', 'root'], KEYS],
  ['session', ['lock-after-time', 0], 'mux has no lock'],
  ['session', ['prefix', 'C-b'], KEYS],
  ['session', ['prefix2', 'None'], KEYS],
  ['pane', ['alternate-screen', true], 'every pane has an alternate screen'],
];

const AFTER = `capture-pane display-message kill-pane list-buffers list-clients list-panes list-sessions list-windows
  load-buffer new-session new-window paste-buffer pipe-pane rename-session rename-window resize-pane resize-window
  save-buffer select-layout select-pane select-window send-keys set-buffer set-environment set-hook set-option
  show-environment show-options split-window`;

const HOOKS: [OptionScope, string, refusal?: string][] = [
  ['session', AFTER.replace(/\S+/g, 'after-$&')],
  ['session', 'alert-bell client-attached client-detached client-resized client-session-changed'],
  ['session', 'session-closed session-created session-renamed session-window-changed window-linked window-unlinked'],
  ['window', 'window-layout-changed window-pane-changed window-renamed window-resized'],
  ['pane', 'pane-died pane-exited pane-focus-in pane-focus-out pane-title-changed'],
  ['session', 'alert-activity alert-silence client-active client-focus-in client-focus-out', 'mux has no such event'],
  ['pane', 'pane-mode-changed pane-set-clipboard', 'mux has no such event'],
];

function toOption(scope: OptionScope, [name, initial, type]: Row, refusal?: string): Option {
  if (typeof initial === 'boolean') return { name, scope, refusal, type: 'flag', initial: initial ? 'on' : 'off' };
  return {
    name,
    scope,
    refusal,
    type: type ?? (typeof initial === 'number' ? 'number' : 'text'),
    initial: String(initial),
  };
}

const ALL: Option[] = [
  ...[EFFECTIVE, COSMETIC]
    .flatMap((table) => Object.entries(table))
    .flatMap(([scope, rows]) => rows.map((row) => toOption(scope as OptionScope, row))),
  ...REFUSED.map((each) => toOption(...each)),
  ...HOOKS.flatMap(([scope, names, refusal]) =>
    names.split(/\s+/).map((name): Option => ({ name, scope, refusal, type: 'hook', initial: '' })),
  ),
];

/** In the order of their names. */
export const OPTIONS = new Map(ALL.sort((a, b) => (a.name < b.name ? -1 : 1)).map((option) => [option.name, option]));

/** By its name or the start of it. `typed` is what an error shows. */
export function matchOption(name: string, typed: string): Option {
  const wanted = name.replace('color', 'colour');
  const exact = OPTIONS.get(wanted);
  const [option, other] = exact ? [exact] : ALL.filter((each) => each.name.startsWith(wanted));
  if (!option || other) throw tmuxFailure(`${option ? 'ambiguous' : 'invalid'} option: ${typed}`);
  return option;
}
