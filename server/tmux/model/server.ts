// The daemon as a tmux server. The arrangement has one owner, `Workspaces`; this adds what only tmux's commands need.
//
// After any change, by a command or by a person, `settle` brings the rest in line:
//
// 1. Whatever is new gets a note with its number, and a window gets an index.
// 2. Where the current window or the active pane has gone, the one before it takes over, as in tmux.
// 3. Panes that no client shows take their sizes from their window's layout.
// 4. The hooks that the change calls for are announced.
import { EventEmitter } from 'node:events';
import { homedir } from 'node:os';
import type { TmuxNotes } from '../../../machine/saved/workspaces';
import { ignoringErrors } from '../../../protocol/failure';
import { DEFAULT_SIZE, type Size, sameSize } from '../../../protocol/fields';
import { fillsScreen } from '../../../protocol/messages';
import { leavesOf } from '../../../protocol/workspace/split-tree';
import { sessionsOf, type Window, type Workspace, windowName } from '../../../protocol/workspace/workspace';
import { logFaults } from '../../log';
import type { Services } from '../../services';
import type { Session } from '../../session/session';
import type { Numbers, PaneState, TmuxState } from '../state';
import { measure } from './cells';
import { changesBetween, type HookEvent } from './changes';
import { listClients, type TmuxClient } from './clients';
import { firstNumbers, takeNumber } from './numbers';
import { Options } from './options';
import { stepFrom } from './targets';
import { type Pane, type TmuxSession, type TmuxWindow, View } from './view';

export interface DaemonControl {
  socket: string;
  /** The folder of the stand-in for tmux, which this makes if need be. */
  standIn(): string;
  stop(): Promise<unknown>;
}

/** The windows or panes that are remembered to have been current. */
const EARLIER_MAX = 64;

function newState(socket: string, { workspaces, windows, sessions }: TmuxNotes): TmuxState {
  const after = (notes: Record<string, { number: number }>) =>
    Math.max(-1, ...Object.values(notes).map(({ number }) => number)) + 1;
  const next = firstNumbers(socket, { session: after(workspaces), window: after(windows), pane: after(sessions) });
  const options = { server: {}, session: {}, window: {} };
  return {
    next,
    reserved: { ...next },
    options,
    hooks: {},
    environments: {},
    panes: {},
    buffers: [],
    nextBuffer: 0,
    woken: [],
    locked: [],
  };
}

function dropUnless(record: Record<string, unknown>, isKept: (key: string) => unknown): void {
  for (const key of Object.keys(record)) if (!isKept(key)) delete record[key];
}

/** Updates a session's list of the windows that were current. Returns the one to go back to, if the current one has gone. */
function followCurrent(old: TmuxSession, { note, windows, current }: TmuxSession): TmuxWindow | undefined {
  const numbered = (number: number | undefined) => windows.find((window) => window.note.number === number);
  const earlier = [old.current.note.number, ...note.earlier].filter(numbered);
  const isNew = !old.windows.some(({ id }) => id === current.id);
  const next = isNew || numbered(old.current.note.number) ? current : numbered(earlier[0]);
  note.earlier = [...new Set(earlier)].filter((number) => number !== next?.note.number).slice(0, EARLIER_MAX);
  return next;
}

/**
 * The same for the panes of a window. tmux goes back one pane only, so once that one has gone or has taken over, there is
 * no last pane. The active pane's own number at the front of the list says so.
 */
function followActive(old: TmuxWindow, { note, panes, active }: TmuxWindow): Pane {
  const same = (pane: Pane | undefined) => panes.find(({ id }) => id === pane?.id);
  const [stays, last] = [same(old.active), same(old.last)];
  const isNew = !old.panes.some(({ id }) => id === active.id);
  const next = stays || isNew ? active : (last ?? active);
  const front = (stays && (stays === next ? last : stays)) ?? next;
  const exists = (number: number) => panes.some((pane) => pane.note.number === number);
  note.earlier = [...new Set([front.note.number, ...note.earlier])].filter(exists).slice(0, EARLIER_MAX);
  return next;
}

export class TmuxServer {
  /** `hook` is emitted while the hooks of what has gone can still be read. */
  readonly events = new EventEmitter<{ hook: [HookEvent] }>();
  readonly state: TmuxState;
  readonly notes: TmuxNotes;
  readonly options: Options;
  /** The sessions whose folder or program has been read since this was last cleared. */
  readonly consulted = new Set<Session>();
  /** The last view. Unlike `view`, it still has a pane that has just ended. */
  settled: View;
  private isStale = true;
  private isSettling = false;
  private isUnsaved = false;
  /** For each window's id, the layout that its panes were last sized for. */
  private readonly sizedFor = new Map<string, string>();
  private releaseDaemon: (() => void) | undefined;

