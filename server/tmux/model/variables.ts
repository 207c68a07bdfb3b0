// The variables of tmux's formats.
import { constants, hostname, userInfo } from 'node:os';
import { basename } from 'node:path';
import { hasProc, procFacts, procFile } from '../../../machine/processes/proc';
import { toText } from '../../../protocol/bytes';
import { ignoringErrors } from '../../../protocol/failure';
import { DEFAULT_CELL } from '../../../protocol/fields';
import { expandFormat, type FormatScope } from '../../../protocol/tmux/format';
import { formatLayout } from '../../../protocol/tmux/layout';
import { TMUX_VERSION } from '../../../protocol/tmux/version';
import { leaf, type SplitTree } from '../../../protocol/workspace/split-tree';
import { MODE } from '../../../terminal/state/state';
import { textWidth } from '../../../terminal/width';
import type { PasteBuffer } from '../state';
import type { TmuxClient } from './clients';
import { namingPane } from './name-lag';
import { OPTIONS, USUAL_HISTORY_LIMIT } from './option-table';
import { escapeControls, showValue } from './quoting';
import type { TmuxServer } from './server';
import type { Pane, TmuxSession, TmuxWindow } from './view';

/** What a format is about. */
export interface Subject {
  /** A function is called only if the format needs a pane, and may refuse. */
  pane?: Pane | (() => Pane | undefined);
  client?: TmuxClient;
  buffer?: PasteBuffer;
  extra?: Record<string, string>;
}

type Value = string | number | boolean | undefined;
type Table<Of> = Record<string, (of: Of, server: TmuxServer) => Value>;

const SAMPLE_BYTES = 200;

const seconds = (ms: number) => Math.floor(ms / 1000);
const constant = (value: Value, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, () => value]));
const mode =
  (number: number) =>
  ({ process }: Pane) =>
    process.model.state.isOn(number);
const printedAt = ({ process }: Pane) => seconds(performance.timeOrigin + process.outputAt);
const isMarked = ({ id }: Pane, server: TmuxServer) => server.state.marked === id;
const hasBell = ({ panes }: TmuxWindow) =>
  panes.some(({ process }) => process.attention.list.some(({ kind }) => kind === 'bell'));
const names = (clients: TmuxClient[]) => clients.map(({ name }) => name).join(',') || undefined;

/** Reading builds the emulator, so this also restarts the idle timer that frees it. */
function screenOf({ process }: Pane) {
  process.markUsed();
  return process.model.readLines({ ansi: false }).next().value ?? undefined;
}

function sizeOf(pane: Pane, server: TmuxServer) {
  const { window, process } = pane;
  if (process.clients.hasSizer || !window.note.sized) return process.model.size;
  return pane === window.active && server.isZoomed(window) ? window.note.size : pane.cell;
}

function rectOf(pane: Pane, server: TmuxServer) {
  const { active, note } = pane.window;
  return pane === active && server.isZoomed(pane.window) ? { x: 0, y: 0, ...note.size } : pane.cell;
}

export function layoutOf(window: TmuxWindow, tree: SplitTree = window.model.tree, cells = window.cells): string {
  return formatLayout(tree, cells, (id) => window.panes.find(({ process }) => process.id === id)?.note.number ?? 0);
}

/** The windows whose names are being worked out. `automatic-rename-format` may ask for the name itself. */
const naming = new Set<TmuxWindow>();

export function nameOfWindow(window: TmuxWindow, server: TmuxServer): string {
  const given = server.givenName(window);
  if (given !== undefined || naming.has(window)) return given ?? '';
  const { active } = window;
  if (!server.options.isOn('automatic-rename', active)) {
    const [line = ''] = [...(server.stateOf(active).command ?? []), ...active.process.facts.command];
    return basename(
      line
        .replace(/^exec /, '')
        .trim()
        .split(' ')[0] ?? '',
    );
  }
  naming.add(window);
  try {
    return expand(server, server.options.get('automatic-rename-format', active), { pane: namingPane(window) });
  } finally {
    naming.delete(window);
  }
}

function flagsOf(window: TmuxWindow, server: TmuxServer): string {
  const { current, last } = window.session;
  const marked = window.panes.some((pane) => isMarked(pane, server));
  const flags = [
    hasBell(window) && '!',
    window === current && '*',
    window === last && '-',
    marked && 'M',
    server.isZoomed(window) && 'Z',
  ];
  return flags.filter(Boolean).join('');
}

