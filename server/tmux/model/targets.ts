// Finds what a target such as `api:2.1` names, by the rules and with the error texts of tmux 3.3. It has no I/O.
import type { Rect } from '../../../protocol/fields';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { matchesGlob } from '../../../protocol/tmux/patterns';
import type { Pane, TmuxSession, TmuxWindow, View } from './view';

/** An `index` is a place for a window, which may be empty. */
export type TargetKind = 'session' | 'window' | 'pane' | 'index';

export interface Surroundings {
  view: View;
  /** What a target that leaves parts out is relative to. */
  current: Pane;
  marked: Pane | undefined;
  nameOf(window: TmuxWindow): string;
  firstPaneIndex(window: TmuxWindow): number;
  sessionOfClient(name: string): TmuxSession | undefined;
}

/** A session stands for its current window, and a window for its active pane. */
export interface Found {
  pane: Pane;
  /** Set where the target names a window or an index. For an empty index, `pane` is the session's current one. */
  index?: number;
}

export const INDEX_MAX = 2 ** 31 - 1;

const SPELLINGS = new Map(
  Object.entries({ '{start}': '^', '{last}': '!', '{end}': '$', '{next}': '+', '{previous}': '-' }),
);
const SIDES = new Map(Object.entries({ '{up-of}': 'U', '{down-of}': 'D', '{left-of}': 'L', '{right-of}': 'R' }));

const toIndex = (text: string) => (/^\d+$/.test(text) && Number(text) <= INDEX_MAX ? Number(text) : undefined);

function offsetOf(text: string): number | undefined {
  const [, sign, digits] = /^([-+])(\d*)$/.exec(text) ?? [];
  return sign ? Number(sign + (digits || 1)) : undefined;
}

/** Wraps around at both ends. */
export function stepFrom<Item>(items: Item[], item: Item, by: number): Item {
  return items.at((items.indexOf(item) + by) % items.length) as Item;
}

/** By the whole name, then by its start, then as a pattern. Two matches of one kind are no match. */
function byName<Item>(items: Item[], nameOf: (item: Item) => string, wanted: string, exact: boolean) {
  const tests = [
    (name: string) => name === wanted,
    (name: string) => name.startsWith(wanted),
    (name: string) => matchesGlob(wanted, name),
  ];
  for (const test of exact ? tests.slice(0, 1) : tests) {
    const matches = items.filter((item) => test(nameOf(item)));
    if (matches.length > 0) return matches.length === 1 ? matches[0] : undefined;
  }
  return undefined;
}

/** The pane on one side (`U`, `D`, `L` or `R`), around the window's edge if need be. Of several, the last one active. */
export function neighbour(pane: Pane, side: string): Pane | undefined {
  const { panes, note, active } = pane.window;
  const [start, length, from, width] = 'UD'.includes(side)
    ? (['y', 'rows', 'x', 'cols'] as const)
    : (['x', 'cols', 'y', 'rows'] as const);
  const precedes = (a: Rect, b: Rect) => (a[start] + a[length] + 1) % (note.size[length] + 1) === b[start];
  const own = pane.cell;
  const touches = ({ cell }: Pane) =>
    ('UL'.includes(side) ? precedes(cell, own) : precedes(own, cell)) &&
    cell[from] <= own[from] + own[width] &&
    cell[from] + cell[width] > own[from];
  const recent = [active.note.number, ...note.earlier];
  const age = (each: Pane) => (recent.includes(each.note.number) ? recent.indexOf(each.note.number) : recent.length);
  return panes.filter((each) => each !== pane && touches(each)).sort((a, b) => age(a) - age(b))[0];
}

function paneAtEdge({ panes, note: { size } }: TmuxWindow, word: string): Pane | undefined {
  const edge = word.toLowerCase().replace(/^\{(.*)\}$/, '$1');
  if (!/^(top|bottom|left|right|(top|bottom)-(left|right))$/.test(edge)) return undefined;
  const x = edge.endsWith('left') ? 0 : edge.endsWith('right') ? size.cols - 1 : size.cols >> 1;
  const y = edge.startsWith('top') ? 0 : edge.startsWith('bottom') ? size.rows - 1 : size.rows >> 1;
  return panes.find(({ cell }) => x >= cell.x && x <= cell.x + cell.cols && y >= cell.y && y <= cell.y + cell.rows);
}

