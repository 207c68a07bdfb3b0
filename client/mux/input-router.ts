// Sends each piece of input where it belongs: to a chord, to something that mux has open, or to a session.
import { toBytes } from '../../protocol/bytes';
import type { Screen, TerminalReport } from '../../protocol/screen';
import { CR } from '../../terminal/codes';
import { characterName } from '../../terminal/input/keys';
import { encodeMouse, isClick, type Mouse, wheelStep } from '../../terminal/input/mouse';
import { type InputEvent, isTyped } from '../../terminal/input/sequence';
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
  giveUp(): void;
  restart(tile: Tile): void;
  /** The UI state has changed. */
  changed(): void;
  notice(text: string): void;
  /** The session takes no more input for now. */
  full(): void;
}

export class InputRouter {
  cell: TerminalReport['cell'];
  private readonly chords: ChordReader<'terminal'>;
  private readonly characters = new TextDecoder();
  private steps: Step<'terminal'>[] = [];
  private waiting = false;
  /** The press of the button that is down went to mux, so its drag and release are not the program's either. */
  private ownClick = false;
  /** Where the paste that is arriving began: at a tile, with the type-ahead that held its start, or else in an overlay. */
  private paste: { tile?: Tile; typeAhead?: TypeAhead } | undefined;

  constructor(
    private readonly ui: UiState,
    private readonly events: InputRouterEvents,
  ) {
    this.chords = new ChordReader('terminal', ui.prefix);
  }

  get prefixPending(): boolean {
    return this.chords.pending;
  }

  feed(events: InputEvent[]): void {
    this.steps = this.steps.concat(events.flatMap((event) => this.chords.feed(event)));
    this.drain();
  }

  private drain(): void {
    let done = 0;
    while (!this.waiting && done < this.steps.length) this.take(this.steps[done++] as Step<'terminal'>);
    this.steps = this.steps.slice(done);
  }

  private take(step: Step<'terminal'>): void {
    if (step.kind === 'chord') this.runChord(step);
    else if (step.kind !== 'prefix') this.route(step);
    else if (this.ui.prefixGivesUp(Date.now())) this.events.giveUp();
  }

  private runChord(chord: Chord<'terminal'>): void {
    const running = this.events.chord(chord);
    this.waiting = running !== undefined;
    void running?.then(() => {
      this.waiting = false;
      this.drain();
    });
  }

  private route(event: InputEvent): void {
    const { ui } = this;
    const tile = ui.focused;
    if (!tile) return;
    if (event.kind === 'mouse') this.mouse(event, tile);
    else if (event.kind === 'paste') this.routePaste(event, tile);
    else if (ui.keyTarget(Date.now())) this.toOverlays(event);
    else this.toSession(event, tile);
    if (isTyped(event) && ui.notices.dismiss(Date.now())) this.events.changed();
  }

  /** All of a paste goes where its start went, or nowhere. Without its start, the rest would run as if typed. */
  private routePaste(event: InputEvent & { kind: 'paste' }, focused: Tile): void {
    const starts = event.part === 'start';
    if (starts) this.paste = { tile: this.ui.keyTarget(Date.now()) ? undefined : focused };
    const { tile, typeAhead } = this.paste ?? {};
    if (!tile) this.toOverlays(event);
    else if (!typeAhead?.dropped) this.toSession(event, tile);
    if (starts && this.paste) this.paste.typeAhead = tile?.typeAhead;
  }

  /** A paste only ever adds text to a line. */
  private toOverlays(event: InputEvent): void {
    if (!isTyped(event)) return;
    const { ui } = this;
    const pasted = event.kind === 'paste';
    const isText = event.kind === 'text' || (pasted && event.part === 'text');
    const characters = isText ? [...this.characters.decode(event.bytes, { stream: true })] : [];
    const keys = event.kind === 'key' ? [event.name] : characters.map(characterName);
    let rest = '';
    for (const [index, key] of keys.entries()) {
      const overlay = ui.keyTarget(Date.now());
      if (pasted && (key !== characters[index] || !overlay?.takesText)) continue;
      if (overlay) overlay.press?.(key);
      else {
        rest = characters.slice(index).join('');
        break;
      }
    }
    this.events.changed();
    // What follows the key that closed it is for the session.
    if (rest) this.route({ kind: 'text', bytes: toBytes(rest) });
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
    if (typed && tile.readOnly) this.events.notice('this client is read-only; attach without --read-only to type');
    if (tile.ending) return;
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
