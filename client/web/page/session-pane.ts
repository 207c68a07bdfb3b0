// Joins the terminal to whichever session is open, and takes the chords out of what is typed there.
import { hasTrait, messageOf } from '../../../protocol/failure';
import { decodeWhole } from '../../../terminal/input/decoder';
import { type InputEvent, isTyped } from '../../../terminal/input/sequence';
import { type Chord, ChordReader } from '../../chords';
import { DEFAULT_PREFIX, Keymap } from '../../keymap';
import { keyOf, type PageSettings, SAVED_OUTPUT, type SessionRef, type SessionView } from '../messages';
import { find, setText } from './dom';
import type { HubConnection } from './hub-connection';
import { OpenSession, type SessionProblem } from './open-session';
import { showLastingNotice, showNotice } from './status/notices';
import { type TerminalEvents, TerminalView } from './terminal/view';
import type { Palette } from './theme';

/** The page keeps this many lines even where the daemon keeps fewer, as a terminal would. */
const SCROLLBACK_MIN = 10_000;

export const NOT_RUNNING = 'No session is running here, so what you type is dropped';

const HIDE_CURSOR = '\x1b[?25l';

export interface SessionPaneEvents extends Pick<TerminalEvents, 'pastedFiles' | 'link'> {
  chord(chord: Chord<'page'>): void;
  /** A person has typed, whether or not a session is open to take it. */
  typed(bytes: Uint8Array): void;
  changed(): void;
  recoloured(palette: Palette): void;
}

/** An ended session whose saved output is shown. */
interface Saved {
  session: SessionRef;
  /** How it ended. */
  ended: string;
  /** A lost link kept its output from being fetched. */
  awaitsLink?: boolean;
}

export class SessionPane {
  open: OpenSession | undefined;
  keymap = new Keymap('page', DEFAULT_PREFIX);
  readonly terminal: TerminalView;
  private chords = new ChordReader(this.keymap);
  private saved: Saved | undefined;
  /** Set once the shown session has been listed as ended. `unlisted` means it has since been restarted or erased. */
  private kept: 'listed' | 'unlisted' | undefined;

  constructor(
    private readonly hub: HubConnection,
    private readonly events: SessionPaneEvents,
  ) {
    this.terminal = new TerminalView({
      input: (bytes, { pasted }) => this.read(bytes, pasted),
      pastedFiles: events.pastedFiles,
      link: events.link,
      resized: () => this.open?.windowResized(document.hasFocus()),
      recoloured: (palette) => {
        this.open?.report(this.terminal.report);
        events.recoloured(palette);
      },
    });
    this.terminal.xterm.textarea?.addEventListener('blur', () => this.forgetPrefix());
  }

  configure({ prefix, history }: PageSettings): void {
    const { options, textarea } = this.terminal.xterm;
    this.keymap = new Keymap('page', prefix);
    this.chords = new ChordReader(this.keymap);
    options.scrollback = Math.max(history, SCROLLBACK_MIN);
    textarea?.setAttribute('aria-description', `${this.keymap.prefixLabel}, then Tab, leaves the terminal`);
    setText(find('#prefix'), `${this.keymap.prefixLabel} …`);
  }

  /** What the banner should say about the shown session, whose name is given. */
  problem(name: string): SessionProblem | undefined {
    if (this.kept === 'unlisted') return { kind: 'gone', text: `The session ${name} has been restarted or erased` };
    if (!this.saved) return this.open?.problem(name);
    const { ended, awaitsLink } = this.saved;
    return {
      kind: 'kept',
      text: `The session ${ended}${awaitsLink ? '; its output shows when the link is back' : ''}`,
    };
  }