/** As in tmux, the first word of the job's leader. That may be `sh` or `node` where mux's listings name the script. */
function commandOf(pane: Pane, server: TmuxServer): string {
  const leader = hasProc() && !server.deathOf(pane) ? procFacts(pane.process.pid)?.foreground : undefined;
  const [word] = leader && leader > 0 ? procFile(leader, 'cmdline').split(/[\0 ]/) : [];
  return word ? basename(word).replace(/^-/, '') : server.activityOf(pane).foreground;
}

function deadSignal(pane: Pane, server: TmuxServer): number | undefined {
  const signal = (server.deathOf(pane)?.status ?? 0) - 128;
  return Object.values(constants.signals).includes(signal) ? signal : undefined;
}

function historySize({ process }: Pane): number {
  process.markUsed();
  return process.model.history().rows;
}

/** Tools expect tmux's default. They also capture that many lines to get all, so it holds only until there are more. */
function historyLimit(pane: Pane, server: TmuxServer): number {
  const { history } = pane.process.facts;
  const looksUsual = server.stateOf(pane).unsetHistoryLimit && historySize(pane) <= USUAL_HISTORY_LIMIT;
  return looksUsual ? Math.min(history, USUAL_HISTORY_LIMIT) : history;
}

const SERVER: Table<unknown> = {
  host: () => hostname(),
  host_short: () => hostname().split('.')[0],
  next_session_id: (_, { state }) => `$${state.next.session}`,
  pid: () => process.pid,
  socket_path: (_, { daemon }) => daemon.socket,
  start_time: (_, { services }) => seconds(services.lifecycle.startedAt),
  uid: () => process.getuid?.(),
  user: () => ignoringErrors(() => userInfo().username),
  version: () => TMUX_VERSION,
};

const SESSION: Table<TmuxSession> = {
  ...constant(false, 'session_grouped'),
  active_window_index: ({ current }) => current.index,
  last_window_index: ({ windows }) => windows.at(-1)?.index,
  session_activity: ({ usedAt }) => seconds(usedAt),
  session_alerts: ({ windows }) =>
    windows
      .filter(hasBell)
      .map(({ index }) => `${index}!`)
      .join(','),
  session_attached: (session, server) => server.clientsOf(session).length,
  session_attached_list: (session, server) => names(server.clientsOf(session)),
  session_created: ({ note }) => seconds(note.createdAt),
  session_id: ({ id }) => id,
  session_last_attached: ({ usedAt, note }) => (usedAt > note.createdAt ? seconds(usedAt) : undefined),
  session_many_attached: (session, server) => server.clientsOf(session).length > 1,
  session_marked: ({ panes }, server) => panes.some((pane) => isMarked(pane, server)),
  session_name: ({ name }) => name,
  session_path: ({ note }) => note.cwd,
  session_stack: ({ current, note, windows }) =>
    [current, ...note.earlier.flatMap((number) => windows.find((each) => each.note.number === number) ?? [])]
      .map(({ index }) => index)
      .join(','),
  session_windows: ({ windows }) => windows.length,
};

const WINDOW: Table<TmuxWindow> = {
  ...constant(false, 'window_activity_flag window_linked window_silence_flag'),
  ...constant(1, 'window_linked_sessions'),
  window_active: (window) => window === window.session.current,
  window_active_clients: (window, server) => server.clientsOf(window).length,
  window_active_clients_list: (window, server) => names(server.clientsOf(window)),
  window_active_sessions: (window) => window === window.session.current,
  window_active_sessions_list: (window) => (window === window.session.current ? window.session.name : undefined),
  window_activity: ({ panes }) => Math.max(...panes.map(printedAt)),
  window_bell_flag: hasBell,
  window_cell_height: () => DEFAULT_CELL.height,
  window_cell_width: () => DEFAULT_CELL.width,
  window_end_flag: (window) => window === window.session.windows.at(-1),
  window_flags: flagsOf,
  window_height: ({ note }) => note.size.rows,
  window_id: ({ id }) => id,
  window_index: ({ index }) => index,
  window_last_flag: (window) => window === window.session.last,
  window_layout: (window) => layoutOf(window),
  window_linked_sessions_list: ({ session }) => session.name,
  window_marked_flag: ({ panes }, server) => panes.some((pane) => isMarked(pane, server)),
  window_name: nameOfWindow,
  window_panes: ({ panes }) => panes.length,
  window_raw_flags: flagsOf,
  window_stack_index: ({ session, note }) => session.note.earlier.indexOf(note.number) + 1,
  window_start_flag: (window) => window === window.session.windows[0],
  window_visible_layout: (window, server) => {
    const { id } = window.active.process;
    return server.isZoomed(window)
      ? layoutOf(window, leaf(id), new Map([[id, rectOf(window.active, server)]]))
      : layoutOf(window);
  },
  window_width: ({ note }) => note.size.cols,
  window_zoomed_flag: (window, server) => server.isZoomed(window),
};

