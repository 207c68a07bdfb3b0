// All the workspaces of one daemon, and every change to them. It has no I/O. The daemon has the true set, and a client
// has a copy to which it applies its own operations early. See workspace.ts for the model.
import { type Operation, sessionsIn } from './operations';
import { fits, withBorderAt } from './split-geometry';
import { laidOut } from './split-layouts';
import { leaf, leavesOf, renamed, SPLIT_TILES_MAX, type SplitTree, sideBySide, withSplit } from './split-tree';
import { membersOf, type Place, sessionsOf, type Window, type Workspace, withOnly } from './workspace';

export interface NextIds {
  workspace: number;
  window: number;
}

/** The operations that keep a window's tiles, and change only where they are. */
function reshaped(tree: SplitTree, operation: Operation & { kind: 'moveBorder' | 'swap' | 'layout' }): SplitTree {
  const { session } = operation;
  if (operation.kind === 'layout') return laidOut(tree, operation.layout);
  if (operation.kind === 'moveBorder') {
    const { size, axis, position } = operation;
    return fits(tree, size) ? withBorderAt(tree, size, { axis, tile: session }, position) : tree;
  }
  const [order, { other }] = [leavesOf(tree), operation];
  const isDue = order.includes(other) && order.indexOf(other) < order.indexOf(session);
  return isDue ? renamed(tree, new Map([[session, other]]).set(other, session)) : tree;
}

export class WorkspaceSet {
  /** Called with the id of each workspace that has been added, changed or removed. */
  onChange: (id: number) => void = () => {};
  private byId = new Map<number, Workspace>();
  private places = new Map<string, Place>();

  constructor(readonly nextIds: NextIds = { workspace: 1, window: 1 }) {}

  copy(): WorkspaceSet {
    const copy = new WorkspaceSet({ ...this.nextIds });
    copy.byId = new Map(this.byId);
    copy.places = new Map(this.places);
    return copy;
  }

  /** The oldest comes first. */
  all(): Workspace[] {
    return [...this.byId.values()].sort((a, b) => a.id - b.id);
  }

  get(id: number): Workspace | undefined {
    return this.byId.get(id);
  }

  named(name: string): Workspace | undefined {
    for (const workspace of this.byId.values()) if (workspace.name === name) return workspace;
    return undefined;
  }

  placeOf(session: string): Place | undefined {
    return this.places.get(session);
  }

  /** Adds or replaces a workspace, and takes its sessions out of any other. */
  put(workspace: Workspace): void {
    this.replace(workspace.id, undefined);
    this.remove(sessionsOf(workspace));
    this.replace(workspace.id, workspace);
  }

  delete(id: number): void {
    this.replace(id, undefined);
  }

  /** A window or a workspace that this leaves empty goes too. */
  remove(sessions: string[]): void {
    const going = new Set(sessions);
    for (const workspace of new Set(sessions.flatMap((session) => this.placeOf(session)?.workspace ?? []))) {
      this.replace(
        workspace.id,
        withOnly(workspace, (session) => !going.has(session)),
      );
    }
  }

  /** Adds a window at the end of the named workspace, which is created if it is missing. */
  addWindow(name: string, { tree, popups = [], ...given }: Partial<Window> & { tree: SplitTree }): void {
    const { id = this.nextIds.window++, active = leavesOf(tree)[0] as string } = given;
    const window = { ...given, id, tree, active, popups };
    this.remove(membersOf(window));
    const workspace = this.named(name) ?? { id: this.nextIds.workspace++, name, windows: [], current: id };
    this.replace(workspace.id, { ...workspace, windows: [...workspace.windows, window] });
  }

  addPopup(popup: string, over: string): void {
    this.changeWindow(over, ({ popups }) => ({ popups: [...popups, popup] }));
  }

  /** Gives one session's place to another, which has none. */
  substitute(earlier: string, session: string): void {
    const swapped = (id: string) => (id === earlier ? session : id);
    this.changeWindow(earlier, ({ tree, active, popups }) => ({
      tree: renamed(tree, new Map([[earlier, session]])),
      active: swapped(active),
      popups: popups.map(swapped),
    }));
  }

  /** Makes the session its window's active tile, and unless `inWindowOnly`, makes that window the current one. */
  focus(session: string, { inWindowOnly = false } = {}): void {
    const { workspace, window } = this.placeOf(session) ?? {};
    if (!workspace || !window) return;
    if (!inWindowOnly && workspace.current !== window.id)
      this.replace(workspace.id, { ...workspace, current: window.id });
    if (window.active !== session && this.isTile(session)) this.changeWindow(session, () => ({ active: session }));
  }

  /** An operation that no longer applies, as after another client's change, does nothing. */
  apply(operation: Operation): void {
    const session = sessionsIn(operation)[0] as string;
    const { workspace, window } = this.placeOf(session) ?? {};
    if (!workspace || !window) return;
    switch (operation.kind) {
      case 'split':
        this.split(window, operation);
        break;
      case 'breakOut':
        if (membersOf(window).length > 1) this.addWindow(workspace.name, { tree: leaf(session) });
        break;
      case 'join':
        this.join(window, operation.other);
        break;
      case 'move':
        if (workspace.name === operation.workspace) break;
        this.addWindow(operation.workspace, operation.wholeWindow ? window : { tree: leaf(session) });
        break;
      case 'arrange':
        this.remove(leavesOf(operation.tree).slice(1));
        this.apply({ kind: 'breakOut', session });
        this.changeWindow(session, () => ({ tree: operation.tree }));
        break;
      default:
        this.changeWindow(session, ({ tree }) => ({ tree: reshaped(tree, operation) }));
    }
  }

  private split(window: Window, { session, axis, added }: Operation & { kind: 'split' }): void {
    const { tree } = window;
    if (!this.isTile(session) || membersOf(window).includes(added) || leavesOf(tree).length >= SPLIT_TILES_MAX) return;
    this.remove([added]);
    this.changeWindow(session, () => ({ tree: withSplit(tree, session, axis, added) }));
  }

  private isTile(session: string): boolean {
    return this.placeOf(session)?.window.popups.includes(session) === false;
  }

  private join(window: Window, other: string): void {
    const target = this.placeOf(other)?.window;
    if (!target || target === window) return;
    const tree = sideBySide(target.tree, window.tree);
    if (leavesOf(tree).length > SPLIT_TILES_MAX) return;
    this.remove(membersOf(window));
    this.changeWindow(other, ({ popups }) => ({ tree, popups: [...popups, ...window.popups] }));
  }

  changeWindow(session: string, change: (window: Window) => Partial<Window>): void {
    const { workspace, window } = this.placeOf(session) ?? {};
    if (!workspace || !window) return;
    const windows = workspace.windows.map((each) => (each === window ? { ...each, ...change(each) } : each));
    this.replace(workspace.id, { ...workspace, windows });
  }

  private replace(id: number, workspace: Workspace | undefined): void {
    const before = this.byId.get(id);
    if (before === workspace) return;
    for (const session of before ? sessionsOf(before) : []) this.places.delete(session);
    this.byId.delete(id);
    if (workspace) {
      this.byId.set(id, workspace);
      for (const window of workspace.windows) {
        for (const session of membersOf(window)) this.places.set(session, { workspace, window });
      }
    }
    this.onChange(id);
  }
}
