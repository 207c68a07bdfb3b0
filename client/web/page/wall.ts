// The wall: a tile for each running session, and a line for each host whose sessions are not known.
import { TILES_MAX } from '../limits';
import type { HostView } from '../messages';
import { find, fromTemplate, KeyedList, onClick, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows } from './entries';
import { statusOf } from './host-status';
import type { Palette } from './theme';
import { type TileContext, WallTile } from './tile';

export interface WallActions extends Pick<TileContext, 'open' | 'end' | 'attach'> {
  /** Dials that host again, or shows its question. */
  reach(host: number): void;
}

interface Trouble {
  key: string;
  index: number;
  host: HostView;
}

export class Wall {
  private readonly grid = find('#tiles');
  private readonly tiles = new KeyedList<Entry, WallTile>(this.grid, (entry) => this.createTile(entry));
  private readonly troubles = new KeyedList<Trouble>(find('#troubles'), (trouble) => this.createTrouble(trouble));
  private live = false;
  private palette!: Palette;
  /** What a tile's text may take. All have the same. */
  private room: DOMRectReadOnly | undefined;
  /** The focus was put on the button for want of a tile, and the user has not moved it. */
  private awaitsTile = false;
  private readonly inView = new Set<Element>();
  private readonly visibility: IntersectionObserver;
  private readonly sizes = new ResizeObserver(([change]) => {
    if (change?.contentRect.width) this.room = change.contentRect;
    this.updateLiveTiles();
  });

  constructor(private readonly actions: WallActions) {
    const note = (changes: IntersectionObserverEntry[]) => {
      for (const { target, isIntersecting } of changes) this.inView[isIntersecting ? 'add' : 'delete'](target);
      this.updateLiveTiles();
    };
    this.visibility = new IntersectionObserver(note, { root: find('#wall'), rootMargin: '200px' });
    moveFocusWithArrows(this.grid, '.tile');
    find('#new-button').addEventListener('blur', () => {
      this.awaitsTile = false;
    });
  }

  /** Without `live`, no tile is attached. */
  show(hosts: HostView[], entries: Entry[], { live, filter }: { live: boolean; filter: string }): void {
    const running = entries.filter(({ session }) => !session.ended);
    const troubles = hosts
      .map((host, index) => ({ key: host.label, index, host }))
      .filter(({ host }) => host.state !== 'live' && host.state !== 'empty');
    this.tiles.show(running);
    this.troubles.show(troubles);
    this.live = live;
    this.updateLiveTiles();
    this.grid.style.setProperty('--columns', String(Math.max(2, Math.ceil(Math.sqrt(running.length)))));
    find('#empty').hidden = running.length + troubles.length > 0;
    find('#empty p').hidden = filter !== '';
    const none = entries.length > 0 ? 'No session is running' : 'No sessions yet';
    setText(find('#empty h2'), filter ? 'No running session matches' : none);
    // What had the focus may have gone, or the first tile may have come.
    if (live && (document.activeElement === document.body || (this.awaitsTile && running.length > 0))) this.focus();
  }

  focus(key = ''): void {
    const target: HTMLElement | null = this.tiles.rows.get(key)?.button ?? this.grid.querySelector('button');
    (target ?? find('#new-button')).focus({ preventScroll: key === '' });
    this.awaitsTile = !target;
  }

  recolour(palette: Palette): void {
    this.palette = palette;
    for (const tile of this.tiles.rows.values()) tile.recolour();
  }

  /** Only tiles that are in view, or nearly, are attached. */
  private updateLiveTiles(): void {
    const tiles = [...this.tiles.rows.values()];
    const live = tiles.filter(({ element }) => this.live && this.inView.has(element)).slice(0, TILES_MAX);
    for (const tile of tiles) if (!live.includes(tile)) tile.setRoom(undefined);
    for (const tile of live) tile.setRoom(this.room);
  }

  private createTile(entry: Entry): WallTile {
    const tile = new WallTile(entry, {
      ...this.actions,
      palette: () => this.palette,
      removed: ({ element, frame }) => {
        this.visibility.unobserve(element);
        this.sizes.unobserve(frame);
        this.inView.delete(element);
      },
    });
    this.visibility.observe(tile.element);
    this.sizes.observe(tile.frame);
    return tile;
  }

  private createTrouble({ index }: Trouble): Row<Trouble> {
    const element = fromTemplate('#trouble-template');
    const button = find('button', element);
    onClick('button', () => this.actions.reach(index), element);
    const show = ({ host }: Trouble) => {
      const { problem = 'Connecting…', action } = statusOf(host);
      setText(find('b', element), host.label);
      setText(find('span', element), problem);
      setText(button, action ?? '');
      button.hidden = !action;
    };
    return { element, show };
  }
}
