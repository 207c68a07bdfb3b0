// The help overlay: the chords, then the focused session, its host, its link, who signs, and its ports.

import { ignoringErrors } from '../../../protocol/failure';
import type { SessionInfo } from '../../../protocol/session';
import { duration, stripControls } from '../../../protocol/text';
import { controlLabel } from '../../../terminal/input/keys';
import { pad } from '../../../terminal/paint/line';
import { helpRows } from '../../actions';
import { describeEntry } from '../../core/agent/entry';
import { readEntries } from '../../core/agent/log';
import { describeLink } from '../describe';
import { describeForward } from '../forward-prompt';
import { accent, faint, focusBar } from '../styles';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import type { Overlay, Panel } from './overlay';

const KEYS_WIDTH = 11;
const COLUMN_WIDTH = 38;

export class HelpOverlay implements Overlay {
  readonly transient = true;
  /** As the daemon has described them since this opened. It tells nobody when the signer changes. */
  sessions: SessionInfo[] = [];

  private readonly lastSignature = ignoringErrors(() => readEntries(1)[0]);

  constructor(private readonly ui: UiState) {}

  press(): void {
    this.ui.close((overlay) => overlay === this);
  }

  panel(width: number): Panel {
    const { prefix, focused } = this.ui;
    const label = controlLabel(prefix);
    const entries = helpRows('terminal', label).map(
      ([keys, help]) => accent(pad(keys, KEYS_WIDTH)) + pad(help, COLUMN_WIDTH - KEYS_WIDTH),
    );
    const height = Math.ceil(entries.length / Math.max(1, Math.floor(width / COLUMN_WIDTH)));
    const chords = Array.from({ length: height }, (_, row) => entries.filter((_, at) => at % height === row).join(''));
    const facts = (focused ? this.facts(focused) : []).map(
      ([name = '', text = '']) => faint(pad(name, KEYS_WIDTH)) + stripControls(text),
    );
    const title = focusBar(pad(` mux: press ${label}, then a key below; any other key closes this`, width));
    return { lines: [title, ...[...chords, '', ...facts].map((line) => ` ${line}`), faint('─'.repeat(width))] };
  }

  private facts({ host, name, readOnly, session, attachment }: Tile): string[][] {
    const last = this.lastSignature;
    const age = duration(Date.now() - (last?.at ?? 0));
    const { daemon, transport = '', rttMs } = host.client;
    const latest = host.live ? this.sessions.find(({ id }) => id === session?.id) : undefined;
    const offer = attachment?.agent ? 'this client offers its keys' : 'this client offers no keys';
    return [
      ['session', `${name}${readOnly ? ' (read-only)' : ''}`],
      ['host', daemon ? `${host.label} (muxd ${daemon.version})` : host.label],
      ['link', host.live ? describeLink(transport, rttMs) : 'down'],
      ['agent', latest ? `${latest.signer?.label ?? 'nobody'} signs; ${offer}` : offer],
      ...(last ? [['agent log', `${last.host}#${last.session} ${describeEntry(last)}, ${age} ago`]] : []),
      ...(host.ports?.list() ?? []).map((each) => ['port', describeForward(each)]),
    ];
  }
}
