// The help overlay: the chords, then the focused session, its host, its link, who signs, and its ports.

import { ignoringErrors } from '../../../protocol/failure';
import { duration, stripControls } from '../../../protocol/text';
import { ellipsize, pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import { describeEntry } from '../../core/agent/entry';
import { readEntries } from '../../core/agent/log';
import { describeForward, describeLink } from '../../core/describe';
import { accent, faint, focusBar } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import type { Overlay, Panel } from './overlay';

const KEYS_WIDTH = 12;
const COLUMN_WIDTH = 38;

export class HelpOverlay implements Overlay {
  readonly transient = true;

  private readonly lastSignature = ignoringErrors(() => readEntries(1)[0]);

  /** The first line in sight, and how many more lines there are below the last. */
  private top = 0;
  private below = 0;

  constructor(private readonly ui: UiState) {}

  press(key: string): void {
    if (key === ' ' && this.below > 0) this.top += Math.min(this.below, this.room);
    else this.ui.close((overlay) => overlay === this);
  }

  panel(width: number): Panel {
    const { keymap, focused } = this.ui;
    const entries = keymap.helpRows().map(([keys, help]) => {
      const keysWidth = Math.max(KEYS_WIDTH, textWidth(keys) + 1);
      return (
        accent(pad(keys, keysWidth)) +
        pad(ellipsize(help, Math.max(COLUMN_WIDTH - keysWidth - 1, 1)), COLUMN_WIDTH - keysWidth)
      );
    });
    const height = Math.ceil(entries.length / Math.max(1, Math.floor(width / COLUMN_WIDTH)));
    const chords = Array.from({ length: height }, (_, row) => entries.filter((_, at) => at % height === row).join(''));
    const facts = (focused ? this.facts(focused) : []).map(
      ([name = '', text = '']) => faint(pad(name, KEYS_WIDTH)) + stripControls(text),
    );
    const lines = [...chords, '', ...facts].slice(this.top).map((line) => ` ${line}`);
    this.below = Math.max(lines.length - this.room, 0);
    const title = ` mux: press ${keymap.prefixLabel}, then a key below; any other key closes this`;
    const foot = faint(pad(this.below > 0 ? '── Space shows more ' : '', width, '─'));
    return { lines: [focusBar(pad(title, width)), ...lines.slice(0, this.room), foot] };
  }

  private get room(): number {
    return Math.max(this.ui.size.rows - 2, 1);
  }

  private facts({ host, name, readOnly, row, attachment }: Tile): string[][] {
    const last = this.lastSignature;
    const age = duration(Date.now() - (last?.at ?? 0));
    const { daemon, transport = '', rttMs } = host.client;
    const latest = host.live ? row?.attached : undefined;
    const offer = attachment?.agent ? 'this client offers its keys' : 'this client offers no keys';
    return [
      ['session', `${name}${readOnly ? ' (read-only)' : ''}`],
      ['host', daemon ? `${host.label} (muxd ${daemon.version})` : host.label],
      ['link', host.live ? describeLink(transport, rttMs) : 'down'],
      ['agent', latest ? `${latest.signer ?? 'nobody'} signs; ${offer}` : offer],
      ...(last ? [['agent log', `${last.host}#${last.session} ${describeEntry(last)}, ${age} ago`]] : []),
      ...(host.ports?.forwards.list() ?? []).map((each) => ['port', describeForward(each)]),
    ];
  }
}
