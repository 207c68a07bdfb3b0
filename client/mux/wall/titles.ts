// Draws each tile's title, and the wall's status line.
import type { Attention } from '../../../protocol/attention';
import { workspaceNamedIn } from '../../../protocol/names';
import { plural, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { isGone } from '../../core/attachment/attachment';
import { linkProblemOf } from '../../core/describe';
import { statusMessage, statusWord } from '../../core/describe-status';
import { distinguishingSocket } from '../../core/route/destination';
import type { Arrangement } from '../layout';
import {
  accent,
  alarmBar,
  attentionStyle,
  bad,
  caution,
  faint,
  focusBar,
  good,
  noticeBar,
  plain,
  type Style,
  statusStyle,
  strong,
  urgent,
} from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';

/** The least room that a title keeps for the session's name. */
const LABEL_MIN = 8;

/** With less room than this, a title leaves out the program and its title. */
const ABOUT_MIN = 4;

const NO_KEYS = 'no keys';

/** The cells of a title around its words, including a tile's number on the wall. */
const TITLE_MARGINS = 4;

const WALL_HINTS = [
  ['wall', 'full screen'],
  ['add-tile', 'add'],
  ['kill', 'dismiss'],
  ['detach', 'detach'],
  ['help', 'help'],
] as const;

function linkState({ host, ending, session }: Tile, now: number): [string, Style] {
  if (ending?.kept?.reason === 'lost') return ['lost', bad];
  if (ending) return [isGone(ending) && (session || ending.kept) ? 'ended' : 'failed', bad];
  if (host.question) return ['asking', caution];
  const problem = linkProblemOf(host.client.state, now);
  if (problem) return [problem.summary, caution];
  return session ? ['live', good] : ['connecting', caution];
}

/** The text of a notification, and the message of a report, are left out here, since they are shown in place of the program's title. */
function attentionWord({ kind, text }: Attention): string {
  const words = {
    bell: 'bell',
    notify: 'wants you',
    refused: 'keys refused',
    asking: 'asking',
    blocked: 'blocked',
    finished: stripControls(text.split(':')[0] ?? ''),
  };
  return `● ${words[kind]}`;
}

/** A split's titles omit the link's state, because its tiles share one link and a notice says when that is down. */
function statesOf({ onWall }: UiState, tile: Tile, now: number): [string, Style][] {
  const { attention } = tile;
  const status = tile.row?.status;
  // A status needs the room more than the word `live` does.
  const states = onWall ? [linkState(tile, now)].filter(([word]) => word !== 'live' || !status) : [];
  const wants = attention && attentionWord(attention);
  if (status && wants !== `● ${status.state}`) states.push([statusWord(status), statusStyle(status)]);
  if (attention && wants) states.push([wants, attentionStyle(attention)]);
  if (tile.synchronized && !onWall) states.push(['typing in all', bad]);
  if (tile.readOnly) states.push(['read-only', plain]);
  return states;
}

function lacksKeys({ session, ending, readOnly, agent, row }: Tile): boolean {
  return session !== undefined && !ending && !readOnly && !agent && !row?.attached?.signer;
}

/**
 * The wall adds a socket where it shows two daemons of one host. Unless a status needs the room, it also adds a workspace
 * that the name does not say.
 */
function labelOf({ tiles, onWall }: UiState, { host, label, name, place, row }: Tile): string {
  const destinations = tiles.map((tile) => tile.host.destination);
  const socket = distinguishingSocket(host.destination, destinations);
  const workspace =
    onWall && !row?.status && place && place.workspace.name !== workspaceNamedIn(name)
      ? ` in ${place.workspace.name}`
      : '';
  return `${label}${workspace}${socket ? ` (${socket})` : ''}`;
}

/** What a blocked program asks comes first, then a notification, any other status, and the program's title. */
function messageOf({ attention, row, screen }: Tile): string | undefined {
  const status = row?.status;
  if (attention?.kind === 'notify' && status?.state !== 'blocked') return attention.text;
  return (status && statusMessage(status)) || screen?.title;
}

export function titleOf(ui: UiState, tile: Tile, width: number, now: number): string {
  const states = statesOf(ui, tile, now);
  // The name matters more than this state, so a narrow title goes without it.
  const used = textWidth([labelOf(ui, tile), ...states.map(([word]) => word), NO_KEYS].join(', ')) + TITLE_MARGINS;
  if (lacksKeys(tile) && used <= width) states.push([NO_KEYS, faint]);
  const words = states.length > 0 ? ` ${states.map(([word]) => word).join(', ')} ` : '';
  const head = ui.onWall ? ` ${ui.tiles.indexOf(tile) + 1} ` : ' ';
  // The end of a label is the session's name, which is the part that tells tiles apart.
  const label = `${ellipsize(labelOf(ui, tile), Math.max(width - head.length - words.length - 1, LABEL_MIN), 'start')} `;
  const room = width - head.length - textWidth(label) - words.length;
  const title = messageOf(tile);
  const whole = stripControls([tile.program, title].filter(Boolean).join(': '));
  // Where both do not fit, a status message matters more than the program's name.
  const about = (tile.row?.status && title && textWidth(whole) > room - 2 ? stripControls(title) : whole).slice(
    0,
    width,
  );
  const middle = about && room > ABOUT_MIN ? `${ellipsize(about, room - 2)} ` : '';
  if (tile.synchronized && !ui.onWall)
    return (tile === ui.focused ? alarmBar : noticeBar)(head + label + pad(middle, room) + words);
  if (tile === ui.focused) return focusBar(head + label + pad(middle, room) + words);
  const coloured = states.map(([word, style]) => style(word)).join(', ');
  return `${accent(head)}${strong(label)}${faint(pad(middle, room, '─'))}${coloured && ` ${coloured}`}`;
}

export function wallStatusLine(ui: UiState, { page, pages, slots }: Arrangement): string {
  const elsewhere = (index: number) => !slots.some((slot) => slot.index === index);
  const waiting = ui.tiles.flatMap(({ attention }, index) => (attention && elsewhere(index) ? index + 1 : []));
  const blocked = ui.tiles.flatMap(({ row }, index) => (row?.status?.state === 'blocked' ? index + 1 : []));
  const hints = WALL_HINTS.flatMap(([action, does]) => {
    const key = ui.keymap.keyFor(action);
    return key ? `${key} ${does}` : [];
  });
  const parts = [
    accent(' mux wall'),
    plural(ui.tiles.length, 'tile'),
    pages > 1 && strong(`page ${page + 1}/${pages}`),
    blocked.length > 0 && urgent(`blocked in ${blocked.join(', ')}`),
    waiting.length > 0 && caution(`attention in ${waiting.join(', ')}`),
    faint(`${ui.keymap.prefixLabel} then: ${hints.join(', ')}`),
  ];
  return parts.filter(Boolean).join('  ');
}
