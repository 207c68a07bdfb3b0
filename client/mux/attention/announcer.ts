// Tells the user of attention in any linked session: by a notice, and by a notification that the terminal shows on the desktop.
import { type Attention, type AttentionReport, describeAttention, mainAttention } from '../../../protocol/attention';
import { stripControls } from '../../../protocol/text';
import { OSC } from '../../../terminal/codes';
import { ellipsize } from '../../../terminal/paint/line';
import type { TileHost } from '../host';
import type { Tile } from '../tile';
import type { TilesContext } from '../tiles';
import { Throttle } from './throttle';

/** Sessions that one announcement names, and the cells that it gives each. */
const NAMED_MAX = 3;
const TEXT_MAX = 200;

/** How soon to try again while the terminal cannot take a notification. */
const RETRY_MS = 100;

interface News {
  text: string;
  isBell?: boolean;
  /** The session is in focus, so there is nothing to point to. */
  desktopOnly?: boolean;
}

function summary(texts: string[]): string {
  const others = texts.length - NAMED_MAX;
  const named = texts.slice(0, NAMED_MAX).map((text) => ellipsize(stripControls(text), TEXT_MAX));
  return [...named, ...(others > 0 ? [`and ${others} more`] : [])].join('; ');
}

/** Most terminals that show notifications take OSC 9. These take only OSC 777. */
function notification(text: string, { VTE_VERSION, KONSOLE_VERSION, TERM }: NodeJS.ProcessEnv): string {
  const command = VTE_VERSION || KONSOLE_VERSION || TERM?.startsWith('rxvt') ? '777;notify;mux' : '9';
  return `${OSC}${command};${text}\x07`;
}

export class Announcer {
  private readonly throttle = new Throttle<News>();

  constructor(private readonly context: Pick<TilesContext, 'ui' | 'display' | 'place' | 'update' | 'notice'>) {}

  found(host: TileHost, reports: AttentionReport[]): void {
    const texts = reports.flatMap((report) => {
      const attention = mainAttention(report.attention);
      return attention && this.isElsewhere(report) ? describeAttention(`${host.label}#${report.name}`, attention) : [];
    });
    if (texts.length > 0) this.context.notice(this.withHint(summary(texts)));
  }

  raised(host: TileHost, report: AttentionReport, attention: Attention): void {
    const isBell = attention.kind === 'bell';
    const waiting = this.throttle.waitingFor(report.id);
    // Programs ring after they notify.
    const saysNothingNew = isBell && (report.attention.length > 1 || (waiting && !waiting.isBell));
    if (this.isElsewhere(report) && !saysNothingNew) {
      this.throttle.add(report.id, { text: describeAttention(`${host.label}#${report.name}`, attention), isBell });
    }
    this.context.update();
  }

  cleared(id: string): void {
    this.throttle.forget(id);
    this.context.update();
  }

  /** From the session that is in focus. */
  passOn({ session, label }: Tile, text: string): void {
    if (session) this.throttle.add(session.id, { text: `${label}: ${text}`, desktopOnly: true });
    this.context.update();
  }

  /** Announces what is due, and returns when to call again. */
  announce(now: number): number {
    const { ui, display } = this.context;
    if (now < this.throttle.dueAt) return this.throttle.dueAt;
    if (!display.betweenSequences) return now + RETRY_MS;
    const due = this.throttle.take(now);
    display.insert(notification(summary(due.map(({ text }) => text)), process.env));
    const elsewhere = due.flatMap(({ text, desktopOnly }) => (desktopOnly ? [] : text));
    if (elsewhere.length > 0) ui.notices.add(this.withHint(summary(elsewhere)), now);
    return this.throttle.dueAt;
  }

  private withHint(text: string): string {
    return `${text} (${this.context.ui.keymap.describe('next-attention')} goes there)`;
  }

  /** A notification about a session that this client runs inside would go to that session, and raise another. */
  private isElsewhere({ id }: AttentionReport): boolean {
    const { ui, place } = this.context;
    const inFocus = !ui.cover && (ui.focused?.session ?? ui.focused?.request)?.id === id;
    return !inFocus && !place?.inside.includes(id);
  }
}
