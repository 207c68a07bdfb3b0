// Joins the terminal to whichever session is open to work in, and takes the chords out of what is typed there.

import type { Size } from '../../../protocol/fields';
import { decodeWhole } from '../../../terminal/input/decoder';
import { isTyped } from '../../../terminal/input/sequence';
import { type Chord, ChordReader } from '../../chords';
import { Keymap } from '../../keymap';
import { keyOf, type PageSettings, type SessionRef } from '../messages';
import type { HubConnection } from './hub-connection';
import { notify } from './notices';
import { OpenSession } from './open-session';
import { TerminalView } from './terminal/view';

/** The page keeps this many lines even where the daemon keeps fewer, as a terminal would. */
const SCROLLBACK_MIN = 10_000;

export interface SessionPaneEvents {
  chord(chord: Chord<'page'>): void;
  /** A person typed at this session. */
  typed(session: SessionRef): void;
  listedSize(session: SessionRef): Size | undefined;
  changed(): void;
}

export class SessionPane {
  open: OpenSession | undefined;
  keymap = new Keymap('page', 0x1c);
  readonly terminal = new TerminalView({
    input: (bytes) => this.read(bytes),
    resized: () => this.open?.resize(this.terminal.size, document.hasFocus()),
    recoloured: () => this.open?.report(this.terminal.report),
    clicked: () => this.open?.cropped && this.claim(),
  });
  private chords = new ChordReader(this.keymap);
  /** What is typed while a new session is being made. It is meant for that one, and not the one still showing. */
  private typeAhead: Uint8Array[] | undefined;

  constructor(
    private readonly hub: HubConnection,
    private readonly events: SessionPaneEvents,
  ) {}

  configure({ prefix, history }: PageSettings): void {
    const { options, textarea } = this.terminal.xterm;
    this.keymap = new Keymap('page', prefix);
    this.chords = new ChordReader(this.keymap);
    options.scrollback = Math.max(history, SCROLLBACK_MIN);
    textarea?.setAttribute('aria-description', `${this.keymap.prefixLabel}, then Tab, leaves the terminal`);
  }

  /** Without `active` the session is only shown, and takes this window's size when the user acts in it. */
  show(session: SessionRef, active: boolean): void {
    const { terminal, events } = this;
    if (this.open && keyOf(this.open.session) === keyOf(session) && !this.open.ended) {
      this.claim();
      return;
    }
    this.leave();
    terminal.reset();
    this.open = new OpenSession(session, terminal.size, active, {
      attach: (...args) => this.hub.attach(session, ...args),
      write: (bytes, done) => terminal.xterm.write(bytes, done),
      listedSize: () => events.listedSize(session),
      changed: events.changed,
    });
    this.open.report(terminal.report);
    terminal.xterm.focus();
  }

  leave(): void {
    this.open?.leave();
    this.open = undefined;
  }

  holdTyping(): void {
    this.typeAhead ??= [];
  }

  /** `deliver` is false where the session that it was meant for did not come. */
  releaseTyping({ deliver }: { deliver: boolean }): void {
    const held = this.typeAhead ?? [];
    this.typeAhead = undefined;
    if (deliver) for (const bytes of held) this.open?.type(bytes, true);
    else if (held.length > 0) notify('dropped what was typed for the new session');
  }

  /** Gives the session this window's size. */
  claim(): void {
    this.open?.resize(this.terminal.size, true);
    this.terminal.xterm.focus();
  }

  /** xterm.js hands over one key at a time, so anything longer was pasted or composed, and holds no chord. */
  private read(bytes: Uint8Array): void {
    const [first, ...more] = decodeWhole(bytes);
    const isOneKey = first && more.length === 0 && (first.kind !== 'text' || bytes.length === 1);
    for (const step of this.chords.feed([isOneKey ? first : { kind: 'paste', part: 'text', bytes }], Date.now())) {
      if (step.kind === 'chord') this.events.chord(step);
      else if (step.kind === 'unknown') notify(this.keymap.unknownChord(step.key));
      else if (step.kind !== 'prefix') this.send(bytes, isTyped(step));
    }
  }

  private send(bytes: Uint8Array, typed: boolean): void {
    if (typed && this.typeAhead) this.typeAhead.push(bytes);
    else this.open?.type(bytes, typed);
    if (typed && this.open) this.events.typed(this.open.session);
  }
}
