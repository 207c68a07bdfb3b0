// Sends each piece of input where it belongs: to a chord, to something that mux has open, or to a session.
import { NO_BYTES, toBytes } from '../../protocol/bytes';
import type { Screen, TerminalReport } from '../../protocol/screen';
import { CR } from '../../terminal/codes';
import { characterName, controlLabel } from '../../terminal/input/keys';
import { encodeMouse, isClick, type Mouse, wheelStep } from '../../terminal/input/mouse';
import { PASTE_END, PASTE_START } from '../../terminal/input/paste';
import { type InputEvent, isTyped } from '../../terminal/input/sequence';
import { unknownChord } from '../actions';
import { type Chord, ChordReader, type Step } from '../chords';
import { type Rect, slotAt } from './layout';
import type { Tile } from './tile';
import { TypeAhead } from './type-ahead';
import type { UiState } from './ui-state';

/** Rows for one notch of the wheel, as terminals scroll. */
const WHEEL_ROWS = 3;

export interface InputRouterEvents {
  /**
   * Where it returns a promise, later input waits for it, so that it reaches the session that the chord switches to.
   */
  chord(chord: Chord<'terminal'>): Promise<void> | undefined;
  restart(tile: Tile): void;
  /** The UI state has changed. */
  changed(): void;
  notice(text: string): void;
  /** The session takes no more input for now. */
  full(): void;
}

export class InputRouter {
  cell: TerminalReport['cell'];
  private prefixAt = 0;
  private readonly chords: ChordReader<'terminal'>;
  private readonly characters = new TextDecoder();
  private steps: Step<'terminal'>[] = [];
  private waiting = false;
  /** The press of the button that is down went to mux, so its drag and release are not the program's either. */
  private ownClick = false;
  /** Where the paste that is arriving began: at a tile, with the type-ahead that held its start, or else in an overlay. */
  private openPaste: { tile?: Tile; typeAhead?: TypeAhead } | undefined;

  constructor(
    private readonly ui: UiState,
    private readonly events: InputRouterEvents,
  ) {
    this.chords = new ChordReader('terminal', ui.prefix);
  }

  /** When the prefix was pressed, if no key has followed it. */
  get prefixPendingSince(): number | undefined {
    return this.chords.pending ? this.prefixAt : undefined;
  }

  feed(events: InputEvent[]): void {
    const steps = events.flatMap((event) => this.chords.feed(event));
    if (steps.some(({ kind }) => kind === 'prefix')) this.prefixAt = Date.now();
    this.steps = this.steps.concat(steps);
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
    if (step.kind === 'chord') {
      this.ui.notices.dismiss(Date.now());
      this.waitFor(this.events.chord(step));
    } else if (step.kind === 'unknown') this.events.notice(unknownChord(controlLabel(this.ui.prefix), step.key));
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
    if (event.kind === 'mouse') this.mouse(event, tile);
    else if (event.kind === 'paste') this.routePaste(event, tile);
    else if (ui.keyTarget(Date.now())) this.toOverlays(event);
    else this.toSession(event, tile);
    if ((isTyped(event) && ui.notices.dismiss(Date.now())) || dismissed) this.events.changed();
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

  private mouse(event: InputEvent & { kind: 'mouse' }, tile: Tile): void {
    const { ui } = this;
    const { mouse } = event;
    if (ui.cover) {
      if (wheelStep(mouse)) ui.cover.scroll?.(wheelStep(mouse));
      this.events.changed();
      return;
    }
    // A session that is passed through may have asked for pixels, which no slot would hold.
    const slot = ui.fullScreenTile ? undefined : slotAt(ui.arrange(), mouse.x, mouse.y);
    const under = ui.fullScreenTile ?? (slot && ui.tiles[slot.index]);
    if (isClick(mouse)) this.ownClick = under !== tile || (slot !== undefined && mouse.y < slot.body.y);
    const wheel = wheelStep(mouse);
    const target = wheel ? under : tile;
    const overlay = target && ui.replacing(target);
    if (this.ownClick && !wheel) {
      if (isClick(mouse)) ui.focus(under);
      this.ownClick = !mouse.release;
      this.events.changed();
    } else if (overlay) {
      overlay.scroll?.(wheel * WHEEL_ROWS);
      this.events.changed();
    } else if (target?.hasContent && !target.screen) this.send(target, event.bytes, isTyped(event));
    else if (target?.hasContent && target.screen) {
      const place = ui.places().get(target);
      const bytes = place && encodeMouse(inSession(mouse, place, target.screen), target.screen.modes, this.cell);
      if (bytes) this.send(target, bytes, isTyped(event));
    }
  }
}

function isEnter(event: InputEvent): boolean {
  return event.kind === 'key' ? event.name === 'Enter' : event.kind === 'text' && event.bytes.includes(CR);
}

/** The session's cell that is under the mouse. A drag that leaves the tile stays at its edge. */
function inSession(mouse: Mouse, place: Rect, { origin, size }: Screen): Mouse {
  const inside = (at: number, length: number) => Math.max(0, Math.min(at, length - 1));
  return {
    ...mouse,
    x: inside(origin.x + inside(mouse.x - place.x, place.cols), size.cols),
    y: inside(origin.y + inside(mouse.y - place.y, place.rows), size.rows),
  };
}