/** The commands that copy a pane's output, by the id of its mux session. */
export const pipes = new Map<string, { close(): void }>();

const PANE: Table<Pane> = {
  ...constant(false, 'pane_in_mode'),
  ...constant('default', 'pane_bg pane_fg'),
  alternate_on: ({ process }) => process.model.state.alternate !== 0,
  cursor_flag: mode(MODE.cursorVisible),
  cursor_x: (pane) => screenOf(pane)?.cursor.x,
  cursor_y: (pane) => screenOf(pane)?.cursor.y,
  history_limit: historyLimit,
  history_size: historySize,
  keypad_cursor_flag: mode(MODE.cursorKeys),
  keypad_flag: mode(MODE.keypad),
  mouse_all_flag: mode(1003),
  mouse_any_flag: (pane) => [1000, 1002, 1003].some((number) => mode(number)(pane)),
  mouse_button_flag: mode(1002),
  mouse_sgr_flag: mode(1006),
  mouse_standard_flag: mode(1000),
  origin_flag: mode(MODE.origin),
  pane_active: (pane) => pane === pane.window.active,
  pane_at_bottom: (pane, server) => rectOf(pane, server).y + rectOf(pane, server).rows >= pane.window.note.size.rows,
  pane_at_left: (pane, server) => rectOf(pane, server).x === 0,
  pane_at_right: (pane, server) => rectOf(pane, server).x + rectOf(pane, server).cols >= pane.window.note.size.cols,
  pane_at_top: (pane, server) => rectOf(pane, server).y === 0,
  pane_bottom: (pane, server) => rectOf(pane, server).y + rectOf(pane, server).rows - 1,
  pane_current_command: commandOf,
  pane_current_path: (pane, server) => (server.deathOf(pane) ? undefined : server.activityOf(pane).realCwd),
  pane_dead: (pane, server) => server.deathOf(pane) !== undefined,
  pane_dead_signal: deadSignal,
  pane_dead_status: (pane, server) =>
    deadSignal(pane, server) ? undefined : (server.deathOf(pane)?.status ?? undefined),
  pane_dead_time: (pane, server) => server.deathOf(pane) && seconds(server.deathOf(pane)?.at ?? 0),
  pane_height: (pane, server) => sizeOf(pane, server).rows,
  pane_id: ({ id }) => id,
  pane_index: (pane, { options }) => pane.window.panes.indexOf(pane) + Number(options.get('pane-base-index', pane)),
  pane_input_off: (pane, server) => !!server.stateOf(pane).inputOff,
  pane_last: (pane) => pane === pane.window.last,
  pane_left: (pane, server) => rectOf(pane, server).x,
  pane_marked: isMarked,
  pane_marked_set: (_, server) => server.view.pane(server.state.marked) !== undefined,
  pane_path: ({ process }) => process.model.state.labels.get(7),
  pane_pid: ({ process }) => process.pid,
  pane_pipe: ({ process }) => pipes.has(process.id),
  pane_right: (pane, server) => rectOf(pane, server).x + rectOf(pane, server).cols - 1,
  pane_start_command: (pane, server) => {
    const { login, command } = pane.process.facts;
    return (server.stateOf(pane).command ?? (login ? [] : command)).map(showValue).join(' ');
  },
  pane_start_path: (pane, server) => server.stateOf(pane).cwd,
  pane_synchronized: (pane, { options }) => options.isOn('synchronize-panes', pane),
  pane_title: ({ process }) => process.model.title || hostname(),
  pane_top: (pane, server) => rectOf(pane, server).y,
  pane_tty: ({ process }) => process.tty,
  pane_width: (pane, server) => sizeOf(pane, server).cols,
  wrap_flag: mode(MODE.wrap),
};

