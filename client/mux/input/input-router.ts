// Routes each input event to a chord, an overlay or a session.

import { NO_BYTES, toBytes, toText } from '../../../protocol/bytes';
import { CR } from '../../../terminal/codes';
import { encodeKey } from '../../../terminal/input/encode';
import { characterName } from '../../../terminal/input/keys';
import { isModified, latinKey } from '../../../terminal/input/layouts';
import { PASTE_END, PASTE_START } from '../../../terminal/input/paste';
import { type InputEvent, isTyped } from '../../../terminal/input/sequence';
import { type Chord, type ChordAction, ChordReader, type Step } from '../../chords';
import { TypeAhead } from '../../core/attachment/type-ahead';
import { type Tile, TYPING_PAUSE_MS } from '../tile';
import type { UiState } from '../ui-state';
import { MouseRouter, type MouseRouterEvents } from './mouse-router';

/** The most queued actions that programs have requested. It is more than it takes to fill a split. */
const ASKED_MAX = 256;

export interface InputRouterEvents extends Omit<MouseRouterEvents, 'send' | 'pasteCopied'> {
  /** If this returns a promise, later input waits for it, and so reaches the session that the chord switches to. */
  chord(chord: Chord<'terminal'>): Promise<void> | undefined;
  restart(tile: Tile): void;
  notice(text: string): void;
  /** The session's input queue is full. */
  full(): void;
}

export class InputRouter {
  readonly mouse: MouseRouter;
  private prefixAt = 0;
  private readonly chords: ChordReader<'terminal'>;
  private readonly characters = new TextDecoder();
  private steps: Step<'terminal'>[] = [];
  private waiting = false;
  /** Where the current paste began: at a tile, perhaps in its type-ahead buffer, or else in an overlay. */
  private openPaste: { tile?: Tile; typeAhead?: TypeAhead } | undefined;

  constructor(
    private readonly ui: UiState,
    private readonly events: InputRouterEvents,
  ) {
    this.chords = new ChordReader(ui.keymap);
    this.mouse = new MouseRouter(ui, {
      ...events,
      send: (tile, bytes, typed) => this.send(tile, bytes, typed),
      pasteCopied: () => this.waitFor(events.chord({ kind: 'chord', action: 'paste', key: '' })),
    });
  }

  /** When the prefix was pressed, if no key has followed it. */
  get prefixPendingSince(): number | undefined {
    return this.chords.pending ? this.prefixAt : undefined;
  }

  feed(events: InputEvent[]): void {
    const steps = this.chords.feed(events, Date.now());
    for (const step of steps) {
      if (step.kind === 'prefix') this.prefixAt = Date.now();
      else if (step.kind === 'chord') step.begunAt = step.bare ? Date.now() : this.prefixAt;
    }
    this.steps = this.steps.concat(steps);
    this.drain();
  }

  /** Queues an action that a program has requested, as if the user had pressed its chord. */
  perform(action: ChordAction<'terminal'>): void {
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
    if (step.kind === 'prefix' || step.kind === 'chord') this.mouse.settle();
    if (step.kind === 'chord' && step.bare && this.ui.passesBareKey(step, Date.now())) this.route(step.bare);
    else if (step.kind === 'chord') {
      this.ui.notices.dismiss(Date.now());
      this.waitFor(this.events.chord(step));
    } else if (step.kind === 'unknown') this.events.notice(this.ui.keymap.unknownChord(step.key));
    else if (step.kind !== 'prefix') this.route(step);
  }