  /** `listed` is the session's row in its host's list, if any. Without `active`, the session keeps its size. */
  show(session: SessionRef, listed: SessionView | undefined, active: boolean): void {
    const { terminal, open } = this;
    if (open && keyOf(open.session) === keyOf(session) && !open.ending) {
      open.claim();
    } else if (listed?.ended) {
      this.showSaved(session, listed.ended);
    } else {
      this.clear();
      this.open = new OpenSession(session, terminal, active, {
        attach: (...args) => this.hub.attach(session, ...args),
        changed: this.events.changed,
      });
      this.open.report(terminal.report);
    }
  }

  /** Call this with each new listing of the shown session. `reachable` says that the hub can reach its host. */
  listed(session: SessionView | undefined, reachable: boolean): void {
    const { open, saved } = this;
    if (saved?.awaitsLink && session && reachable) void this.fetchSaved(saved);
    this.kept = session?.ended ? 'listed' : this.kept && 'unlisted';
    if (open && session?.ended && open.ending && !open.hasContent) this.showSaved(open.session, session.ended);
    else if (session) open?.setSizers(session.sizers);
  }

  /** Leaves a blank terminal. */
  clear(): void {
    this.leave();
    this.terminal.reset();
  }

  leave(): void {
    this.open?.leave();
    this.open = this.saved = this.kept = undefined;
  }

  /** Types into a session, which need not be the one that is open. */
  deliver(session: SessionRef, pieces: Uint8Array[]): void {
    if (this.open && keyOf(this.open.session) === keyOf(session)) {
      for (const bytes of pieces) this.open.type(bytes, true);
      return;
    }
    const attachment = this.hub.attach(
      session,
      { view: { kind: 'none', ...this.terminal.windowSize } },
      {
        drained: () => attachment.input.size === 0 && attachment.detach(),
        notice: showNotice,
        dropped: showLastingNotice,
        ended: () => attachment.input.unsent > 0 && showLastingNotice('Dropped what was typed for the new session'),
      },
    );
    for (const bytes of pieces) attachment.type(bytes);
  }

  /** Gives the session this window's size. */
  claim(): void {
    this.open?.claim();
    this.terminal.xterm.focus();
  }

  private showSaved(session: SessionRef, ended: string): void {
    this.clear();
    this.saved = { session, ended };
    void this.fetchSaved(this.saved);
  }

  private async fetchSaved(saved: Saved): Promise<void> {
    saved.awaitsLink = false;
    try {
      const { text } = await this.hub.call(SAVED_OUTPUT, saved.session);
      if (this.saved === saved) this.terminal.xterm.write(text + HIDE_CURSOR, this.terminal.revealCursor);
    } catch (error) {
      saved.awaitsLink = hasTrait(error, 'redial') || hasTrait(error, 'daemonLeaving');
      if (saved.awaitsLink) this.events.changed();
      else showNotice(messageOf(error));
    }
  }

  /** xterm.js delivers one keystroke at a time. Longer input comes from an input method, and has no chords. */
  private read(bytes: Uint8Array, pasted: boolean): void {
    const [first, ...more] = decodeWhole(bytes);
    const isOneKey = !pasted && first && more.length === 0 && (first.kind !== 'text' || bytes.length === 1);
    for (const step of this.chords.feed([isOneKey ? first : { kind: 'paste', part: 'text', bytes }], Date.now())) {
      if (step.kind === 'chord') this.events.chord(step);
      else if (step.kind === 'unknown') showNotice(this.keymap.unknownChord(step.key));
      else if (step.kind !== 'prefix') this.send(bytes, step);
    }
    find('#prefix').hidden = !this.chords.pending;
  }

  private forgetPrefix(): void {
    this.chords.pending = false;
    find('#prefix').hidden = true;
  }

  private send(bytes: Uint8Array, event: InputEvent): void {
    const typed = isTyped(event);
    if (typed && (this.saved || this.open?.ending)) showNotice(NOT_RUNNING);
    this.open?.type(bytes, typed, { mouse: event.kind === 'mouse' });
    if (typed) this.events.typed(bytes);
  }
}
