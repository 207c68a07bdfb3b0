// Sends each piece of input where it belongs: to a chord, to something that mux has open, or to a session.
import { NO_BYTES, toBytes, toText } from '../../protocol/bytes';
import { CR } from '../../terminal/codes';
import { characterName } from '../../terminal/input/keys';
import { PASTE_END, PASTE_START } from '../../terminal/input/paste';
import { type InputEvent, isTyped } from '../../terminal/input/sequence';
import type { Action } from '../actions';
import { type Chord, ChordReader, type Step } from '../chords';
import { TypeAhead } from '../core/type-ahead';
import { MouseRouter, type MouseRouterEvents } from './mouse-router';
import type { Tile } from './tile';
import type { UiState } from './ui-state';

/** More actions than fill a split. */
const ASKED_MAX = 256;

export interface InputRouterEvents extends Omit<MouseRouterEvents, 'send'> {
  /**
   * Where it returns a promise, later input waits for it, so that it reaches the session that the chord switches to.
   */
  chord(chord: Chord<'terminal'>): Promise<void> | undefined;
  restart(tile: Tile): void;
  notice(text: string): void;
  /** The session takes no more input for now. */
  full(): void;
}

export class InputRouter {
  readonly mouse: MouseRouter;
  private prefixAt = 0;
  private readonly chords: ChordReader<'terminal'>;
  private readonly characters = new TextDecoder();
  private steps: Step<'terminal'>[] = [];
  private waiting = false;
  /** Where the paste that is arriving began: at a tile, with the type-ahead that held its start, or else in an overlay. */
  private openPaste: { tile?: Tile; typeAhead?: TypeAhead } | undefined;

  constructor(
    private readonly ui: UiState,
    private readonly events: InputRouterEvents,
  ) {
    this.chords = new ChordReader(ui.keymap);
    this.mouse = new MouseRouter(ui, { ...events, send: (tile, bytes, typed) => this.send(tile, bytes, typed) });
  }

  /** When the prefix was pressed, if no key has followed it. */
  get prefixPendingSince(): number | undefined {
    return this.chords.pending ? this.prefixAt : undefined;
  }

  feed(events: InputEvent[]): void {
    const steps = this.chords.feed(events, Date.now());
    if (steps.some(({ kind }) => kind === 'prefix')) this.prefixAt = Date.now();
    this.steps = this.steps.concat(steps);
    this.drain();
  }

  /** As if its key had been pressed. A program can ask at any rate, so only so many wait. */
  perform(action: Action<'terminal'>): void {
    if (this.steps.length < ASKED_MAX) this.steps.push({ kind: 'chord', action, key: '' });
    this.drain();
  }

  /** Newlines become carriage returns, as in a terminal's own paste. */
  paste(text: string, { bracketed }: { bracketed: boolean }): void {
    const bytes = toBytes(text.replaceAll('\n', '\r'));
    this.route({ kind: 'paste', part: 'start', bytes: bracketed ? PASTE_START : NO_BYTES });
    this.route({ kind: 'paste', part: 'text', bytes });
    if (bracketed) this.route({ kind: 'paste', part: 'end', bytes: PASTE_END });
  }

  private drain(): void {
    let done = 0;
    while (!this.waiting && done < this.steps.length) this.take(this.steps[done++] as Step<'terminal'>);
    this.steps = this.steps.slice(done);
  }

  private take(step: Step<'terminal'>): void {
    if (step.kind === 'chord' && step.bare && this.ui.passesBareKeys(Date.now())) this.route(step.bare);
    else if (step.kind === 'chord') {
      this.ui.notices.dismiss(Date.now());
      this.waitFor(this.events.chord(step));
    } else if (step.kind === 'unknown') this.events.notice(this.ui.keymap.unknownChord(step.key));
    else if (step.kind !== 'prefix') this.route(step);
  }

  /** Holds later input until the promise settles. `rest` is text that then goes first. */
  private waitFor(running: Promise<unknown> | undefined, rest = ''): void {
    this.waiting = running !== undefined;
    void running?.then(() => {
      this.waiting = false;
      this.events.changed();
      if (rest) this.steps.unshift({ kind: 'text', bytes: toBytes(rest) });
      this.drain();
    });
  }