  constructor(
    readonly services: Services,
    readonly daemon: DaemonControl,
    saved: TmuxState | undefined,
  ) {
    const { workspaces, log } = services;
    workspaces.tmux ??= { workspaces: {}, windows: {}, sessions: {} };
    this.notes = workspaces.tmux;
    this.state = saved ?? newState(daemon.socket, this.notes);
    this.options = new Options(this.state);
    this.settled = new View([], this.notes, this.processOf);
    workspaces.events.on('change', (ids) => {
      if (ids.length === 0 || this.isStale) return;
      this.isStale = true;
      queueMicrotask(() => logFaults(log, 'following a change for tmux', () => this.view));
    });
  }

  get view(): View {
    if (this.isStale) this.settle();
    return this.settled;
  }

  get clients(): TmuxClient[] {
    return listClients(this.services.sessions);
  }

  clientsOf({ id }: TmuxWindow | TmuxSession): TmuxClient[] {
    return this.clients.filter(({ process }) => {
      const pane = this.view.pane(process.id);
      return pane?.window.id === id || pane?.session.id === id;
    });
  }

  takeNumber(kind: keyof Numbers): number {
    this.isUnsaved = true;
    return takeNumber(this.daemon.socket, this.state, kind);
  }

  stateOf({ id }: Pick<Pane, 'id'>): PaneState {
    this.state.panes[id] ??= {};
    return this.state.panes[id];
  }

  /** Undefined while its program runs. */
  deathOf({ process }: Pane) {
    return this.services.endings.remaining.get(process.id);
  }

  activityOf({ process }: Pane) {
    this.consulted.add(process);
    return process.activity;
  }

  /** Undefined for a window that goes by its program. */
  givenName({ session, model }: TmuxWindow): string | undefined {
    return windowName({ workspace: session.model, window: model }, (id) => this.services.sessions.get(id)?.name ?? '');
  }

  /** Zoom belongs to a client while there is one. */
  isZoomed(window: TmuxWindow): boolean {
    if (window.panes.length === 1) return false;
    const [client] = this.clientsOf(window);
    if (!client || window.note.zoomed) return !!window.note.zoomed;
    const fills = ({ process }: Pane) =>
      [...process.clients.attachments].some(({ peer, view }) => peer === client.attachment.peer && fillsScreen(view));
    return window.panes.some(fills);
  }

  /** The size that a client gives the window. Undefined where none shows it. */
  shownSize({ model, panes }: TmuxWindow): Size | undefined {
    const shown = panes.filter(({ process }) => process.clients.hasSizer);
    if (shown.length === 1) return shown[0]?.process.model.size;
    return shown.length === panes.length ? this.measured(model) : undefined;
  }

  /** The lowest index that a new window of the session can take. */
  freeIndex(session: TmuxSession): number {
    let index = Number(this.options.get('base-index', session.current.active));
    while (session.windowAt(index)) index++;
    return index;
  }

  /** Call it after a change to a note or to the state, to have that saved. */
  touch(): void {
    this.isUnsaved = true;
  }

  /** `quiet`: no hook is run for this change. */
  settle({ quiet = false } = {}): void {
    const { workspaces, lifecycle } = this.services;
    if (this.isSettling || lifecycle.phase === 'retired') return;
    this.isSettling = true;
    try {
      const before = this.settled;
      for (const workspace of workspaces.running.all()) this.addNotes(workspace);
      if (lifecycle.phase !== 'stopping') this.follow(before, this.makeView());
      this.settled = this.makeView();
      this.isStale = false;
      for (const window of this.settled.windows) this.applySizes(window);
      const nameOf = (window: TmuxWindow) => this.givenName(window) ?? window.active.process.activity.foreground;
      for (const event of quiet ? [] : changesBetween(before, this.settled, nameOf)) this.events.emit('hook', event);
      this.dropGone();
      this.holdDaemon();
      if (this.isUnsaved) workspaces.notesChanged();
      this.isUnsaved = false;
    } finally {
      this.isSettling = false;
    }
  }

  /** Closes the gaps between a session's indexes. */
  renumber(session: TmuxSession): void {
    const first = Number(this.options.get('base-index', session.current.active));
    for (const [at, { note }] of session.windows.entries()) note.index = first + at;
  }

  private readonly processOf = (id: string) => this.services.sessions.get(id) as Session;

  private makeView(): View {
    return new View(this.services.workspaces.running.all(), this.notes, this.processOf);
  }

