// The wall: a tile for each running session, in sections, and a line for each host whose sessions are not known.
import { TILES_MAX } from '../limits';
import type { HostView } from '../messages';
import { find, fromTemplate, KeyedList, make, onClick, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows } from './entries';
import { blockedSection, byWorkspace, followedBy, isEntry, type Line, type SectionHeading } from './list/sections';
import { statusOf } from './status/host-status';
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

function createHeading({ title, member }: SectionHeading): Row<Line> {
  const element = make('h2', { textContent: title });
  if (member) element.append(' ', make('small', { textContent: member.host.label }));
  return { element, show: () => {} };
}

export class Wall {
  private readonly grid = find('#tiles');
  private readonly lines = new KeyedList<Line>(this.grid, (line) =>
    isEntry(line) ? this.createTile(line) : createHeading(line),
  );
  private readonly troubles = new KeyedList<Trouble>(find('#troubles'), (trouble) => this.createTrouble(trouble));
  private live = false;
  private palette!: Palette;
  /** The space for a tile's text, which is the same for all tiles. */
  private room: DOMRectReadOnly | undefined;
  /** The "new session" button has the focus only because there was no tile to focus. */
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
    const { sections, alone } = byWorkspace(running);
    this.lines.show(followedBy([...blockedSection(running), ...sections], 'Other sessions', alone));
    this.troubles.show(troubles);
    this.live = live;
    this.updateLiveTiles();
    this.grid.style.setProperty('--columns', String(Math.max(2, Math.ceil(Math.sqrt(running.length)))));
    find('#empty').hidden = running.length + troubles.length > 0;
    find('#empty p').hidden = filter !== '';
    const none = entries.length > 0 ? 'No session is running' : 'No sessions yet';
    setText(find('#empty h2'), filter ? 'No running session matches' : none);
    // The focused element may have been removed, or the first tile may have appeared.
    if (live && (document.activeElement === document.body || (this.awaitsTile && running.length > 0))) this.focus();
  }

  focus(key = ''): void {
    const target = (this.lines.rows.get(key)?.element ?? this.grid).querySelector('button');
    (target ?? find('#new-button')).focus({ preventScroll: key === '' });
    this.awaitsTile = !target;
  }

  recolour(palette: Palette): void {
    this.palette = palette;
    for (const tile of this.tiles) tile.recolour();
  }

  private get tiles(): WallTile[] {
    return [...this.lines.rows.values()].filter((row) => row instanceof WallTile);
  }

  /** Only tiles that are in view, or nearly, are attached. */
  private updateLiveTiles(): void {
    const { tiles } = this;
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
