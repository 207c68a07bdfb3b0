// The wall: a tile for each session. Tiles are plain text scaled by CSS, since a browser allows few WebGL contexts.
import type { ScreenUpdate } from '../../../protocol/screen';
import { TILES_MAX, tileSize } from '../limits';
import type { SessionRef } from '../messages';
import { find, fromTemplate, KeyedList, make, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows, showEntry } from './entries';
import { runsOf } from './sgr';

export interface WallActions {
  open(session: SessionRef): void;
  end(entry: Entry): void;
  /** `visible` has changed. */
  scrolled(): void;
}

function spansOf(line: string): HTMLElement[] {
  return runsOf(line).map(({ text, style }) => {
    const span = make('span', { textContent: text });
    Object.assign(span.style, style);
    return span;
  });
}

class Tile implements Row<Entry> {
  readonly element = fromTemplate('#tile-template');
  readonly button = find('.tile', this.element);
  private readonly screen = find('.screen', this.element);

  constructor(
    readonly ref: SessionRef,
    private readonly actions: WallActions,
    readonly removed: () => void,
  ) {
    this.button.addEventListener('click', () => actions.open(ref));
  }

  show(entry: Entry): void {
    const { label, state } = entry.host;
    const title = `End ${entry.session.name}`;
    showEntry(this.button, entry);
    Object.assign(find('.end', this.element), { title, ariaLabel: title, onclick: () => this.actions.end(entry) });
    setText(find('.place', this.element), state === 'live' ? label : `${label}, reconnecting`);
  }

  paint({ size, changed }: ScreenUpdate): void {
    const { screen } = this;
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
  private readonly tiles = new KeyedList<Entry, Tile>(this.grid, ({ ref }) => this.createTile(ref));
  private readonly inView = new Set<Element>();
  private readonly observer: IntersectionObserver;

  constructor(private readonly actions: WallActions) {
    const note = (changes: IntersectionObserverEntry[]) => {
      for (const { target, isIntersecting } of changes) this.inView[isIntersecting ? 'add' : 'delete'](target);
      actions.scrolled();
    };
    this.observer = new IntersectionObserver(note, { root: find('#wall'), rootMargin: '200px' });
    moveFocusWithArrows(this.grid, '.tile');
  }

  /** The sessions whose tiles are in view, or nearly. */
  get visible(): SessionRef[] {
    const tiles = [...this.tiles.rows.values()].filter(({ element }) => this.inView.has(element));
    return tiles.slice(0, TILES_MAX).map(({ ref }) => ref);
  }

  show(entries: Entry[]): void {
    this.tiles.show(entries);
    this.grid.style.setProperty('--columns', String(Math.max(2, Math.ceil(Math.sqrt(entries.length)))));
  }

  paint(key: string, update: ScreenUpdate): void {
    this.tiles.rows.get(key)?.paint(update);
  }

  focus(key = ''): void {
    const target: HTMLElement | null = this.tiles.rows.get(key)?.button ?? this.grid.querySelector('button');
    (target ?? find('#new-button')).focus();
  }

  private createTile(ref: SessionRef): Tile {
    const tile = new Tile(ref, this.actions, () => {
      this.observer.unobserve(tile.element);
      this.inView.delete(tile.element);
    });
    this.observer.observe(tile.element);
    return tile;
  }
}
