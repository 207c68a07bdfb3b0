// A tile of the wall: a live crop of one session. It is plain DOM text, since a browser allows too few WebGL contexts
// to give each tile an xterm.
import type { Size } from '../../../protocol/fields';
import { changedLines, type Screen } from '../../../protocol/screen';
import { recolour } from '../../../terminal/paint/recolour';
import type { Attachment, AttachmentEvents, AttachOptions } from '../../core/attachment/attachment';
import { TILE_SIZE_MAX } from '../limits';
import type { SessionRef } from '../messages';
import { find, fromTemplate, make, type Row, setText } from './dom';
import { type Entry, showEntry } from './entries';
import { runsOf } from './sgr';
import { statusOf } from './status/host-status';
import type { Palette } from './theme';

/** A tile is drawn at most this often, which leaves the page time for everything else. */
const PAINT_MS = 80;

/** A cell of the smallest text that can be read, 10 px, in the proportions of wall.css. A larger session is cropped. */
const CELL_MIN = { width: 6.1, height: 12 };

export interface TileContext {
  open(session: SessionRef): void;
  end(entry: Entry): void;
  attach(session: SessionRef, options: AttachOptions, events: AttachmentEvents): Attachment;
  palette(): Palette;
  removed(tile: WallTile): void;
}

export class WallTile implements Row<Entry> {
  readonly element = fromTemplate('#tile-template');
  readonly button = find('.tile', this.element);
  readonly frame = find('.frame', this.element);
  private readonly screen = find('.screen', this.element);
  /** A tile only watches: it has no input, no agent and no say in the session's size. */
  private attachment: Attachment | undefined;
  private shown: Screen | undefined;
  private latest: Screen | undefined;
  private timer: number | undefined;

  constructor(
    private entry: Entry,
    private readonly context: TileContext,
  ) {
    this.button.addEventListener('click', () => context.open(entry.ref));
  }

  removed(): void {
    this.setRoom(undefined);
    this.context.removed(this);
  }

  /** `room` is the space for the tile's text, in pixels. Undefined detaches the tile. */
  setRoom(room: { width: number; height: number } | undefined): void {
    if (!room) {
      this.attachment?.detach();
      this.attachment = undefined;
      return;
    }
    const { ref, session } = this.entry;
    const fitting = (most: number, pixels: number, each: number) =>
      Math.max(Math.min(most, Math.floor(pixels / each)), 1);
    const cols = fitting(Math.min(session.cols, TILE_SIZE_MAX.cols), room.width, CELL_MIN.width);
    const rows = fitting(Math.min(session.rows, TILE_SIZE_MAX.rows), room.height, CELL_MIN.height);
    const view = { kind: 'tile', cols, rows } as const;
    const events = { screen: (screen: Screen) => this.paintSoon(screen), ended: () => this.setRoom(undefined) };
    this.attachment ??= this.context.attach(ref, { view, readOnly: true }, events);
    this.attachment.setView(view);
  }

  show(entry: Entry): void {
    this.entry = entry;
    const { host, session } = entry;
    const title = `End ${session.name}`;
    showEntry(this.button, entry);
    Object.assign(find('.end', this.element), { title, ariaLabel: title, onclick: () => this.context.end(entry) });
    setText(find('.place', this.element), host.state === 'live' ? host.label : `${host.label}, ${statusOf(host).word}`);
  }

  recolour(): void {
    this.shown = undefined;
    if (this.latest) this.paintSoon(this.latest);
  }

  private paintSoon(screen: Screen): void {
    this.latest = screen;
    this.timer ??= window.setTimeout(() => this.paint(), PAINT_MS - (performance.now() % PAINT_MS));
  }

  private paint(): void {
    const { screen } = this;
    const latest = this.latest && {
      ...this.latest,
      lines: this.latest.lines.map((line) => recolour(line, 0, this.latest)),
    };
    const view: Size | undefined = this.attachment?.view;
    this.timer = undefined;
    if (!latest) return;
    const changed = changedLines(this.shown?.lines, latest.lines);
    const rows = latest.lines.length;
    this.shown = latest;
    if (view) screen.style.setProperty('--cols', String(view.cols));
    screen.style.setProperty('--rows', String(rows));
    while (screen.children.length > rows) screen.lastChild?.remove();
    while (screen.children.length < rows) screen.append(make('span'));
    for (const [row, line] of changed) screen.children[row]?.replaceChildren(...this.spansOf(line));
  }

  private spansOf(line: string): HTMLElement[] {
    return runsOf(line, this.context.palette()).map(({ text, style }) => {
      const span = make('span', { textContent: text });
      Object.assign(span.style, style);
      return span;
    });
  }
}
