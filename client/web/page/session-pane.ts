// Joins the terminal to whichever session is open to work in.
import { keyOf, type PageSettings, type SessionRef } from '../messages';
import type { Chords } from './chords';
import type { HubLink } from './hub-link';
import { notify } from './notices';
import { Work } from './open-session';
import { TerminalView } from './terminal/view';

/** The page keeps this many lines even where the daemon keeps fewer, as a terminal would. */
const SCROLLBACK_MIN = 10_000;

export class SessionPane {
  work: Work | undefined;
  readonly terminal: TerminalView;
  private works = 0;
  /** What is typed while a new session is being made. It is meant for that one, and not the one still showing. */
  private typeahead: Uint8Array[] | undefined;

  constructor(
    private readonly link: HubLink,
    private readonly chords: Chords,
  ) {
    this.terminal = new TerminalView(chords, {
      input: (bytes, typed) => (typed && this.typeahead ? this.typeahead.push(bytes) : this.work?.type(bytes, typed)),
      resized: () => this.work?.resize(this.terminal.size, document.hasFocus()),
      recoloured: () => this.work && this.report(),
      clicked: () => this.work?.view.cropped && this.claim(),
    });
  }

  numbered(number: number): Work | undefined {
    return this.work?.number === number ? this.work : undefined;
  }

  /** On each new link. */
  connect({ history }: PageSettings): void {
    const { options, textarea } = this.terminal.xterm;
    options.scrollback = Math.max(history, SCROLLBACK_MIN);
    textarea?.setAttribute('aria-description', `${this.chords.prefixLabel}, then Tab, leaves the terminal`);
    if (this.work) this.tellHub();
    else this.leave();
  }

  open(session: SessionRef, active: boolean): void {
    const { link, terminal } = this;
    if (this.work && keyOf(this.work.session) === keyOf(session) && !this.work.view.ended) {
      this.claim();
      return;
    }
    this.work?.abandon();
    this.work = new Work(++this.works, session, active, link.awaySince ?? Date.now(), {
      send: (message) => link.send(message),
      sendInput: (work, piece) => link.sendInput(work, piece),
      write: (bytes, done) => terminal.xterm.write(bytes, done),
      reset: () => terminal.reset(),
      notify,
    });
    this.tellHub();
    terminal.xterm.focus();
  }

  leave(): void {
    this.work?.abandon();
    this.work = undefined;
    this.link.send({ type: 'leave' });
  }

  holdTyping(): void {
    this.typeahead ??= [];
  }

  /** `deliver` is false where the session that it was meant for did not come. */
  releaseTyping({ deliver }: { deliver: boolean }): void {
    const held = this.typeahead ?? [];
    this.typeahead = undefined;
    if (deliver) for (const bytes of held) this.work?.type(bytes, true);
    else if (held.length > 0) notify('dropped what was typed for the new session');
  }

  /** Makes the session follow this window. */
  claim(): void {
    this.work?.resize(this.terminal.size, true);
    this.terminal.xterm.focus();
  }

  private tellHub(): void {
    this.work?.open(this.terminal.size);
    this.report();
  }

  private report(): void {
    this.link.send({ type: 'report', terminal: this.terminal.report });
  }
}
