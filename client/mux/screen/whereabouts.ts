// Tells the user where they are: in the terminal's title, in the status line, and in the divider of the scrollback.
import type { DirectoryRow } from '../../../protocol/directory';
import { stripControls } from '../../../protocol/text';
import { membersOf, numberOf, type Place, windowName } from '../../../protocol/workspace/workspace';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { describeStatus, isBlocked } from '../../core/describe-status';
import type { TileHost } from '../host';
import { accent, bad, caution, faint, focusBar, good, plain, type Style, statusStyle } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';

/** The most cells of one window's name in the status line. */
const WINDOW_NAME_MAX = 20;

/** A program's status is left out of the status line with less than the `least` room, and can claim the `reserved`. */
const STATUS_CELLS = { least: 10, reserved: 40 };

export interface Surroundings {
  readonly ui: UiState;
  readonly hosts: { all: TileHost[] };
  readonly place: { inside: string[] } | undefined;
}

/** The other sessions that want attention, on any linked host. The one that has waited longest comes first. */
export function waitingSessions({ ui, hosts, place }: Surroundings): { host: TileHost; row: DirectoryRow }[] {
  const isOther = (id: string) => id !== ui.focused?.session?.id && !place?.inside.includes(id);
  return hosts.all
    .flatMap((host) => Array.from(host.directory.rows.values(), (row) => ({ host, row })))
    .filter(({ row }) => row.attention.length > 0 && isOther(row.id))
    .sort((a, b) => (a.row.attention[0]?.at ?? 0) - (b.row.attention[0]?.at ?? 0));
}

/** Such as `2:tests`. A window without a name goes by its number, and by its program if this client knows that. */
function windowLabel(host: TileHost, place: Place, { withProgram = false } = {}): string {
  const program = withProgram && host.directory.rows.get(place.window.active)?.attached?.foreground;
  const name = windowName(place, host.workspaces.nameOf) ?? program;
  return name ? `${numberOf(place)}:${ellipsize(stripControls(name), WINDOW_NAME_MAX)}` : String(numberOf(place));
}

/** Such as `box#api 2:tests`. The only window of a workspace is left out, unless it has a name. */
function whereIs({ host, place, label }: Tile): string {
  if (!place) return label;
  const window = windowLabel(host, place);
  const saysNothing = window === '1' && place.workspace.windows.length === 1;
  return `${host.label}#${place.workspace.name}${saysNothing ? '' : ` ${window}`}`;
}

/** What goes before the program's own title. */
export function titleStart(surroundings: Surroundings): string {
  const { onWall, focused } = surroundings.ui;
  const waiting = waitingSessions(surroundings).length;
  const where = onWall || !focused ? 'mux wall' : whereIs(focused);
  return stripControls(waiting > 0 ? `${where} [${waiting} waiting]` : where);
}

/** The row above a session's lines, where they follow another session's in the terminal's scrollback. */
export function divider({ label }: Tile, cols: number): string {
  return accent(pad(`── ${ellipsize(label, Math.max(cols - 6, 1), 'start')} `, Math.max(cols - 1, 1), '─'));
}

type Part = [text: string, style: Style];

const widthOf = (parts: Part[]) => parts.reduce((total, [text]) => total + textWidth(text), 0);

function windowParts({ host, place, zoomed }: Tile): { parts: Part[]; current: number } {
  const workspace = host.workspaces.all().find(({ id }) => id === place?.workspace.id);
  const parts = (workspace?.windows ?? []).map((window): Part => {
    const isCurrent = window.id === place?.window.id;
    const rows = membersOf(window).flatMap((id) => host.directory.rows.get(id) ?? []);
    const waits = rows.some(({ attention, status }) => attention.length > 0 || isBlocked(status));
    const marks = `${isCurrent ? '*' : ''}${isCurrent && zoomed ? 'Z' : ''}${waits ? '●' : ''}`;
    const label = workspace && windowLabel(host, { workspace, window }, { withProgram: true });
    return [` ${label}${marks} `, isCurrent ? focusBar : waits ? caution : plain];
  });
  return { parts, current: workspace?.windows.findIndex(({ id }) => id === place?.window.id) ?? 0 };
}