  private measured({ tree }: Window): Size {
    return measure(tree, (id) => this.processOf(id)?.model.size ?? DEFAULT_SIZE);
  }

  /** A window that has no index in this workspace, or one that is taken, goes after the others. */
  private addNotes(workspace: Workspace): void {
    const { workspaces, windows, sessions } = this.notes;
    const first = this.processOf(sessionsOf(workspace)[0] as string);
    workspaces[workspace.id] ??= {
      ...{ number: this.takeNumber('session'), options: {}, earlier: [] },
      ...{ cwd: first.activity.cwd || (ignoringErrors(homedir) ?? '/'), createdAt: first.facts.createdAt },
    };
    const taken = new Set<number>();
    const unplaced = workspace.windows.filter(({ id }) => {
      const note = windows[id];
      return note?.workspace !== workspace.id || taken.has(note.index) || !taken.add(note.index);
    });
    const base = workspaces[workspace.id]?.options['base-index'] ?? this.options.get('base-index');
    let index = Math.max(Number(base) - 1, ...taken);
    for (const window of unplaced) {
      const place = { workspace: workspace.id, index: ++index };
      const note = windows[window.id] ?? {
        number: this.takeNumber('window'),
        options: {},
        earlier: [],
        size: this.measured(window),
      };
      windows[window.id] = Object.assign(note, place);
      this.touch();
    }
    for (const id of workspace.windows.flatMap(({ tree }) => leavesOf(tree))) {
      sessions[id] ??= { number: this.takeNumber('pane'), options: {} };
    }
  }

  private follow(before: View, after: View): void {
    const { workspaces } = this.services;
    for (const window of after.windows) {
      const old = before.window(window.id);
      if (!old) continue;
      if (old.panes.length !== window.panes.length) window.note.zoomed = undefined;
      const active = followActive(old, window);
      if (active !== window.active) workspaces.focus(active.process.id, { inWindowOnly: true });
    }
    for (const session of after.sessions) {
      const old = before.session(session.id);
      if (!old) continue;
      const remaining = old.windows.filter(
        (each) => each === old.current || after.window(each.id)?.session === session,
      );
      const previous = session.windows.find(({ id }) => id === stepFrom(remaining, old.current, -1).id);
      const current = followCurrent(old, session) ?? previous;
      const active = current && workspaces.running.placeOf(current.active.process.id)?.window.active;
      if (active && current !== session.current) workspaces.focus(active);
      const hasLostWindow = old.windows.some(({ id }) => after.window(id)?.session !== session);
      if (hasLostWindow && this.options.isOn('renumber-windows', session.current.active)) this.renumber(session);
    }
    for (const { model, active, panes } of after.windows) {
      const synchronized = panes.every((pane) => this.options.isOn('synchronize-panes', pane)) || undefined;
      if (synchronized !== model.synchronized)
        workspaces.edit([], (set) => set.changeWindow(active.process.id, () => ({ synchronized })));
    }
  }

  private applySizes({ id, note, model, panes, active }: TmuxWindow): void {
    if (!note.sized) return;
    const layout = JSON.stringify([model.tree, note.size, note.zoomed && active.id]);
    if (this.sizedFor.get(id) === layout) return;
    this.sizedFor.set(id, layout);
    for (const pane of panes) {
      const { cols, rows } = note.zoomed && pane === active ? note.size : pane.cell;
      if (!sameSize({ cols, rows }, pane.process.model.size)) pane.process.clients.requestSize({ cols, rows });
    }
  }

  /** A note stays for as long as what it describes can be restored. */
  private dropGone(): void {
    const { notes, state, settled: view } = this;
    const { stored } = this.services.workspaces;
    const windows = new Set(stored.all().flatMap((workspace) => workspace.windows.map(({ id }) => String(id))));
    dropUnless(notes.workspaces, (id) => stored.get(Number(id)));
    dropUnless(notes.windows, (id) => windows.has(id));
    dropUnless(notes.sessions, (id) => stored.placeOf(id));
    const exists = (id: string) => !/^[$@%]/.test(id) || view.pane(id) || view.window(id) || view.session(id);
    for (const record of [state.hooks, state.environments, state.panes]) dropUnless(record, exists);
    for (const id of this.sizedFor.keys()) if (!view.window(id)) this.sizedFor.delete(id);
  }

  private holdDaemon(): void {
    if (!this.options.isOn('exit-empty')) this.releaseDaemon ??= this.services.lifecycle.hold();
    else {
      this.releaseDaemon?.();
      this.releaseDaemon = undefined;
    }
  }
}
