// Draws the picker: the query, the list, a preview of the selected session, and the keys.
import { hasCode, hasTrait } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { duration, plural, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { linkProblemOf } from '../describe';
import {
  accent,
  attentionStyle,
  bad,
  caution,
  faint,
  focusBar,
  focusMatch,
  good,
  match,
  plain,
  type Style,
  strong,
} from '../styles';
import type { Item, SessionItem } from './items';
import type { Source } from './sources';

/** The query and its rule above the list, and the keys at the foot. */
const FRAME_ROWS = 3;
/** With less room than this for a preview and its heading, there is none. */
const PREVIEW_MIN = 4;
const LIST_SHARE = 0.6;

const PROMPT = ' ❯ ';
const GAP = '  ';
const AGE_WIDTH = 4;

export interface PickerView {
  query: string;
  items: Item[];
  selected: number;
  /** The first item in sight. */
  top: number;
  /** Before any query, so that the columns stay put while it is typed. */
  sessions: SessionItem[];
  listRows: number;
  preview: string[];
  now: number;
}

/** How many rows the list and the preview get. `wanted` is for the list. */
export function shareRows({ rows }: Size, wanted: number): { listRows: number; previewRows: number } {
  const room = Math.max(rows - FRAME_ROWS, 1);
  const listRows = Math.min(wanted, Math.ceil(room * LIST_SHARE));
  return room - listRows < PREVIEW_MIN
    ? { listRows: room, previewRows: 0 }
    : { listRows, previewRows: room - listRows - 1 };
}

/** A run of text in one style. */
type Run = [text: string, style: Style];

/** Exactly `width` cells of a field, with its matched characters marked. `styleAt` styles the others. */
function field(
  text: string,
  width: number,
  matched: number[],
  styleAt: (index: number) => Style,
  cut: 'start' | 'end',
): Run[] {
  const shown = ellipsize(text, width, cut);
  let index = cut === 'start' ? text.length - shown.length : 0;
  const runs: Run[] = [];
  for (const character of shown) {
    const style = matched.includes(index) ? match : styleAt(index);
    const last = runs.at(-1);
    if (last?.[1] === style) last[0] += character;
    else runs.push([character, style]);
    index += character.length;
  }
  return [...runs, [pad('', width - textWidth(shown)) + GAP, plain]];
}

function statusOf({ attention, current, state, failed }: SessionItem): Run {
  if (attention) return [stripControls(attention.text), attentionStyle(attention)];
  if (current) return ['you are here', accent];
  return [state, failed ? bad : state === 'running' ? good : faint];
}

/** A split's row says how many other sessions it stands for. */
function labelOf({ label, beside }: SessionItem): string {
  return beside.length > 0 ? `${label} +${beside.length}` : label;
}

/** The label gets what it needs first. The folder and the status share what is left. */
function columnWidths(sessions: SessionItem[], cols: number) {
  const widest = (text: (item: SessionItem) => string) =>
    sessions.reduce((most, item) => Math.max(most, textWidth(text(item))), 0);
  const room = cols - PROMPT.length - 4 * GAP.length - AGE_WIDTH - 1;
  const label = Math.min(widest(labelOf), Math.max(Math.floor(room * 0.4), 16));
  const program = Math.min(
    widest((item) => item.program),
    Math.floor(room * 0.15),
  );
  const rest = Math.max(room - label - program, 0);
  const statusShare = Math.min(
    widest((item) => statusOf(item)[0]),
    Math.ceil(rest / 2),
  );
  const folder = Math.min(
    widest((item) => item.folder),
    rest - statusShare,
  );
  return { label, program, folder, status: rest - folder };
}

function sessionRuns(item: SessionItem, widths: ReturnType<typeof columnWidths>, now: number): Run[] {
  const { label, name, attention, ended, matched = {} } = item;
  const nameAt = label.length - name.length;
  const inLabel = [...(matched.label ?? []), ...(matched.name ?? []).map((index) => index + nameAt)];
  const isName = (index: number) => index >= nameAt && index < label.length;
  const [status, statusStyle] = statusOf(item);
  return [
    attention ? [' ● ', attentionStyle(attention)] : ['   ', plain],
    ...field(labelOf(item), widths.label, inLabel, (index) => (isName(index) && !ended ? strong : faint), 'start'),
    ...field(item.program, widths.program, matched.program ?? [], () => (ended ? faint : plain), 'end'),
    ...field(item.folder, widths.folder, matched.folder ?? [], () => faint, 'start'),
    ...field(status, widths.status, [], () => statusStyle, 'end'),
    [duration(now - (attention?.at ?? item.usedAt)).padStart(AGE_WIDTH), faint],
  ];
}

function problemOf({ host, failure }: Source, now: number): Run {
  if (host.question) return ['asks a question', caution];
  if (hasCode(failure, 'denied')) return ['needs a login', caution];
  if (!failure || host.client.state.kind === 'reconnecting') {
    return [`${linkProblemOf(host.client.state, now)?.summary ?? 'connecting'}…`, faint];
  }
  return [
    hasTrait(failure, 'routine') || hasCode(failure, 'closed') ? 'its link was lost' : stripControls(failure.summary),
    bad,
  ];
}

function otherRuns(item: Exclude<Item, SessionItem>, now: number): Run[] {
  if (item.kind === 'host') return [[`   ${item.source.label}${GAP}`, faint], problemOf(item.source, now)];
  return [
    [' + ', good],
    ['create ', plain],
    [item.name, strong],
    [` on ${item.hostLabel}`, plain],
  ];
}

function drawRow(runs: Run[], selected: boolean, cols: number): string {
  if (!selected) return runs.map(([text, style]) => style(text)).join('');
  const rest = pad('', cols - textWidth(runs.map(([text]) => text).join('')));
  const padded: Run[] = [...runs, [rest, plain]];
  return padded.map(([text, style]) => (style === match ? focusMatch : focusBar)(text)).join('');
}

/** A rule with a heading at its left, and a note at its right. */
function rule(cols: number, heading: Run[], note = ''): string {
  let room = cols - 2 - (note ? textWidth(note) + 3 : 0);
  const parts = heading.map(([text, style]) => {
    const shown = text && room > 4 ? ` ${ellipsize(text, room - 2)} ` : '';
    room -= textWidth(shown);
    return style(shown);
  });
  return faint('──') + parts.join('') + faint(pad('', room, '─') + (note && ` ${note} ─`));
}

function previewHeading(item: Item | undefined): Run[] {
  if (item?.kind !== 'session') return [];
  const { label, title, attention, beside } = item;
  return [
    [label, strong],
    [beside.length > 0 ? `split with ${beside.join(', ')}` : '', plain],
    attention ? [stripControls(attention.text), attentionStyle(attention)] : [title, faint],
  ];
}

function keysFor(item: Item | undefined): string {
  const forSession = item?.kind === 'session' && [
    ['Enter', item.ended ? 'restore' : 'go'],
    ...(item.ended ? [] : [['Ctrl-R', 'rename']]),
    ['Ctrl-X', item.ended ? 'forget' : 'kill'],
  ];
  const own = forSession || (item ? [['Enter', item.kind === 'create' ? 'create' : 'log in']] : []);
  return [...own, ['↑↓', 'move'], ['Esc', 'close']]
    .map(([key = '', does]) => ` ${accent(key)} ${faint(`${does}  `)}`)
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
    if (!item) return row === 0 ? faint('   nothing matches, and that is not a name for a new session') : '';
    return drawRow(
      item.kind === 'session' ? sessionRuns(item, widths, now) : otherRuns(item, now),
      top + row === selected,
      cols,
    );
  });
  const below = items.length - top - listRows;
  const lines = [
    accent(PROMPT) + (query || faint('type to filter, or a name for a new session')),
    rule(cols, [], matching === sessions.length ? total : `${matching} of ${total}`),
    ...list,
    rule(cols, previewHeading(items[selected]), below > 0 ? `${below} more ↓` : ''),
    ...view.preview,
  ].slice(0, rows);
  if (rows > FRAME_ROWS) lines[rows - 1] = keysFor(items[selected]);
  const cursor = { x: Math.min(PROMPT.length + textWidth(query), cols - 1), y: 0, visible: true, shape: 0 };
  return { lines, cursor };
}
