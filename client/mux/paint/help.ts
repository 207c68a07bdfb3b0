// The help panel: the chords, then the session, its host, its link, and who signs.
import { stripControls } from '../../../protocol/text';
import { controlLabel } from '../../../terminal/input/keys';
import { pad } from '../../../terminal/paint/line';
import { describeLink } from '../describe';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { accent, faint, focusBar } from './styles';

const CHORDS: [keys: string, meaning: string][] = [
  ['d', 'detach'],
  ['c', 'new session'],
  ['n p', 'next, previous'],
  ['1-9', 'pick a tile'],
  ['w', 'wall or full screen'],
  ['[', 'search and copy history'],
  ['a x', 'add, dismiss a tile'],
  ['arrows', 'move on the wall'],
  ['PgUp PgDn', 'turn the page'],
  ['A', 'offer or withdraw keys'],
  ['?', 'this help'],
];

const KEYS_WIDTH = 11;
const COLUMN_WIDTH = 38;

function signerOf({ latest, host, attachment }: Tile): string {
  const own = attachment?.agent ? 'this client offers its keys' : 'this client offers no keys';
  if (!latest || !host.live) return own;
  return latest.signer ? `${latest.signer.label} signs; ${own}` : `nobody signs; ${own}`;
}

function facts(tile: Tile): [string, string][] {
  const { client, label, live } = tile.host;
  const { daemon, transport = '', rttMs } = client;
  return [
    ['session', `${tile.name}${tile.readOnly ? ' (read-only)' : ''}`],
    ['host', daemon ? `${label} (muxd ${daemon.version})` : label],
    ['link', live ? describeLink(transport, rttMs) : 'down'],
    ['agent', signerOf(tile)],
  ];
}

export function helpLines({ prefix, size, focused }: UiState): string[] {
  const label = controlLabel(prefix);
  const entries = [...CHORDS, [label, `send ${label} itself`] as const].map(
    ([keys, meaning]) => accent(pad(keys, KEYS_WIDTH)) + pad(meaning, COLUMN_WIDTH - KEYS_WIDTH),
  );
  const height = Math.ceil(entries.length / Math.max(1, Math.floor(size.cols / COLUMN_WIDTH)));
  const chords = Array.from({ length: height }, (_, row) => entries.filter((_, at) => at % height === row).join(''));
  const known = (focused ? facts(focused) : []).map(
    ([name, text]) => faint(pad(name, KEYS_WIDTH)) + stripControls(text),
  );
  return [
    focusBar(pad(` mux: press ${label}, then a key below; any other key closes this`, size.cols)),
    ...[...chords, '', ...known].map((line) => ` ${line}`),
    faint('─'.repeat(size.cols)),
  ];
}
