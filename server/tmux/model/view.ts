// The daemon's arrangement at one moment, in tmux's words: a workspace is a session, and a session is a pane.
// Popups are not panes. A view is made anew after each change, and nothing is kept in it.
import type { TmuxNotes } from '../../../machine/saved/workspaces';
import type { Rect } from '../../../protocol/fields';
import { layoutCells } from '../../../protocol/tmux/layout';
import { leavesOf } from '../../../protocol/workspace/split-tree';
import { currentWindow, type Window, type Workspace } from '../../../protocol/workspace/workspace';
import type { Session } from '../../session/session';

export type SessionNote = TmuxNotes['workspaces'][string];
export type WindowNote = TmuxNotes['windows'][string];
export type PaneNote = TmuxNotes['sessions'][string];

/** tmux's targets give `:` and `.` a meaning, so its names have neither. */
export const withoutSeparators = (name: string) => name.replace(/[:.]/g, '_');

export class Pane {
  readonly id: string;

  constructor(
    readonly window: TmuxWindow,
    readonly process: Session,
    readonly note: PaneNote,
  ) {
    this.id = `%${note.number}`;
  }

  get session(): TmuxSession {
    return this.window.session;
  }

  /** Its place in the window's layout, whether or not the window is zoomed. */
  get cell(): Rect {
    return this.window.cells.get(this.process.id) as Rect;
  }
}

export class TmuxWindow {
  readonly id: string;
  readonly index: number;
  readonly panes: Pane[];
  readonly active: Pane;
  private placed: Map<string, Rect> | undefined;

  constructor(
    readonly session: TmuxSession,
    readonly model: Window,
    readonly note: WindowNote,
    makePane: (window: TmuxWindow, id: string) => Pane,
  ) {
    this.id = `@${note.number}`;
    this.index = note.index;
    this.panes = leavesOf(model.tree).map((id) => makePane(this, id));
    this.active = this.panes.find(({ process }) => process.id === model.active) ?? (this.panes[0] as Pane);
  }

  get cells(): Map<string, Rect> {
    this.placed ??= layoutCells(this.model.tree, this.note.size);
    return this.placed;
  }

  get last(): Pane | undefined {
    return this.panes.find((pane) => pane !== this.active && pane.note.number === this.note.earlier[0]);
  }
}

export class TmuxSession {
  readonly id: string;
  readonly name: string;
  /** In the order of their indexes. */
  readonly windows: TmuxWindow[];
  readonly current: TmuxWindow;

  constructor(
    readonly model: Workspace,
    readonly note: SessionNote,
    makeWindow: (session: TmuxSession, window: Window) => TmuxWindow,
  ) {
    this.id = `$${note.number}`;
    this.name = note.name?.mux === model.name ? note.name.tmux : withoutSeparators(model.name);
    this.windows = model.windows.map((window) => makeWindow(this, window)).sort((a, b) => a.index - b.index);
    this.current = this.windows.find((window) => window.model === currentWindow(model)) as TmuxWindow;
  }

  get last(): TmuxWindow | undefined {
    return this.windows.find((window) => window !== this.current && window.note.number === this.note.earlier[0]);
  }

  get panes(): Pane[] {
    return this.windows.flatMap(({ panes }) => panes);
  }

  /** When it was created, or a person last used it, by the wall clock. */
  get usedAt(): number {
    const used = this.panes.map(({ process: { clients, facts } }) =>
      clients.usedAt > facts.createdAt ? clients.usedAt : 0,
    );
    return Math.max(this.note.createdAt, ...used);
  }

  windowAt(index: number): TmuxWindow | undefined {
    return this.windows.find((window) => window.index === index);
  }
}

export class View {
  /** In the order of their names. */
  readonly sessions: TmuxSession[];
  readonly windows: TmuxWindow[];
  readonly panes: Pane[];
  private readonly byId = new Map<string, Pane>();
  private readonly windowsById: Map<string, TmuxWindow>;
  private readonly sessionsById: Map<string, TmuxSession>;

  /** Every workspace, window and tile must have its note. */
  constructor(workspaces: Workspace[], notes: TmuxNotes, processOf: (id: string) => Session) {
    const makePane = (window: TmuxWindow, id: string) =>
      new Pane(window, processOf(id), notes.sessions[id] as PaneNote);
    const makeWindow = (session: TmuxSession, window: Window) =>
      new TmuxWindow(session, window, notes.windows[window.id] as WindowNote, makePane);
    this.sessions = workspaces
      .map((workspace) => new TmuxSession(workspace, notes.workspaces[workspace.id] as SessionNote, makeWindow))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    this.windows = this.sessions.flatMap(({ windows }) => windows);
    this.panes = this.windows.flatMap(({ panes }) => panes);
    this.sessionsById = new Map(this.sessions.map((session) => [session.id, session]));
    this.windowsById = new Map(this.windows.map((window) => [window.id, window]));
    for (const pane of this.panes) this.byId.set(pane.id, pane).set(pane.process.id, pane);
    for (const { model, active } of this.windows) for (const popup of model.popups) this.byId.set(popup, active);
  }

  /** By tmux's id, or by the id of a mux session. A popup stands for the active pane under it. */
  pane(id: string | undefined): Pane | undefined {
    return this.byId.get(id ?? '');
  }

  window(id: string | undefined): TmuxWindow | undefined {
    return this.windowsById.get(id ?? '');
  }

  session(id: string | undefined): TmuxSession | undefined {
    return this.sessionsById.get(id ?? '');
  }

  /** The session that tmux would assume. */
  get latest(): TmuxSession | undefined {
    const byUse = this.sessions.map((session) => ({ session, usedAt: session.usedAt }));
    return byUse.sort((a, b) => b.usedAt - a.usedAt || b.session.note.number - a.session.note.number)[0]?.session;
  }
}