  /** Holds later input until the promise settles. The text in `rest` is then routed first. */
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
    // Dismiss the label before routing, since this keystroke may cause a switch that shows a new label.
    const dismissed = isTyped(event) && ui.switchLabel.dismiss(Date.now());
    if (event.kind !== 'mouse' && isTyped(event)) this.mouse.settle();
    if (this.leavesHistory(event, tile)) return;
    if (event.kind === 'mouse') this.mouse.route(event, tile);
    else if (event.kind === 'paste') this.routePaste(event, tile);
    else if (ui.keyTarget(Date.now())) this.toOverlays(event);
    else this.toSession(event, tile);
    if ((isTyped(event) && ui.notices.dismiss(Date.now())) || dismissed) this.events.changed();
  }

  /** Closes the scroll view when the user types. Returns true for `q` and Escape, which only close it, as in tmux. */
  private leavesHistory(event: InputEvent, focused: Tile): boolean {
    const { ui } = this;
    const isForTile = event.kind !== 'mouse' && isTyped(event) && ui.replacing(focused) && !ui.keyTarget(Date.now());
    if (!isForTile || ui.close(({ tile, closesOnTyping }) => tile === focused && closesOnTyping).length === 0)
      return false;
    this.events.changed();
    return event.kind === 'text'
      ? toText(event.bytes) === 'q'
      : event.kind === 'key' && /^(q|Escape)$/.test(event.name);
  }

  /**
   * The whole of a paste goes where its start went, or is dropped. Without the start marker, the rest would run as if
   * typed.
   */
  private routePaste(event: InputEvent & { kind: 'paste' }, focused: Tile): void {
    const starts = event.part === 'start';
    if (starts) this.openPaste = { tile: this.ui.keyTarget(Date.now()) ? undefined : focused };
    const { tile, typeAhead } = this.openPaste ?? {};
    if (!tile) this.toOverlays(event);
    else if (!typeAhead?.dropped) this.toSession(event, tile);
    if (starts && this.openPaste) this.openPaste.typeAhead = tile?.typeAhead;
  }

  /** Sends keystrokes to the topmost overlay. Pasted text can add characters to a line, but never acts as a command. */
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
      const latin = (event.kind === 'key' && event.latin) || latinKey(key);
      running = overlay.press?.(isModified(key) ? latin : key, latin);
    }
    this.events.changed();
    // Text after the keystroke that closed the overlay goes to the session.
    const rest = characters.slice(taken).join('');
    if (running instanceof Promise) this.waitFor(running, rest);
    else if (rest) this.route({ kind: 'text', bytes: toBytes(rest) });
  }

  /** In a synchronized window, what is typed goes to every tile in sight. */
  private toSession(event: InputEvent, tile: Tile): void {
    const { ui } = this;
    this.toTile(event, tile);
    if (!tile.synchronized || ui.onWall || tile.ending || !isTyped(event)) return;
    for (const other of ui.places().keys())
      if (other !== tile && !other.ending) this.toTile(reencoded(event, tile, other), other);
  }

  private toTile(event: InputEvent, tile: Tile): void {
    const typed = isTyped(event);
    const paused = Date.now() >= tile.pausesAt;
    if (typed) tile.pausesAt = Date.now() + TYPING_PAUSE_MS;
    if (typed) tile.enteredAt = isEnter(event, -1) ? Date.now() : 0;
    if (paused && this.ui.mayRestart(tile) && isEnter(event)) this.events.restart(tile);
    // While mux paints, it keeps bracketed paste on in the terminal, so drop the markers unless the program wants them.
    const { screen } = tile;
    if (event.kind === 'paste' && event.part !== 'text' && screen && !screen.modes.paste) return;
    if (event.kind === 'focus' && screen && !screen.modes.focus) return;
    // Drop a terminal report that arrives just after a switch, since the previous session asked for it.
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

/** The terminal encodes keys as the focused tile's program has asked, and another program may have asked otherwise. */
function reencoded(event: InputEvent, from: Tile, to: Tile): InputEvent {
  const [own, other] = [from.screen?.modes, to.screen?.modes];
  const same = (['cursorKeys', 'kittyFlags', 'modifyOtherKeys'] as const).every(
    (mode) => own?.[mode] === other?.[mode],
  );
  if (event.kind !== 'key' || same) return event;
  return { ...event, bytes: toBytes(encodeKey(event.name, other?.cursorKeys ?? false) ?? '') };
}

/** `at` is the place to look at in a run of text. */
function isEnter(event: InputEvent, at = 0): boolean {
  return event.kind === 'key' ? event.name === 'Enter' : event.kind === 'text' && event.bytes.at(at) === CR;
}
