// The one owner of the daemon's workspaces; see protocol/workspace/workspace.ts for the model.
//
// A session that has ended keeps its place for as long as it can be restored. Clients and listings are shown only the
// sessions that run, so there are two sets: `stored` has every session, and `running` follows it.
import { EventEmitter } from 'node:events';
import type { StoredWorkspaces, TmuxNotes } from '../../machine/saved/workspaces';
import { Failure } from '../../protocol/failure';
import { workspaceNamedIn } from '../../protocol/names';
import type { SessionPlace } from '../../protocol/session';
import { type Operation, sessionsIn } from '../../protocol/workspace/operations';
import { keepOnly, leaf, leavesOf, SPLIT_TILES_MAX } from '../../protocol/workspace/split-tree';
import { membersOf, type Placement, POPUPS_MAX, type Workspace, withOnly } from '../../protocol/workspace/workspace';
import { WorkspaceSet } from '../../protocol/workspace/workspace-set';

export interface WorkspaceMember {
  setPlace(place: SessionPlace): void;
}

/** To read a set, without the means to change it. */
type Readable = Pick<WorkspaceSet, 'all' | 'get' | 'named' | 'placeOf'>;

interface WorkspacesEvents {
  /** `deliberate`: a person or a script has arranged this, so a new daemon could not work it out again. */
  change: [ids: number[], deliberate: boolean];
}

function fullSplit(): Failure {
  return new Failure('busy', `a window holds at most ${SPLIT_TILES_MAX} tiles`, 'use another window');
}

export class Workspaces {
  readonly events = new EventEmitter<WorkspacesEvents>().setMaxListeners(0);
  /** server/tmux/ keeps these, and calls `notesChanged`. Undefined until a tmux command has run. */
  tmux: TmuxNotes | undefined;
  private readonly storedSet: WorkspaceSet;
  private readonly runningSet = new WorkspaceSet();
  private readonly changed = new Set<number>();

  constructor(
    private readonly members: { get(id: string): WorkspaceMember | undefined },
    saved?: StoredWorkspaces,
  ) {
    this.tmux = saved?.tmux;
    this.storedSet = new WorkspaceSet(saved && { ...saved.nextIds });
    for (const workspace of saved?.workspaces ?? []) this.storedSet.put(workspace);
    this.storedSet.onChange = (id) => this.changed.add(id);
  }

  get stored(): Readable {
    return this.storedSet;
  }

  get running(): Readable {
    return this.runningSet;
  }

  save(): StoredWorkspaces {
    return { workspaces: this.stored.all(), nextIds: { ...this.storedSet.nextIds }, tmux: this.tmux };
  }

  find(name: string): Workspace {
    const workspace = this.stored.named(name.normalize('NFC'));
    if (workspace) return workspace;
    throw new Failure('no_such_session', `there is no workspace ${name}`, [['mux', 'ls'], ' lists them']);
  }

  /** Throws where there is no room for a new session at this placement. */
  checkRoom(placement: Placement | undefined): void {
    const window = placement && 'session' in placement && this.running.placeOf(placement.session)?.window;
    if (!window) return;
    if (placement.kind === 'split' && leavesOf(window.tree).length >= SPLIT_TILES_MAX) throw fullSplit();
    if (placement.kind === 'popup' && window.popups.length >= POPUPS_MAX) {
      throw new Failure('busy', `this window has ${POPUPS_MAX} popups`, 'end one');
    }
  }

  /**
   * Gives a session a place, unless it has one. That is the place of the session that it was restored from, or else its
   * placement, or else a new window in the workspace that its name says.
   */
  add(
    { id, name, restoredFrom = id }: { id: string; name: string; restoredFrom?: string },
    placement?: Placement,
  ): void {
    this.changing([id], placement !== undefined, (set) => {
      if (set.placeOf(id)) return;
      const note = this.tmux?.sessions[restoredFrom];
      if (this.tmux && note) this.tmux.sessions[id] = note;
      if (set.placeOf(restoredFrom)) return set.substitute(restoredFrom, id);
      const beside = placement && 'session' in placement ? set.placeOf(placement.session) : undefined;
      if (beside && placement?.kind === 'popup') return set.addPopup(id, placement.session);
      const wanted = placement?.kind === 'workspace' ? placement.name : beside?.workspace.name;
      set.addWindow(wanted ?? workspaceNamedIn(name), { tree: leaf(id) });
      if (placement?.kind === 'split') this.applyToRunning({ ...placement, added: id });
    });
  }

