// The steps that several commands take to rearrange windows and panes.
import type { Size } from '../../../protocol/fields';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { leavesOf, SPLIT_TILES_MAX } from '../../../protocol/workspace/split-tree';
import { membersOf, type Window } from '../../../protocol/workspace/workspace';
import type { WorkspaceSet } from '../../../protocol/workspace/workspace-set';
import type { Call } from '../call';
import { type Layout, LENGTH, type Split, withoutPane, withPane } from '../model/cells';
import type { TmuxServer } from '../model/server';
import type { Found } from '../model/targets';
import type { Pane, TmuxSession, TmuxWindow } from '../model/view';
import { hangUp, lengthIn, wholeNumber } from './launch';

/** Characters in the name of a session or a window. */
export const NAME_MAX = 1024;

export function checkName(name: string): string {
  if (name.length > NAME_MAX) throw tmuxFailure(`a name has at most ${NAME_MAX} characters`);
  return name;
}

export const layoutIn = ({ model, note }: TmuxWindow): Layout => ({ tree: model.tree, size: note.size });

export function setLayout(set: WorkspaceSet, { note, active }: TmuxWindow, { tree, size }: Layout): void {
  Object.assign(note, { size, sized: true, zoomed: undefined });
  set.changeWindow(active.process.id, () => ({ tree }));
}

/** Takes a pane out of its window. Its room goes where it would in tmux. */
export function takeOut(set: WorkspaceSet, { window, process }: Pane): void {
  const rest = window.panes.length > 1 ? withoutPane(layoutIn(window), process.id) : undefined;
  set.remove([process.id]);
  if (!rest) return;
  Object.assign(window.note, { sized: true, zoomed: undefined });
  set.changeWindow(leavesOf(rest.tree)[0] as string, () => ({ tree: rest.tree }));
}

/** How the flags of `split-window` or `join-pane` divide a pane. */
export function splitAskedFor({ flags }: Call, { cell, window }: Pane): Split {
  const [axis, full] = [flags.has('h') ? 'columns' : 'rows', flags.has('f')] as const;
  const whole = (full ? window.note.size : cell)[LENGTH[axis]];
  const [size, percent] = [flags.get('l'), flags.get('p')];
  const share =
    percent === undefined ? undefined : Math.floor((whole * wholeNumber(percent, 'percentage', 0, 100)) / 100);
  return {
    axis,
    full,
    before: flags.has('b'),
    length: size === undefined ? share : lengthIn(size, size.endsWith('%') ? 'percentage' : 'lines', whole),
  };
}

export function splitLayout(layout: Layout, at: Pane, added: string, split: Split): Layout | undefined {
  return leavesOf(layout.tree).length < SPLIT_TILES_MAX ? withPane(layout, at.process.id, added, split) : undefined;
}

/** Puts a workspace's windows in the order of their indexes, so that mux shows them in that order too. */
export function sortWindows(set: WorkspaceSet, { notes }: TmuxServer, workspaceId: number): void {
  const workspace = set.get(workspaceId);
  const indexOf = ({ id }: Window) => notes.windows[id]?.index ?? Number.MAX_SAFE_INTEGER;
  if (workspace) set.put({ ...workspace, windows: workspace.windows.toSorted((a, b) => indexOf(a) - indexOf(b)) });
}

export interface Slot {
  index: number;
  size: Size;
  /** For a window that is new. */
  number?: number;
  name?: string;
}

/** Adds a window of one session to the named workspace. */
export function addWindow(
  set: WorkspaceSet,
  server: TmuxServer,
  workspaceName: string,
  id: string,
  { index, size, number, name }: Slot,
): void {
  set.addWindow(workspaceName, { tree: { id, weight: 1 }, name });
  const { workspace, window } = set.placeOf(id) as NonNullable<ReturnType<WorkspaceSet['placeOf']>>;
  const options: Record<string, string> = name === undefined ? {} : { 'automatic-rename': 'off' };
  server.notes.windows[window.id] = {
    number: number ?? server.takeNumber('window'),
    options,
    earlier: [],
    workspace: workspace.id,
    index,
    size,
    sized: true,
  };
  sortWindows(set, server, workspace.id);
}

/**
 * The index that a target and the flags `-a` and `-b` ask for. `makeRoom` moves later windows up for those flags.
 * `occupant` is the window that has the index and stays there.
 */
export function indexAskedFor({ command, flags, server }: Call, { pane, index: named }: Found) {
  const { session } = pane;
  // For `-a` and `-b`, only `new-window` takes an empty index as it is.
  const fallback = named === undefined || command.name !== 'new-window' ? session.current : undefined;
  const beside = (named === undefined ? undefined : session.windowAt(named)) ?? fallback;
  if (!beside || !(flags.has('a') || flags.has('b'))) {
    const index = named ?? server.freeIndex(session);
    return { index, occupant: session.windowAt(index), makeRoom: () => {} };
  }
  const index = beside.index + Number(!flags.has('b'));
  const makeRoom = () => {
    for (let at = index, window = session.windowAt(at); window; window = session.windowAt(at)) window.note.index = ++at;
  };
  return { index, occupant: undefined, makeRoom };
}

/** Moves a window, with its popups, to an index of a session. */
export function moveWindow(
  set: WorkspaceSet,
  server: TmuxServer,
  window: TmuxWindow,
  to: TmuxSession,
  index: number,
): void {
  const stored = set.placeOf(window.active.process.id)?.window;
  if (stored && window.session !== to) set.addWindow(to.model.name, stored);
  const workspace = set.placeOf(window.active.process.id)?.workspace.id ?? to.model.id;
  Object.assign(window.note, { index, workspace });
  sortWindows(set, server, workspace);
}

/**
 * Call it after `-d` has moved a window within its session, with the window as it was before. In tmux it is an index
 * that is current or last, so the window stops being either.
 */
export async function leaveOldIndex(call: Call, moved: TmuxWindow): Promise<void> {
  const session = call.server.view.session(moved.session.id);
  if (!session) return;
  if (moved === moved.session.current) {
    const previous = session.windows.findLast(({ index }) => index < moved.index) ?? session.windows.at(-1);
    await call.select((session.last ?? previous ?? moved).active.id);
  }
  session.note.earlier = session.note.earlier.filter((number) => number !== moved.note.number);
}

/** Kills windows with their popups. They go first, so that no client turns to a pane that is about to end. */
export async function killWindows(call: Call, windows: TmuxWindow[]): Promise<void> {
  const { sessions } = call.server.services;
  const members = windows.flatMap(({ model }) => membersOf(model));
  call.edit([], (set) => set.remove(members));
  await hangUp(
    call,
    members.flatMap((id) => sessions.get(id) ?? []),
  );
}