/** By a client's link, the id of the session that it showed before its present one. */
export const earlierSessions = new WeakMap<object, string>();

function terminalOf({ process, attachment }: TmuxClient, server: TmuxServer) {
  const window = server.view.pane(process.id)?.window;
  return window && window.panes.length + window.model.popups.length > 1 ? window.note.size : attachment.view;
}

const CLIENT: Table<TmuxClient> = {
  ...constant(false, 'client_control_mode client_prefix'),
  ...constant(true, 'client_utf8'),
  ...constant('root', 'client_key_table'),
  client_activity: ({ process }) => seconds(process.clients.usedAt),
  client_flags: ({ attachment }) => `attached,focused,${attachment.readOnly ? 'read-only,' : ''}UTF-8`,
  client_height: (client, server) => terminalOf(client, server).rows,
  client_last_session: ({ attachment }, { view }) => view.session(earlierSessions.get(attachment.peer))?.name,
  client_name: ({ name }) => name,
  client_readonly: ({ attachment }) => attachment.readOnly,
  client_session: ({ process }, { view }) => view.pane(process.id)?.session.name,
  client_termname: (_, { options }) => options.get('default-terminal'),
  client_tty: ({ name }) => name,
  client_width: (client, server) => terminalOf(client, server).cols,
};

const BUFFER: Table<PasteBuffer> = {
  buffer_created: ({ createdAt }) => seconds(createdAt),
  buffer_name: ({ name }) => name,
  buffer_sample: ({ data }) =>
    escapeControls(toText(data.subarray(0, SAMPLE_BYTES))) + (data.length > SAMPLE_BYTES ? '...' : ''),
  buffer_size: ({ data }) => data.length,
};

export const VARIABLE_NAMES = [SERVER, SESSION, WINDOW, PANE, CLIENT, BUFFER].flatMap(Object.keys).sort();

function textOf(value: Value): string | undefined {
  return value === undefined ? undefined : String(typeof value === 'boolean' ? Number(value) : value);
}

export function scopeOf(server: TmuxServer, subject: Subject): FormatScope {
  const { options } = server;
  const pane = () => (typeof subject.pane === 'function' ? subject.pane() : subject.pane);
  const client = () => {
    const session = subject.client ? undefined : pane()?.session;
    return subject.client ?? (session && server.clientsOf(session)[0]);
  };
  const from = <Of>(table: Table<Of>, name: string, find: () => Of | undefined) => {
    const of = Object.hasOwn(table, name) ? find() : undefined;
    return of === undefined ? undefined : textOf(table[name]?.(of, server));
  };
  /** A global value needs no pane. */
  const setting = (name: string) => {
    const [own, option] = [ignoringErrors(pane), OPTIONS.get(name)];
    if (option?.type === 'flag') return textOf(options.isOn(name, own));
    if (option?.type === 'array') return options.list(name, own).join(' ');
    return option ? options.get(name, own) : (options.explicit(name, own) ?? options.variable(name, own));
  };
  const member = (each: Pane, active: boolean) => ({ scope: scopeOf(server, { ...subject, pane: each }), active });
  return {
    lookup: (name) =>
      (subject.extra && Object.hasOwn(subject.extra, name) ? subject.extra[name] : undefined) ??
      from(PANE, name, pane) ??
      from(WINDOW, name, () => pane()?.window) ??
      from(SESSION, name, () => pane()?.session) ??
      from(CLIENT, name, client) ??
      from(BUFFER, name, () => subject.buffer ?? server.state.buffers[0]) ??
      from(SERVER, name, () => server) ??
      setting(name),
    each: (kind) => {
      if (kind === 'S') return server.view.sessions.map(({ current }) => member(current.active, false));
      const { session, window } = pane() ?? {};
      if (kind === 'W') return session?.windows.map((each) => member(each.active, each === session.current)) ?? [];
      return window?.panes.map((each) => member(each, each === window.active)) ?? [];
    },
    rows: () => {
      const own = pane();
      return (own && screenOf(own)?.lines) ?? [];
    },
  };
}

export function expand(server: TmuxServer, format: string, subject: Subject, { time = false } = {}): string {
  return expandFormat(format, scopeOf(server, subject), { time, measure: textWidth });
}