  /** Adds the workspaces of the file. A session that has a place already stays there. */
  addStored({ workspaces, nextIds, tmux }: StoredWorkspaces): void {
    const isFirst = this.stored.all().length === 0;
    if (isFirst) this.tmux ??= tmux;
    this.changing([], false, (set) => {
      set.nextIds.workspace = Math.max(set.nextIds.workspace, nextIds.workspace);
      set.nextIds.window = Math.max(set.nextIds.window, nextIds.window);
      for (const workspace of workspaces) {
        const unplaced = withOnly(workspace, (session) => !set.placeOf(session));
        if (unplaced && isFirst) set.put(unplaced);
        else for (const window of unplaced?.windows ?? []) set.addWindow(workspace.name, { ...window, id: undefined });
      }
    });
  }

  /** A session that has ended since the client sent the operation is left out of it. */
  apply(operation: Operation): void {
    const sessions = sessionsIn(operation);
    const windows = new Set(sessions.flatMap((session) => this.running.placeOf(session)?.window ?? []));
    const tiles = Array.from(windows, ({ tree }) => leavesOf(tree).length);
    const [first = 0, second] = tiles;
    const joined = operation.kind === 'split' ? first + 1 : operation.kind === 'join' ? first + (second ?? 0) : 0;
    if (second !== undefined && joined > SPLIT_TILES_MAX) throw fullSplit();
    this.changing(sessions, true, () => this.applyToRunning(operation));
  }

  /** For a change that no operation describes. Ended sessions in the windows of `reshaped` first get windows of their own. */
  edit(reshaped: string[], change: (set: WorkspaceSet) => void): void {
    this.changing(reshaped, true, (set) => {
      this.separateEnded(reshaped);
      change(set);
    });
  }

  notesChanged(): void {
    this.events.emit('change', [], true);
  }

  /** Makes one window of sessions that may have ended, for a split that format 1 stored. */
  arrangeStored(operation: Operation & { kind: 'arrange' }): void {
    const tree = keepOnly(operation.tree, (session) => this.stored.placeOf(session) !== undefined);
    if (tree) this.changing([], false, (set) => set.apply({ kind: 'arrange', tree }));
  }

  rename({ id }: Workspace, name: string): void {
    const workspace = this.stored.get(id);
    if (workspace) this.changing([], true, (set) => set.put({ ...workspace, name }));
  }

  focus(session: string, how?: { inWindowOnly: boolean }): void {
    this.changing([], false, (set) => set.focus(session, how));
  }

  /** The session has a new name, or has ended and can still be restored. A popup then gets a window of its own. */
  refresh(session: string): void {
    this.changing([session], false, (set) => {
      const isPopup = set.placeOf(session)?.window.popups.includes(session);
      if (isPopup && !this.isRunning(session)) set.apply({ kind: 'breakOut', session });
    });
  }

  /** These sessions are gone for good. */
  remove(sessions: string[]): void {
    this.changing([], false, (set) => set.remove(sessions));
  }

  private readonly isRunning = (session: string): boolean => this.members.get(session) !== undefined;

  /** A client has worked out the operation from the tiles that it sees, so ended ones first get windows of their own. */
  private applyToRunning(operation: Operation): void {
    const set = this.storedSet;
    const sessions = sessionsIn(operation);
    this.separateEnded(sessions);
    const tree = operation.kind === 'arrange' && keepOnly(operation.tree, this.isRunning);
    if (tree) set.apply({ kind: 'arrange', tree });
    else if (sessions.every(this.isRunning)) set.apply(operation);
  }

  private separateEnded(sessions: string[]): void {
    const set = this.storedSet;
    for (const window of new Set(sessions.filter(this.isRunning).flatMap((id) => set.placeOf(id)?.window ?? []))) {
      for (const session of membersOf(window)) if (!this.isRunning(session)) set.apply({ kind: 'breakOut', session });
    }
  }

  /** Makes a change, and announces each workspace that it has touched or that has one of these sessions. */
  private changing(sessions: string[], deliberate: boolean, change: (set: WorkspaceSet) => void): void {
    const { changed, stored, runningSet } = this;
    change(this.storedSet);
    for (const place of sessions.flatMap((session) => stored.placeOf(session) ?? [])) changed.add(place.workspace.id);
    // Each keystroke reports its session's focus, which seldom changes anything.
    if (changed.size === 0) return;
    const ids = [...changed];
    changed.clear();
    for (const id of ids) runningSet.delete(id);
    const shown = ids.flatMap((id) => stored.get(id) ?? []).flatMap((each) => withOnly(each, this.isRunning) ?? []);
    for (const workspace of shown) runningSet.put(workspace);
    for (const workspace of shown) this.tellMembers(workspace);
    this.events.emit('change', ids, deliberate);
  }

  private tellMembers({ name, windows }: Workspace): void {
    for (const [index, window] of windows.entries()) {
      for (const session of membersOf(window)) {
        const split = 'axis' in window.tree && !window.popups.includes(session) ? String(window.id) : null;
        this.members.get(session)?.setPlace({ workspace: name, window: index + 1, split });
      }
    }
  }
}
