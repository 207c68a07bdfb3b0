// What is written around tiles: a title above each, and the wall's status line.
import type { Attention } from '../../../protocol/attention';
import { plural, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { isGone } from '../../core/attachment';
import { distinguishingSocket } from '../../core/destination';
import { linkProblemOf } from '../describe';
import type { Arrangement } from '../layout';
import { accent, attentionStyle, bad, caution, faint, focusBar, good, plain, type Style, strong } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';

/** The least room that a title keeps for the session's name. */
const LABEL_MIN = 8;

/** With less room than this, it does not say what runs there. */
const ABOUT_MIN = 4;

const WALL_HINTS = [
  ['wall', 'full screen'],
  ['next', 'next'],
  ['add-tile', 'add'],
  ['dismiss-tile', 'dismiss'],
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

/** A notification's text goes where the program's title would. */
function attentionWord({ kind, text }: Attention): string {
  const words = { bell: 'bell', notify: 'wants you', refused: 'keys refused', finished: stripControls(text) };
  return `● ${words[kind]}`;
}

/** The tiles of a split share one link, and a notice says when that is down. */
function statesOf({ onWall }: UiState, tile: Tile, now: number): [string, Style][] {
  const states = onWall ? [linkState(tile, now)] : [];
  const { attention } = tile;
  if (attention) states.push([attentionWord(attention), attentionStyle(attention)]);
  if (tile.attachment?.agent && !tile.ending) states.push(['offering keys', accent]);
  if (tile.readOnly) states.push(['read-only', plain]);
  return states;
}

/** Where the wall shows two daemons of one host, their sockets tell them apart. */
function labelOf({ tiles }: UiState, { host, label }: Tile): string {
  const socket = distinguishingSocket(
    host.destination,
    tiles.map((tile) => tile.host.destination),
  );
  return socket ? `${label} (${socket})` : label;
}

export function titleOf(ui: UiState, tile: Tile, width: number, now: number): string {
  const states = statesOf(ui, tile, now);
  const words = states.length > 0 ? ` ${states.map(([word]) => word).join(', ')} ` : '';
  const head = ui.onWall ? ` ${ui.tiles.indexOf(tile) + 1} ` : ' ';
  // The end of a label is the session's name, which is the part that tells tiles apart.
  const label = `${ellipsize(labelOf(ui, tile), Math.max(width - head.length - words.length - 1, LABEL_MIN), 'start')} `;
  const room = width - head.length - textWidth(label) - words.length;
  const title = tile.attention?.kind === 'notify' ? tile.attention.text : tile.screen?.title;
  const about = stripControls([tile.program, title].filter(Boolean).join(': ')).slice(0, width);
  const middle = about && room > ABOUT_MIN ? `${ellipsize(about, room - 2)} ` : '';
  if (tile === ui.focused) return focusBar(head + label + pad(middle, room) + words);
  const coloured = states.map(([word, style]) => style(word)).join(', ');
  return `${accent(head)}${strong(label)}${faint(pad(middle, room, '─'))}${coloured && ` ${coloured}`}`;
}

export function statusLine(ui: UiState, { page, pages, slots }: Arrangement): string {
  const elsewhere = (index: number) => !slots.some((slot) => slot.index === index);
  const waiting = ui.tiles.flatMap(({ attention }, index) => (attention && elsewhere(index) ? index + 1 : []));
  const hints = WALL_HINTS.flatMap(([action, does]) => {
    const key = ui.keymap.keyFor(action);
    return key ? `${key} ${does}` : [];
  });
  const parts = [
    accent(' mux wall'),
    plural(ui.tiles.length, 'tile'),
    pages > 1 && strong(`page ${page + 1}/${pages}`),
    waiting.length > 0 && caution(`attention in ${waiting.join(', ')}`),
    faint(`${ui.keymap.prefixLabel} then: ${hints.join(', ')}`),
  ];
  return parts.filter(Boolean).join('  ');
}
