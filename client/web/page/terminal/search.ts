// The search bar over the terminal. It looks upwards first, from the newest line.
import { SearchAddon } from '@xterm/addon-search';
import type { Terminal } from '@xterm/xterm';
import { find, onClick } from '../dom';
import type { Palette } from '../theme';

export class Search {
  private readonly addon = new SearchAddon();
  private readonly bar = find('#search');
  private readonly field = find<HTMLInputElement>('#search-text');
  private readonly count = find('#search-count');

  constructor(
    private readonly xterm: Terminal,
    private readonly palette: () => Palette,
  ) {
    xterm.loadAddon(this.addon);
    this.addon.onDidChangeResults(({ resultIndex, resultCount }) => {
      const position = resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;
      this.count.textContent = resultCount > 0 ? position : 'None';
    });
    this.field.addEventListener('input', () => this.go('findPrevious'));
    this.field.addEventListener('keydown', ({ key, shiftKey }) => {
      if (key === 'Enter') this.go(shiftKey ? 'findNext' : 'findPrevious');
    });
    this.bar.addEventListener('keydown', ({ key }) => key === 'Escape' && this.leave());
    onClick('#search-up', () => this.go('findPrevious'));
    onClick('#search-down', () => this.go('findNext'));
    onClick('#search-close', () => this.leave());
  }

  open(): void {
    this.bar.hidden = false;
    this.field.focus();
    this.field.select();
  }

  close(): void {
    this.bar.hidden = true;
    this.count.textContent = '';
    this.addon.clearDecorations();
  }

  private leave(): void {
    this.close();
    this.xterm.focus();
  }

  /** As in less, the case counts only where the text has a capital. */
  private go(direction: 'findNext' | 'findPrevious'): void {
    const text = this.field.value;
    const { match, cursor } = this.palette();
    const rulers = { matchOverviewRuler: match, activeMatchColorOverviewRuler: cursor };
    const decorations = { matchBackground: match, activeMatchBorder: cursor, ...rulers };
    this.addon[direction](text, { caseSensitive: text !== text.toLowerCase(), decorations });
    if (!text) this.count.textContent = '';
  }
}