  private route(event: InputEvent): void {
    const { ui } = this;
    const tile = ui.focused;
    if (!tile) return;
    // The key that closes an overlay may be what causes a switch, so this comes first.
    const dismissed = isTyped(event) && ui.switchLabel.dismiss(Date.now());
    if (this.leavesHistory(event, tile)) return;
    if (event.kind === 'mouse') this.mouse.route(event, tile);
    else if (event.kind === 'paste') this.routePaste(event, tile);
    else if (ui.keyTarget(Date.now())) this.toOverlays(event);
    else this.toSession(event, tile);
    if ((isTyped(event) && ui.notices.dismiss(Date.now())) || dismissed) this.events.changed();
  }

  /** Returns whether the key did no more than that. Those who know tmux leave with `q`. */
  private leavesHistory(event: InputEvent, focused: Tile): boolean {
    const { ui } = this;
    const isForTile = event.kind !== 'mouse' && isTyped(event) && ui.replacing(focused) && !ui.keyTarget(Date.now());
    if (!isForTile || ui.close(({ tile, closesOnTyping }) => tile === focused && closesOnTyping).length === 0)
      return false;
    this.events.changed();
    return ['q', 'Escape'].includes(
      event.kind === 'key' ? event.name : event.kind === 'text' ? toText(event.bytes) : '',
    );
  }

  /** All of a paste goes where its start went, or nowhere. Without its start, the rest would run as if typed. */
  private routePaste(event: InputEvent & { kind: 'paste' }, focused: Tile): void {
    const starts = event.part === 'start';
    if (starts) this.openPaste = { tile: this.ui.keyTarget(Date.now()) ? undefined : focused };
    const { tile, typeAhead } = this.openPaste ?? {};
    if (!tile) this.toOverlays(event);
    else if (!typeAhead?.dropped) this.toSession(event, tile);
    if (starts && this.openPaste) this.openPaste.typeAhead = tile?.typeAhead;
  }

  /** A paste only ever adds text to a line. */
  private toOverlays(event: InputEvent): void {
    if (!isTyped(event)) return;
    const { ui } = this;
    const pasted = event.kind === 'paste';
    const isText = event.kind === 'text' || (pasted && event.part === 'text');
    const characters = isText ? [...this.characters.decode(event.bytes, { stream: true })] : [];
    const keys = event.kind === 'key' ? [event.name] : characters.map(characterName);
    let running: unknown;
    let taken = 0;
    for (; taken < keys.length && !(running instanceof Promise); taken++) {
      const [overlay, key = ''] = [ui.keyTarget(Date.now()), keys[taken]];
      if (pasted && (key !== characters[taken] || !overlay?.takesText)) continue;
      if (!overlay) break;
      running = overlay.press?.(key);
    }
    this.events.changed();
    // What follows the key that closed it is for the session.
    const rest = characters.slice(taken).join('');
    if (running instanceof Promise) this.waitFor(running, rest);
    else if (rest) this.route({ kind: 'text', bytes: toBytes(rest) });
  }

  private toSession(event: InputEvent, tile: Tile): void {
    const typed = isTyped(event);
    if (tile.restorable && isEnter(event)) this.events.restart(tile);
    // While mux paints, it has the terminal mark every paste, whether or not this program asked for that.
    const { screen } = tile;
    if (event.kind === 'paste' && event.part !== 'text' && screen && !screen.modes.paste) return;
    if (event.kind === 'focus' && screen && !screen.modes.focus) return;
    // A report that comes just after a switch was asked for by the session before.
    if (typed || tile.hasContent) this.send(tile, event.bytes, typed);
  }

  private send(tile: Tile, bytes: Uint8Array, typed: boolean): void {
    if (typed) tile.host.client.retry();
    if (typed && tile.readOnly) this.events.notice(`this client is read-only; ${tile.readOnlyAdvice}`);
    if (tile.ending || bytes.length === 0) return;
    if (tile.acceptsInput) {
      if (!tile.attachment?.type(bytes, typed)) this.events.full();
      if (typed) tile.attachment?.skipIfFarBehind();
    } else if (typed) {
      tile.typeAhead ??= new TypeAhead(Date.now());
      tile.typeAhead.add(bytes);
      this.events.changed();
    }
  }
}

function isEnter(event: InputEvent): boolean {
  return event.kind === 'key' ? event.name === 'Enter' : event.kind === 'text' && event.bytes.includes(CR);
}
