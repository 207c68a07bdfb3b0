// The wall: a tile for each session. Tiles are plain text scaled by CSS, since a browser allows few WebGL contexts.
import { type Screen, screenUpdate } from '../../../protocol/screen';
import type { Attachment, AttachmentEvents, AttachOptions } from '../../core/attachment';
import { TILES_MAX, tileSize } from '../limits';
import type { SessionRef } from '../messages';
import { find, fromTemplate, KeyedList, make, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows, showEntry } from './entries';
import { runsOf } from './sgr';

/** A tile is drawn at most this often, which leaves the page time for everything else. */
const PAINT_MS = 80;

export interface WallActions {
  open(session: SessionRef): void;
  end(entry: Entry): void;
  attach(session: SessionRef, options: AttachOptions, events: AttachmentEvents): Attachment;
  rang(key: string): void;
}

function spansOf(line: string): HTMLElement[] {
  return runsOf(line).map(({ text, style }) => {
    const span = make('span', { textContent: text });
    Object.assign(span.style, style);
    return span;
  });
}

class WallTile implements Row<Entry> {
  readonly element = fromTemplate('#tile-template');
  readonly button = find('.tile', this.element);
  private readonly screen = find('.screen', this.element);

  /** A tile only watches: it has no input, no agent and no say in the session's size. */
  private attachment: Attachment | undefined;
  private shown: Screen | undefined;
  private latest: Screen | undefined;

  constructor(
    private entry: Entry,
    private readonly actions: WallActions,
    private readonly onRemoved: () => void,
  ) {
    this.button.addEventListener('click', () => actions.open(entry.ref));
  }

  removed(): void {
    this.setLive(false);
    this.onRemoved();
  }

  setLive(live: boolean): void {
    const { ref, key, session } = this.entry;
    const view = { kind: 'tile', ...tileSize(session) } as const;
    if (!live) {
      this.attachment?.detach();
      this.attachment = undefined;
      return;
    }
    this.attachment ??= this.actions.attach(
      ref,
      { view, readOnly: true },
      {
        screen: (screen) => {
          if (this.latest === this.shown) setTimeout(() => this.paint(), PAINT_MS - (performance.now() % PAINT_MS));
          this.latest = screen;
        },
        bell: () => this.actions.rang(key),
        ended: () => this.setLive(false),
      },
    );
    this.attachment.setView(view);
  }

  show(entry: Entry): void {
    this.entry = entry;
    const { label, state } = entry.host;
    const title = `End ${entry.session.name}`;
    showEntry(this.button, entry);
    Object.assign(find('.end', this.element), { title, ariaLabel: title, onclick: () => this.actions.end(entry) });
    setText(find('.place', this.element), state === 'live' ? label : `${label}, reconnecting`);
  }

  private paint(): void {
    const { screen, latest } = this;
    if (!latest) return;
    const { size, changed } = screenUpdate(0, this.shown, latest);
    this.shown = latest;
    const { cols, rows } = tileSize(size);
    screen.style.setProperty('--cols', String(cols));
    screen.style.setProperty('--rows', String(rows));
    while (screen.children.length > rows) screen.lastChild?.remove();
    while (screen.children.length < rows) screen.append(make('span'));
    for (const [row, line] of changed) screen.children[row]?.replaceChildren(...spansOf(line));
  }
}

export class Wall {
  private readonly grid = find('#tiles');
  private readonly tiles = new KeyedList<Entry, WallTile>(this.grid, (entry) => this.createTile(entry));
  private live = false;
  private readonly inView = new Set<Element>();
  private readonly observer: IntersectionObserver;

  constructor(private readonly actions: WallActions) {
    const note = (changes: IntersectionObserverEntry[]) => {
      for (const { target, isIntersecting } of changes) this.inView[isIntersecting ? 'add' : 'delete'](target);
      this.updateLiveTiles();
    };
    this.observer = new IntersectionObserver(note, { root: find('#wall'), rootMargin: '200px' });
    moveFocusWithArrows(this.grid, '.tile');
  }

  /** Without `live`, no tile is attached. */
  show(entries: Entry[], { live }: { live: boolean }): void {
    this.tiles.show(entries);
    this.live = live;
    this.updateLiveTiles();
    this.grid.style.setProperty('--columns', String(Math.max(2, Math.ceil(Math.sqrt(entries.length)))));
  }

  focus(key = ''): void {
    const target: HTMLElement | null = this.tiles.rows.get(key)?.button ?? this.grid.querySelector('button');
    (target ?? find('#new-button')).focus();
  }

  /** Only tiles that are in view, or nearly, are attached. */
  private updateLiveTiles(): void {
    const tiles = [...this.tiles.rows.values()];
    const live = tiles.filter(({ element }) => this.live && this.inView.has(element)).slice(0, TILES_MAX);
    for (const tile of tiles) if (!live.includes(tile)) tile.setLive(false);
    for (const tile of live) tile.setLive(true);
  }

  private createTile(entry: Entry): WallTile {
    const tile = new WallTile(entry, this.actions, () => {
      this.observer.unobserve(tile.element);
      this.inView.delete(tile.element);
    });
    this.observer.observe(tile.element);
    return tile;
  }
}
