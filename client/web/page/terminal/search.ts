// The search bar above the terminal. It looks upwards first, from the newest line.
import { SearchAddon } from '@xterm/addon-search';
import type { Terminal } from '@xterm/xterm';
import { find, onClick } from '../dom';
import type { Palette } from '../theme';
import type { Stage } from './stage';

export class Search {
  private readonly addon = new SearchAddon();
  readonly bar = find('#search');
  private readonly field = find<HTMLInputElement>('#search-text');
  private readonly count = find('#search-count');

  constructor(
    private readonly xterm: Terminal,
    private readonly stage: Stage,
    private readonly palette: () => Palette,
  ) {
    xterm.loadAddon(this.addon);
    this.addon.onDidChangeResults(({ resultIndex, resultCount }) => {
      const position = resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;
      this.count.textContent = resultCount > 0 ? position : 'None';
    });
    // While the addon has a search, it selects the match again at each piece of output, whatever the user has selected.
    xterm.textarea?.addEventListener('focus', () => this.forget());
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
    this.forget();
  }

  private forget(): void {
    this.count.textContent = '';
    this.addon.clearDecorations();
  }

  private leave(): void {
    this.close();
    this.stage.revealCursor();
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
    const { start } = this.xterm.getSelectionPosition() ?? {};
    if (start) this.stage.reveal({ x: start.x, y: start.y - this.xterm.buffer.active.viewportY });
  }
}