/** The parts that a target spells out. One that it leaves empty is undefined. */
export function partsOf(target: string, kind: TargetKind) {
  const [, session, window = '', pane] = /^(?:([^:]*):)?([^.]*)(?:\.(.*))?$/s.exec(target) ?? [];
  const isBare = session === undefined && pane === undefined;
  const role = { $: 'session', '@': 'window', '%': 'pane' }[target.charAt(0)] ?? (kind === 'index' ? 'window' : kind);
  const parts: Record<string, string | undefined> = isBare ? { [role]: target } : { session, window, pane };
  const spelled = (part: string | undefined) => SPELLINGS.get(part ?? '') ?? (part || undefined);
  return {
    session: parts.session?.replace(/^=/, '') || undefined,
    window: spelled(parts.window?.replace(/^=/, '')),
    pane: spelled(parts.pane),
    exactSession: !!parts.session?.startsWith('='),
    exactWindow: !!parts.window?.startsWith('='),
    /** The window may turn out to be a session's name, and the pane a window's. */
    looseWindow: session === undefined,
    loosePane: isBare,
  };
}

export function findTarget(around: Surroundings, target: string, kind: TargetKind): Found {
  const { view, current, marked } = around;
  if (target === '=' || target === '{mouse}') throw tmuxFailure('no mouse target');
  if (target === '~' || target === '{marked}') {
    if (!marked) throw tmuxFailure('no marked target');
    return { pane: marked, index: marked.window.index };
  }
  const parts = partsOf(target, kind);
  const whole = (window: TmuxWindow | undefined) => window && { pane: window.active, index: window.index };

  const findSession = (name: string) => {
    if (name.startsWith('$')) return view.session(name);
    const named = (exact: boolean) => byName(view.sessions, (session) => session.name, name, exact);
    return named(true) ?? around.sessionOfClient(name) ?? named(parts.exactSession);
  };
  const windowIn = (session: TmuxSession, name: string): Found | undefined => {
    const { windows } = session;
    if (name.startsWith('@')) return whole(windows.find(({ id }) => id === name));
    const offset = parts.exactWindow ? undefined : offsetOf(name);
    if (offset !== undefined && kind !== 'index') return whole(stepFrom(windows, session.current, offset));
    if (!parts.exactWindow && /^[!^$]$/.test(name))
      return whole(name === '!' ? session.last : windows.at(name === '^' ? 0 : -1));
    const index = toIndex(offset === undefined ? name : String(session.current.index + offset));
    const indexed = index === undefined ? undefined : whole(session.windowAt(index));
    if (indexed || (index !== undefined && kind === 'index')) return indexed ?? { pane: session.current.active, index };
    return whole(byName(windows, around.nameOf, name, parts.exactWindow));
  };
  const findWindow = (name: string, loose: boolean): Found | undefined => {
    if (name.startsWith('@')) return whole(view.window(name));
    const inSession = windowIn(current.session, name);
    const session = inSession || !loose ? undefined : findSession(name);
    return inSession ?? (session && { pane: session.current.active });
  };
  const paneIn = (window: TmuxWindow, name: string) => {
    const { panes } = window;
    if (name.startsWith('%')) return panes.find(({ id }) => id === name);
    if (name === '!') return window.last;
    const [from, side, offset] = [window === current.window ? current : window.active, SIDES.get(name), offsetOf(name)];
    if (side) return neighbour(from, side);
    if (offset !== undefined) return stepFrom(panes, from, offset);
    return panes[(toIndex(name) ?? -1) - around.firstPaneIndex(window)] ?? paneAtEdge(window, name);
  };

  if (parts.pane && kind === 'index') throw tmuxFailure("can't specify pane here");
  const session = parts.session === undefined ? undefined : findSession(parts.session);
  if (parts.session && !session) throw tmuxFailure(`can't find session: ${parts.session}`);
  let found: Found | undefined = { pane: session?.current.active ?? current };
  if (parts.window) found = session ? windowIn(session, parts.window) : findWindow(parts.window, parts.looseWindow);
  if (!found) throw tmuxFailure(`can't find window: ${parts.window}`);
  if (!parts.pane) return found;
  const anywhere = parts.pane.startsWith('%') && !parts.window ? view.pane(parts.pane) : undefined;
  const pane =
    (session && anywhere?.session !== session ? undefined : anywhere) ??
    paneIn(found.pane.window, parts.pane) ??
    (parts.loosePane ? findWindow(parts.pane, true)?.pane : undefined);
  if (!pane) throw tmuxFailure(`can't find pane: ${parts.pane}`);
  return { pane };
}
