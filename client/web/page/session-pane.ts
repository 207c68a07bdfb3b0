// Joins the terminal to whichever session is open, and takes the chords out of what is typed there.
import { decodeWhole } from '../../../terminal/input/decoder';
import { isTyped } from '../../../terminal/input/sequence';
import { type Chord, ChordReader } from '../../chords';
import { Keymap } from '../../keymap';
import { keyOf, type PageSettings, SAVED_OUTPUT, type SessionRef, type SessionView } from '../messages';
import { find, setText } from './dom';
import type { HubConnection } from './hub-connection';
import { notify } from './notices';
import { OpenSession, type SessionProblem } from './open-session';
import { TerminalView } from './terminal/view';
import type { Palette } from './theme';

/** The page keeps this many lines even where the daemon keeps fewer, as a terminal would. */
const SCROLLBACK_MIN = 10_000;

export const NOT_RUNNING = 'no session is running here, so what you type is dropped';

const HIDE_CURSOR = '\x1b[?25l';

export interface SessionPaneEvents {
  chord(chord: Chord<'page'>): void;
  /** A person has typed, whether or not a session is open to take it. */
  typed(bytes: Uint8Array): void;
  changed(): void;
  recoloured(palette: Palette): void;
}

export class SessionPane {
  open: OpenSession | undefined;
  keymap = new Keymap('page', 0x1c);
  readonly terminal: TerminalView;
  private chords = new ChordReader(this.keymap);
  /** The ended session whose output is shown, and what happened to it. */
  private saved: { ended: string } | undefined;
  /** The session that is shown has been listed as ended, and whether it still is. */
  private kept: 'listed' | 'unlisted' | undefined;

  constructor(
    private readonly hub: HubConnection,
    private readonly events: SessionPaneEvents,
  ) {
    this.terminal = new TerminalView({
      input: (bytes, { pasted }) => this.read(bytes, pasted),
      resized: () => this.open?.windowResized(document.hasFocus()),
      recoloured: (palette) => {
        this.open?.report(this.terminal.report);
        events.recoloured(palette);
      },
    });
    this.terminal.xterm.textarea?.addEventListener('blur', () => this.forgetPrefix());
  }

  get takesInput(): boolean {
    return this.open?.takesInput ?? false;
  }

  configure({ prefix, history }: PageSettings): void {
    const { options, textarea } = this.terminal.xterm;
    this.keymap = new Keymap('page', prefix);
    this.chords = new ChordReader(this.keymap);
    options.scrollback = Math.max(history, SCROLLBACK_MIN);
    textarea?.setAttribute('aria-description', `${this.keymap.prefixLabel}, then Tab, leaves the terminal`);
    setText(find('#prefix'), `${this.keymap.prefixLabel} …`);
  }

  /** What the user should know of the session of this name, which is the one shown. */
  problem(name: string): SessionProblem | undefined {
    if (this.kept === 'unlisted') return { kind: 'gone', text: `the session ${name} has been restarted or erased` };
    return this.saved ? { kind: 'kept', text: `the session ${this.saved.ended}` } : this.open?.problem(name);
  }

  /** `listed` is how its host lists it, if it does. Without `active` it is only shown, at the size that it has. */
  show(session: SessionRef, listed: SessionView | undefined, active: boolean): void {
    const { terminal, open } = this;
    if (open && keyOf(open.session) === keyOf(session) && !open.ending) {
      open.claim();
    } else if (listed?.ended) {
      void this.showSaved(session, listed.ended);
    } else {
      this.clear();
      this.open = new OpenSession(session, terminal, active, {
        attach: (...args) => this.hub.attach(session, ...args),
        changed: this.events.changed,
      });
      this.open.report(terminal.report);
    }
  }

  /** Call it with each new listing of the session that is shown. */
  listed(session: SessionView | undefined): void {
    const { open } = this;
    this.kept = session?.ended ? 'listed' : this.kept && 'unlisted';
    if (open && session?.ended && open.ending && !open.hasContent) void this.showSaved(open.session, session.ended);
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
        notice: notify,
        ended: () => attachment.input.unsent > 0 && notify('dropped what was typed for the new session'),
      },
    );
    for (const bytes of pieces) attachment.type(bytes);
  }

  /** Gives the session this window's size. */
  claim(): void {
    this.open?.claim();
    this.terminal.xterm.focus();
  }

  private async showSaved(session: SessionRef, ended: string): Promise<void> {
    const saved = { ended };
    this.clear();
    this.saved = saved;
    const output = await this.hub.request(SAVED_OUTPUT, session);
    if (output && this.saved === saved)
      this.terminal.xterm.write(output.text + HIDE_CURSOR, this.terminal.revealCursor);
  }

  /** xterm.js hands over one key at a time, so anything longer was composed, and holds no chord. */
  private read(bytes: Uint8Array, pasted: boolean): void {
    const [first, ...more] = decodeWhole(bytes);
    const isOneKey = !pasted && first && more.length === 0 && (first.kind !== 'text' || bytes.length === 1);
    for (const step of this.chords.feed([isOneKey ? first : { kind: 'paste', part: 'text', bytes }], Date.now())) {
      if (step.kind === 'chord') this.events.chord(step);
      else if (step.kind === 'unknown') notify(this.keymap.unknownChord(step.key));
      else if (step.kind !== 'prefix') this.send(bytes, isTyped(step));
    }
    find('#prefix').hidden = !this.chords.pending;
  }

  private forgetPrefix(): void {
    this.chords.pending = false;
    find('#prefix').hidden = true;
  }

  private send(bytes: Uint8Array, typed: boolean): void {
    if (typed && (this.saved || this.open?.ending)) notify(NOT_RUNNING);
    this.open?.type(bytes, typed);
    if (typed) this.events.typed(bytes);
  }
}
