// The search bar above the terminal. It looks upwards first, from the newest line.
//
// The current match is whichever one the terminal has selected, so the search itself holds no position that output or
// a resize could spoil. Only the user moves that selection. xterm's search add-on cannot be used, because it selects
// its match again after output, in the middle of a drag too, and counts only when the output pauses.
import type { IDisposable, Terminal } from '@xterm/xterm';
import { find, onClick, setText } from '../dom';
import type { Palette } from '../theme';
import { isInViewport, linesOf, selectBetween } from './lines';
import { comparedWith, findMatches, highlightMatches, type Match } from './matches';
import type { ScrollBox } from './scroll-box';

/** The matches are counted again at most this often, and in at most this share of the page's time. */
const RECOUNT = { ms: 200, share: 0.1 };

export class Search {
  readonly bar = find('#search');
  private readonly field = find<HTMLInputElement>('#search-text');
  private readonly count = find('#search-count');
  private highlights: IDisposable[] = [];
  private frame: number | undefined;
  private timer: number | undefined;
  private scanMs = 0;

  constructor(
    private readonly xterm: Terminal,
    private readonly scrollBox: ScrollBox,
    private readonly palette: () => Palette,
  ) {
    for (const onChange of [xterm.onWriteParsed, xterm.onResize, xterm.onSelectionChange]) onChange(this.refresh);
    xterm.onScroll(() => this.text && this.highlightSoon());
    this.field.addEventListener('input', () => this.go('here'));
    this.field.addEventListener('keydown', (event) => {
      const key = event.key === 'Enter' ? (event.shiftKey ? 'ArrowDown' : 'ArrowUp') : event.key;
      if (event.isComposing || (key !== 'ArrowUp' && key !== 'ArrowDown')) return;
      event.preventDefault();
      this.go(key === 'ArrowUp' ? 'up' : 'down');
    });
    this.bar.addEventListener('keydown', ({ key, isComposing }) => key === 'Escape' && !isComposing && this.leave());
    onClick('#search-up', () => this.go('up'));
    onClick('#search-down', () => this.go('down'));
    onClick('#search-close', () => this.leave());
  }

  /** The bar is open, and the user has not gone back to the terminal. */
  get hasKeyboard(): boolean {
    return !this.bar.hidden && document.activeElement !== this.xterm.textarea;
  }

  /** The bar is open, and its match is in view. */
  get showsMatch(): boolean {
    const start = this.text && this.xterm.getSelectionPosition()?.start;
    return start ? isInViewport(this.xterm, start.y) : false;
  }

  open(): void {
    this.bar.hidden = false;
    this.field.focus();
    this.field.select();
    this.refresh();
  }

  close(): void {
    this.bar.hidden = true;
    setText(this.count, '');
    this.highlightSoon();
  }

  /** Takes a key of the key row, by its name. */
  press(name: string): void {
    const { field } = this;
    if (name === 'Escape') this.leave();
    else if (name === 'Up' || name === 'Down') this.go(name === 'Up' ? 'up' : 'down');
    else if (name === 'Left' || name === 'Right') {
      field.focus();
      getSelection()?.modify('move', name.toLowerCase(), 'character');
    }
  }

  /** A match never spans lines, so only the first line of the text is taken. */
  paste(text: string): void {
    const { field } = this;
    field.focus();
    field.setRangeText(/.+/.exec(text)?.[0] ?? '', field.selectionStart ?? 0, field.selectionEnd ?? 0, 'end');
    this.go('here');
  }

  revealMatch(): void {
    const { xterm } = this;
    const start = xterm.getSelectionPosition()?.start;
    if (!start) return;
    if (!isInViewport(xterm, start.y)) xterm.scrollToLine(Math.max(start.y - Math.floor(xterm.rows / 2), 0));
    this.scrollBox.reveal({ x: start.x, y: start.y - xterm.buffer.active.viewportY });
  }

  /** Brings the highlights and the count up to date. */
  readonly refresh = (): void => {
    if (!this.text) return;
    this.highlightSoon();
    const recount = () => {
      this.timer = undefined;
      this.showCount(this.scan());
    };
    this.timer ??= window.setTimeout(recount, Math.max(RECOUNT.ms, this.scanMs / RECOUNT.share));
  };

  private get text(): string {
    return this.bar.hidden ? '' : this.field.value;
  }

  private leave(): void {
    this.close();
    this.scrollBox.revealCursor();
    this.xterm.focus();
  }

  /** `here` stays on the current match if that still matches. */
  private go(where: 'up' | 'down' | 'here'): void {
    const matches = this.scan();
    const compare = this.comparedWithSelection();
    const match =
      where === 'down'
        ? (matches.find((each) => compare(each) > 0) ?? matches[0])
        : (matches.findLast((each) => compare(each) < (where === 'here' ? 1 : 0)) ?? matches.at(-1));
    if (match) selectBetween(this.xterm, match.line.pointAt(match.start), match.line.pointAt(match.end));
    else this.xterm.clearSelection();
    this.revealMatch();
    this.showCount(matches);
    this.highlightSoon();
  }

  private scan(): Match[] {
    const began = performance.now();
    const matches = this.text ? findMatches(linesOf(this.xterm), this.text) : [];
    this.scanMs = performance.now() - began;
    return matches;
  }

  /** Without a selection, every match is an earlier one. */
  private comparedWithSelection(): (match: Match) => number {
    const start = this.xterm.getSelectionPosition()?.start;
    return start ? comparedWith(this.xterm, start) : () => -1;
  }

  private showCount(matches: Match[]): void {
    const compare = this.comparedWithSelection();
    const index = matches.findIndex((match) => compare(match) === 0);
    const found = index < 0 ? `${matches.length} found` : `${index + 1} of ${matches.length}`;
    setText(this.count, this.text && (matches.length > 0 ? found : 'None'));
  }

  private highlightSoon(): void {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      for (const highlight of this.highlights) highlight.dispose();
      this.highlights = highlightMatches(this.xterm, this.text, this.palette().match);
    });
  }
}
