// Draws the picker: the query, the list, a preview of the selected session, and the keys.
import { hasCode, hasTrait } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { duration, plural, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { describePorts, linkProblemOf } from '../../core/describe';
import { describeStatus, isBlocked } from '../../core/describe-status';
import { installCures } from '../install-prompt';
import * as styles from '../styles';
import type { Item, SessionItem, WorkspaceItem } from './items';
import type { Source } from './sources';

/** The rows around the list: the query and a line above it, and the key hints below. */
const FRAME_ROWS = 3;
/** The fewest rows for a preview and its heading. With fewer, no preview is shown. */
const PREVIEW_MIN = 4;
const LIST_SHARE = 0.6;

const PROMPT = ' ❯ ';
const GAP = '  ';
const AGE_WIDTH = 4;

/** The line at the left that holds a workspace's rows together. */
const GUTTER = { heading: ' ┌ ', middle: ' │ ', last: ' └ ', alone: '   ' };

export interface PickerView {
  query: string;
  items: Item[];
  selected: number;
  /** The first item in sight. */
  top: number;
  /** All sessions, unfiltered, so that column widths do not change while the query is typed. */
  sessions: SessionItem[];
  listRows: number;
  preview: string[];
  now: number;
}

/** Divides the rows between the list and the preview. `wanted` is the length of the list. */
export function shareRows({ rows }: Size, wanted: number): { listRows: number; previewRows: number } {
  const room = Math.max(rows - FRAME_ROWS, 1);
  const listRows = Math.min(wanted, Math.ceil(room * LIST_SHARE));
  return room - listRows < PREVIEW_MIN
    ? { listRows: room, previewRows: 0 }
    : { listRows, previewRows: room - listRows - 1 };
}

/** A run of text in one style. */
type Run = [text: string, style: styles.Style];

/** Exactly `width` cells of a field, with its matched characters marked. `styleAt` styles the others. */
function field(
  text: string,
  width: number,
  matched: number[],
  styleAt: (index: number) => styles.Style,
  cut: 'start' | 'end',
): Run[] {
  const shown = ellipsize(text, width, cut);
  let index = cut === 'start' ? text.length - shown.length : 0;
  const runs: Run[] = [];
  for (const character of shown) {
    const style = matched.includes(index) ? styles.match : styleAt(index);
    const last = runs.at(-1);
    if (last?.[1] === style) last[0] += character;
    else runs.push([character, style]);
    index += character.length;
  }
  return [...runs, [pad('', width - textWidth(shown)) + GAP, styles.plain]];
}

/** The ports come first, since a long text is cut at its end. */
function statusOf(item: SessionItem): Run {
  const [text, style] = stateOf(item);
  return [`${describePorts(item.ports, 2)} ${text}`.trimStart(), style];
}

function stateOf({ attention, current, state, failed, status, message }: SessionItem): Run {
  const withMessage = [state, message].filter(Boolean).join(': ');
  if (status && isBlocked(status)) return [describeStatus(status), styles.statusStyle(status)];
  if (attention) return [stripControls(attention.text), styles.attentionStyle(attention)];
  if (status && !failed) return [withMessage, styles.statusStyle(status)];
  if (current) return ['you are here', styles.accent];
  return [withMessage, failed ? styles.bad : state === 'running' ? styles.good : styles.faint];
}

/** A split's row says how many other sessions it stands for. */
function labelOf({ label, beside }: SessionItem): string {
  return beside.length > 0 ? `${label} +${beside.length}` : label;
}

/** The label gets what it needs first. The folder and the status share what is left. */
function columnWidths(sessions: SessionItem[], cols: number) {
  const fit = (most: number, text: (item: SessionItem) => string) =>
    Math.min(most, Math.max(0, ...sessions.map((item) => textWidth(text(item)))));
  const room = cols - PROMPT.length - 4 * GAP.length - AGE_WIDTH - 1;
  const label = fit(Math.max(Math.floor(room * 0.4), 16), labelOf);
  const program = fit(Math.floor(room * 0.15), (item) => item.program);
  const rest = Math.max(room - label - program, 0);
  const statusShare = fit(Math.ceil(rest / 2), (item) => statusOf(item)[0]);
  const folder = fit(rest - statusShare, (item) => item.folder);
  return { label, program, folder, status: rest - folder };
}

function sessionRuns(item: SessionItem, widths: ReturnType<typeof columnWidths>, now: number): Run[] {
  const { label, name, attention, ended, matched = {} } = item;
  const nameAt = label.length - name.length;
  const inLabel = [...(matched.label ?? []), ...(matched.name ?? []).map((index) => index + nameAt)];
  const isName = (index: number) => index >= nameAt && index < label.length;
  const [status, statusStyle] = statusOf(item);
  return [
    attention ? [' ● ', styles.attentionStyle(attention)] : [GUTTER[item.inGroup ?? 'alone'], styles.faint],
    ...field(
      labelOf(item),
      widths.label,
      inLabel,
      (index) => (isName(index) && !ended ? styles.strong : styles.faint),
      'start',
    ),
    ...field(item.program, widths.program, matched.program ?? [], () => (ended ? styles.faint : styles.plain), 'end'),
    ...field(item.folder, widths.folder, matched.folder ?? [], () => styles.faint, 'start'),
    ...field(status, widths.status, [], () => statusStyle, 'end'),
    [duration(now - (attention?.at ?? item.usedAt)).padStart(AGE_WIDTH), styles.faint],
  ];
}

function problemOf({ host, failure }: Source, now: number): Run {
  if (host.question) return ['asks a question', styles.caution];
  if (installCures(failure, host.resolved))
    return [hasCode(failure, 'no_muxd') ? 'has no muxd' : 'has an older mux', styles.caution];
  if (hasCode(failure, 'denied')) return ['needs a login', styles.caution];
  if (!failure || host.client.state.kind === 'reconnecting') {
    return [`${linkProblemOf(host.client.state, now)?.summary ?? 'connecting'}…`, styles.faint];
  }
  const lost = hasTrait(failure, 'routine') || hasCode(failure, 'closed');
  return [lost ? 'its link was lost' : stripControls(failure.summary), styles.bad];
}

function workspaceRuns({ label, sessions, isHeading }: WorkspaceItem): Run[] {
  const windows = new Set(sessions.flatMap(({ ended, window }) => (ended ? [] : window))).size;
  const ended = sessions.filter((session) => session.ended).length;
  const counts = [windows > 0 && plural(windows, 'window'), ended > 0 && `${ended} ended`].filter(Boolean);
  return [
    [isHeading ? GUTTER.heading : GUTTER.alone, styles.faint],
    [label, styles.accent],
    [`${GAP}workspace, ${counts.join(', ')}`, styles.faint],
  ];
}

function otherRuns(item: Exclude<Item, SessionItem>, now: number): Run[] {
  if (item.kind === 'workspace') return workspaceRuns(item);
  if (item.kind === 'host') return [[`   ${item.source.label}${GAP}`, styles.faint], problemOf(item.source, now)];
  return [
    [' + ', styles.good],
    ['create ', styles.plain],
    [item.name, styles.strong],
    [` on ${item.hostLabel}`, styles.plain],
  ];
}

function drawRow(runs: Run[], selected: boolean, cols: number): string {
  if (!selected) return runs.map(([text, style]) => style(text)).join('');
  const rest = pad('', cols - textWidth(runs.map(([text]) => text).join('')));
  const padded: Run[] = [...runs, [rest, styles.plain]];
  return padded.map(([text, style]) => (style === styles.match ? styles.focusMatch : styles.focusBar)(text)).join('');
}

/** A horizontal line with a heading at its left, and a note at its right. */
function rule(cols: number, heading: Run[], note = ''): string {
  let room = cols - 2 - (note ? textWidth(note) + 3 : 0);
  const parts = heading.map(([text, style]) => {
    const shown = text && room > 4 ? ` ${ellipsize(text, room - 2)} ` : '';
    room -= textWidth(shown);
    return style(shown);
  });
  return styles.faint('──') + parts.join('') + styles.faint(pad('', room, '─') + (note && ` ${note} ─`));
}

function previewHeading(item: Item | undefined): Run[] {
  if (item?.kind !== 'session') return [];
  const { label, title, attention, beside, status } = item;
  return [
    [label, styles.strong],
    [item.ports.length > 0 ? `listens on ${describePorts(item.ports, 6)}` : '', styles.plain],
    [beside.length > 0 ? `split with ${beside.join(', ')}` : '', styles.plain],
    attention || status ? stateOf(item) : [title, styles.faint],
  ];
}

function ownKeys(item: Item): string[][] {
  if (item.kind === 'create') return [['Enter', 'create']];
  if (item.kind === 'host')
    return [['Enter', installCures(item.source.failure, item.source.host.resolved) ? 'install' : 'log in']];
  const ended = item.kind === 'session' ? item.ended : item.sessions.every((session) => session.ended);
  const rename = ended && item.kind === 'session' ? [] : [['Ctrl-R', 'rename']];
  return [['Enter', ended ? 'restore' : 'go'], ...rename, ['Ctrl-X', ended ? 'forget' : 'kill']];
}

function keysFor(item: Item | undefined): string {
  return [...(item ? ownKeys(item) : []), ['↑↓', 'move'], ['Esc', 'close']]
    .map(([key = '', does]) => ` ${styles.accent(key)} ${styles.faint(`${does}  `)}`)
    .join('');
}

export function drawPicker(view: PickerView, { cols, rows }: Size): Pick<Screen, 'lines' | 'cursor'> {
  const { items, selected, top, sessions, listRows, now } = view;
  const query = ellipsize(view.query, cols - PROMPT.length - 1, 'start');
  const matching = items.reduce((count, item) => count + (item.kind === 'session' ? 1 + item.beside.length : 0), 0);
  const total = plural(sessions.length, 'session');
  const widths = columnWidths(sessions, cols);
  const list = Array.from({ length: listRows }, (_, row) => {
    const item = items[top + row];
    if (!item) return row === 0 ? styles.faint('   nothing matches, and that is not a name for a new session') : '';
    const runs = item.kind === 'session' ? sessionRuns(item, widths, now) : otherRuns(item, now);
    return drawRow(runs, top + row === selected, cols);
  });
  const below = items.length - top - listRows;
  const lines = [
    styles.accent(PROMPT) + (query || styles.faint('type to filter, or a name for a new session')),
    rule(cols, [], matching === sessions.length ? total : `${matching} of ${total}`),
    ...list,
    rule(cols, previewHeading(items[selected]), below > 0 ? `${below} more ↓` : ''),
    ...view.preview,
  ].slice(0, rows);
  if (rows > FRAME_ROWS) lines[rows - 1] = keysFor(items[selected]);
  const cursor = { x: Math.min(PROMPT.length + textWidth(query), cols - 1), y: 0, visible: true, shape: 0 };
  return { lines, cursor };
}
