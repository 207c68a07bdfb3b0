// How a daemon's sessions are arranged.
//
//     workspace  api ─┬─ window 1 ─── api                   tmux calls these a session,
//                     └─ window 2 ─┬─ api/tests             a window,
//                                  ├─ api/2.2               and panes.
//                                  └─ popup: api/popup
//
// Every session is in exactly one window, either as a tile of its tree or as a popup over it. Every window is in exactly
// one workspace, and neither is ever empty. The daemon owns all of this, including each workspace's current window and
// each window's active tile. A client's own focus starts from those two, and the daemon updates them as the focus moves.
//
// These values are never changed in place. workspace-set.ts has the operations that replace them.
import * as v from 'valibot';
import { count, shortText } from '../fields';
import { lazyObject, lazySchema } from '../lazy-schema';
import { isNumbered, lastWordOf } from '../names';
import { AXES, keepOnly, leaf, leavesOf, SplitTree } from './split-tree';

/** Popups over one window. Each is opened from inside the one before. */
export const POPUPS_MAX = 8;

export const Window = lazyObject(() => ({
  id: count,
  tree: SplitTree,
  /** The tile that had the focus last. */
  active: shortText,
  /** The last one is on top. */
  popups: v.array(shortText),
  /** The name that a script has given it. */
  name: v.optional(shortText),
  /** A script has asked that what is typed in one tile goes to all. A client follows each change of this. */
  synchronized: v.optional(v.boolean()),
}));
export type Window = v.InferOutput<typeof Window>;

export const Workspace = lazyObject(() => ({
  id: count,
  name: shortText,
  windows: v.pipe(v.array(Window), v.minLength(1)),
  /** The id of the window that had the focus last. */
  current: count,
}));
export type Workspace = v.InferOutput<typeof Workspace>;

export interface Place {
  workspace: Workspace;
  window: Window;
}

/** Where a new session goes. Without a placement, it gets a new window in the workspace that its name says. */
export const Placement = lazySchema(() =>
  v.variant('kind', [
    v.object({ kind: v.literal('workspace'), name: shortText }),
    /** A new window in this session's workspace. */
    v.object({ kind: v.literal('window'), session: shortText }),
    v.object({ kind: v.literal('split'), session: shortText, axis: v.picklist(AXES) }),
    v.object({ kind: v.literal('popup'), session: shortText }),
    /** As `window`, for a command that a key runs. As with a popup, nothing is kept of it if it succeeds. */
    v.object({ kind: v.literal('job'), session: shortText }),
  ]),
);
export type Placement = v.InferOutput<typeof Placement>;

export function membersOf({ tree, popups }: Window): string[] {
  return [...leavesOf(tree), ...popups];
}

export function sessionsOf({ windows }: Workspace): string[] {
  return windows.flatMap(membersOf);
}

export function currentWindow({ windows, current }: Workspace): Window {
  return windows.find(({ id }) => id === current) ?? (windows[0] as Window);
}

/** A window's place in its workspace, from 1. */
export function numberOf({ workspace, window }: Place): number {
  return workspace.windows.indexOf(window) + 1;
}

/** A window without a name of its own goes by the first of its sessions that a person has named, if there is one. */
export function windowName({ workspace, window }: Place, nameOf: (session: string) => string): string | undefined {
  const names = leavesOf(window.tree).map(nameOf);
  const named = names.find((name) => name && name !== workspace.name && !isNumbered(name));
  return window.name ?? (named && lastWordOf(named));
}

/** The chosen item if it stays. Otherwise the nearest one before it that stays, or else the first one that does. */
function nearest<Item>(all: Item[], chosen: Item, staying: Item[]): Item {
  if (staying.includes(chosen)) return chosen;
  const earlier = all.slice(0, Math.max(all.indexOf(chosen), 0));
  return earlier.findLast((item) => staying.includes(item)) ?? (staying[0] as Item);
}

/** If no tile is left, the lowest popup becomes the window's tile, so that no session runs unseen. */
function windowWithOnly(window: Window, wanted: (session: string) => boolean): Window | undefined {
  if (membersOf(window).every(wanted)) return window;
  const popups = window.popups.filter(wanted);
  const tree = keepOnly(window.tree, wanted) ?? (popups.length > 0 ? leaf(popups.shift() as string) : undefined);
  return tree && { ...window, tree, popups, active: nearest(leavesOf(window.tree), window.active, leavesOf(tree)) };
}

/** The workspace without its other sessions, and without the windows that this leaves empty. */
export function withOnly(workspace: Workspace, wanted: (session: string) => boolean): Workspace | undefined {
  const windows = workspace.windows.flatMap((window) => windowWithOnly(window, wanted) ?? []);
  const ids = (each: Window[]) => each.map(({ id }) => id);
  if (windows.length === 0) return undefined;
  return { ...workspace, windows, current: nearest(ids(workspace.windows), workspace.current, ids(windows)) };
}
