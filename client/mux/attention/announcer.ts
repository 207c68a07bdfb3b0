// Announces attention in any linked session, by a notice and by a desktop notification through the terminal.
import { type Attention, describeAttention, mainAttention } from '../../../protocol/attention';
import type { DirectoryRow } from '../../../protocol/directory';
import { stripControls } from '../../../protocol/text';
import { ellipsize } from '../../../terminal/paint/line';
import type { AttentionNews } from '../../core/directory';
import type { TileHost } from '../host';
import type { Tile } from '../tile';
import type { TilesContext } from '../tiles-context';
import { desktopNotification } from './desktop';
import { Throttle } from './throttle';

/** The most sessions that one announcement names, and the most cells for each. */
const NAMED_MAX = 3;
const TEXT_MAX = 200;

/** How soon to try again while the terminal cannot take a notification. */
const RETRY_MS = 100;

interface News {
  text: string;
  isBell?: boolean;
  /** The session has the focus, so no notice needs to point to it. */
  desktopOnly?: boolean;
}

function summary(texts: string[]): string {
  const others = texts.length - NAMED_MAX;
  const named = texts.slice(0, NAMED_MAX).map((text) => ellipsize(stripControls(text), TEXT_MAX));
  return [...named, ...(others > 0 ? [`and ${others} more`] : [])].join('; ');
}

export class Announcer {
  /** The terminal's reply to XTVERSION. */
  terminalName: string | undefined;
  private readonly throttle = new Throttle<News>();
  /** Attention that sessions had before this client was linked, by session id, until it is announced. */
  private readonly found = new Map<string, string>();

  constructor(private readonly context: TilesContext) {}

  hear(host: TileHost, { found, raised, cleared }: AttentionNews): void {
    const describe = ({ name }: DirectoryRow, attention: Attention) =>
      describeAttention(`${host.label}#${name}`, attention);
    for (const id of cleared) this.forget(id);
    for (const { row, attention } of raised) {
      const isBell = attention.kind === 'bell';
      const waiting = this.throttle.waitingFor(row.id);
      // Programs often ring the bell after a notification, and that bell is not announced again.
      const saysNothingNew = isBell && (row.attention.length > 1 || (waiting && !waiting.isBell));
      if (this.isElsewhere(row.id) && !saysNothingNew)
        this.throttle.add(row.id, { text: describe(row, attention), isBell });
    }
    for (const row of found) {
      const attention = mainAttention(row.attention);
      if (attention) this.found.set(row.id, describe(row, attention));
    }
  }

  /** Passes on a desktop notification from the focused session. */
  passOn({ session, label }: Tile, text: string): void {
    if (session) this.throttle.add(session.id, { text: `${label}: ${text}`, desktopOnly: true });
    this.context.update();
  }

  /** Announces what is due, and returns when to call again. */
  announce(now: number): number {
    const { ui, display } = this.context;
    const { focused } = ui;
    // Until the daemon has said which session is being attached, any of the news may be about that one.
    if (focused?.request && focused.host.live && !focused.session && !focused.ending) return Infinity;
    if (focused && !this.isElsewhere(focused.id) && !this.throttle.waitingFor(focused.id)?.desktopOnly)
      this.throttle.drop(focused.id);
    const found = [...this.found].flatMap(([id, text]) => (this.isElsewhere(id) ? text : []));
    this.found.clear();
    if (found.length > 0) ui.notices.add(this.withHint(summary(found)), now);
    if (now < this.throttle.dueAt) return this.throttle.dueAt;
    if (!display.betweenSequences) return now + RETRY_MS;
    const due = this.throttle.take(now);
    const all = summary(due.map(({ text }) => text));
    this.context.terminal.write(desktopNotification(all, this.terminalName, process.env));
    const elsewhere = due.flatMap(({ text, desktopOnly }) => (desktopOnly ? [] : text));
    if (elsewhere.length > 0) ui.notices.add(this.withHint(summary(elsewhere)), now);
    return this.throttle.dueAt;
  }

  private forget(id: string): void {
    this.throttle.forget(id);
    this.found.delete(id);
  }

  private withHint(text: string): string {
    return `${text} (${this.context.ui.keymap.describe('next-attention')} goes there)`;
  }

  /**
   * False for the focused session, and for any that this client runs inside: a notification about such a session would
   * be written to it, and raise attention again.
   */
  private isElsewhere(id: string): boolean {
    const { ui, place } = this.context;
    const inFocus = !ui.cover && (ui.focused?.session ?? ui.focused?.request)?.id === id;
    return !inFocus && !place?.inside.includes(id);
  }
}