/** As many windows around the current one as fit. An arrow stands for those that do not. */
function fitWindows({ parts, current }: ReturnType<typeof windowParts>, room: number): Part[] {
  let [from, to] = [Math.max(current, 0), Math.max(current, 0) + 1];
  const shown = (start: number, end: number): Part[] => [
    [start > 0 ? '‹' : '', faint],
    ...parts.slice(start, end),
    [end < parts.length ? '›' : '', faint],
  ];
  for (let grew = true; grew; ) {
    const before = to - from;
    if (from > 0 && widthOf(shown(from - 1, to)) <= room) from--;
    if (to < parts.length && widthOf(shown(from, to + 1)) <= room) to++;
    grew = to - from > before;
  }
  return shown(from, to);
}

/** What the programs say: first a blocked one, which is the focused one if that is blocked, and then the focused one. */
function statusParts({ hosts, place }: Surroundings, tile: Tile): Part[] {
  const own = tile.row?.status;
  const ownPart: Part = own
    ? [describeStatus(own), statusStyle(own)]
    : [stripControls(tile.screen?.title ?? ''), faint];
  const others = hosts.all.flatMap((host) =>
    [...host.directory.rows.values()].flatMap(({ id, name, status }): Part[] => {
      if (!status || !isBlocked(status) || id === tile.id || place?.inside.includes(id)) return [];
      const label = stripControls(host === tile.host ? name : `${host.label}#${name}`);
      return [[`${label} ${describeStatus(status)}`, statusStyle(status)]];
    }),
  );
  const [first] = others;
  if (first && others.length > 1) first[0] = `${others.length} blocked; ${first[0]}`;
  const parts = !first ? [ownPart] : isBlocked(own) ? [ownPart, first] : [first, ownPart];
  return parts.filter(([text]) => text).map(([text, style]) => [` ${text} `, style]);
}

/** Each part takes what it needs of the room that those before it have left. */
function fitParts(parts: Part[], room: number): Part[] {
  let left = room;
  return parts.flatMap(([text, style]): Part[] => {
    const shown = textWidth(text) <= left ? text : left >= STATUS_CELLS.least ? `${ellipsize(text, left - 1)} ` : '';
    left -= textWidth(shown);
    return shown ? [[shown, style]] : [];
  });
}

/** The line of `status: true`. */
export function statusLine(surroundings: Surroundings, tile: Tile, cols: number): string {
  const waiting = waitingSessions(surroundings).length;
  const workspace = tile.place ? `${tile.host.label}#${tile.place.workspace.name}` : tile.label;
  const left: Part = [` ${ellipsize(workspace, Math.floor(cols / 3), 'start')} `, accent];
  const right: Part[] = [
    [tile.synchronized ? ' typing in all ' : '', bad],
    [waiting > 0 ? ` ${waiting} waiting ` : '', caution],
    tile.readOnly ? [' read-only ', plain] : tile.agent ? [' keys ', good] : [' no keys ', faint],
  ];
  const room = cols - widthOf([left, ...right]);
  const said = statusParts(surroundings, tile);
  // The other windows make way for a status, but not for a mere title.
  const wanted = Math.min(widthOf(said.filter(([, style]) => style !== faint)), STATUS_CELLS.reserved);
  const windows = fitWindows(windowParts(tile), room - wanted);
  const statuses = fitParts(said, room - widthOf(windows));
  const gap: Part = [pad('', Math.max(room - widthOf([...windows, ...statuses]), 0)), plain];
  const parts = [left, ...windows, gap, ...statuses, ...right];
  return parts.map(([text, style]) => text && style(text)).join('');
}
