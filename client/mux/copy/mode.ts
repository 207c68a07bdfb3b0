// Copy mode: searching, selecting and copying in a session's history, while the session runs on.
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { latinKey } from '../../../terminal/input/layouts';
import { unstyled } from '../../../terminal/paint/line';
import { LineEditor } from '../line-editor';
import type { Drag, Overlay } from '../overlays/overlay';
import { type CharacterJump, toCharacter } from './jumps';
import type { HistoryPage } from './loader';
import { Pager } from './pager';
import { drawCopyMode } from './picture';
import { copiedOnRelease, dragged, type Selected, type Selection, type Shape, selected } from './selection';
import { type CellPosition, compare, HistoryText, searchPattern } from './text';

/** The largest repeat count. No history has more lines. */
const COUNT_MAX = 999_999;

/** The most keystrokes that wait for history to arrive. Nobody types further ahead. */
const WAITING_MAX = 1024;

export interface CopyEvents {
  /** Asks for the history again, which is then given to `load`. */
  fetch(): void;
  /** Copy mode is over, with the text to copy if there is any. */
  close(text?: string): void;
}

const LEAVE = ['q', 'Escape', 'C-c'];
const SHAPES: Record<string, Shape> = { v: 'characters', V: 'lines', 'C-v': 'block' };

export class CopyMode implements Overlay {
  private pager: Pager | undefined;
  /** Keystrokes that wait for history to arrive. Undefined when none is awaited. */
  private waiting: string[] | undefined = [];
  /** About how many rows are still to come, above those that the pager has. */
  private older = 0;
  /** The first keystroke in `waiting` has been tried, and needs older rows. */
  private blocked = false;
  /** `bySpace`: the selection was begun with Space as in tmux, so `v` toggles a block. */
  private selection: (Selection & { bySpace?: boolean }) | undefined;
  /** `f`, `F`, `t` or `T` was pressed, and the character to jump to comes next. */
  private jumpKey: string | undefined;
  private lastJump: CharacterJump | undefined;
  private search: { pattern: RegExp; by: 1 | -1 } | undefined;
  private prompt: LineEditor | undefined;
  private count: number | undefined;
  /** `y` was pressed with nothing selected, and copies what the next motion covers. */
  private yanking = false;
  private message = '';
  private outdated = false;
  /** The cell where the mouse's button was pressed. */
  private pressed: CellPosition | undefined;

  /** Keystrokes wait until `load` is called. */
  constructor(
    private rows: number,
    private readonly events: CopyEvents,
  ) {}

  load({ lines, wrapped, cursor, older }: HistoryPage): void {
    const lastUsed = lines.findLastIndex((line) => unstyled(line).trim() !== '');
    const text = new HistoryText(lines.slice(0, Math.max(cursor.y, lastUsed) + 1), wrapped);
    this.pager = new Pager(text, this.height, { row: cursor.y, cell: cursor.x });
    this.outdated = false;
    this.resume(older);
  }

  loadOlder({ lines, wrapped, older }: Pick<HistoryPage, 'lines' | 'wrapped' | 'older'>): void {
    const { pager, selection } = this;
    if (!pager) return;
    const shifted = ({ row, cell }: CellPosition) => ({ row: row + lines.length, cell });
    pager.text.prepend(lines, wrapped);
    pager.cursor = shifted(pager.cursor);
    pager.top += lines.length;
    if (selection) selection.anchor = shifted(selection.anchor);
    this.pressed &&= shifted(this.pressed);
    this.resume(older);
  }

  /** The session has written more since the history was fetched. */
  noteOutput(): void {
    this.outdated = true;
  }

  get takesText(): boolean {
    return this.prompt !== undefined;
  }

  /** A search and a jump take the character that was typed, and a command goes by the key's place. */
  press(typed: string, key = latinKey(typed)): void {
    this.message = '';
    if (this.prompt) this.prompt.press(typed);
    else if (this.waiting?.length === Number(this.blocked) && LEAVE.includes(key)) this.close();
    else if (this.waiting) this.waiting = [...this.waiting, typed].slice(0, WAITING_MAX);
    else if (this.jumpKey && this.pager) this.finishJump(this.pager, this.jumpKey, typed);
    else if (/^[fFtT]$/.test(key)) this.jumpKey = key;
    else if (/^\d$/.test(key) && (key !== '0' || this.count)) {
      this.count = Math.min((this.count ?? 0) * 10 + Number(key), COUNT_MAX);
    } else if (this.pager && this.needsOlder(this.pager, key)) {
      this.waiting = [key];
      this.blocked = true;
    } else if (this.pager) {
      const { count } = this;
      this.count = undefined;
      if (this.yanking) this.yank(this.pager, key, count);
      else this.command(this.pager, key, count);
    }
  }

  scroll(rows: number): void {
    this.pager?.scroll(rows);
  }

  /** A single click only moves the cursor. */
  drag({ phase, at, unit }: Drag): void {
    const { pager } = this;
    if (!pager) return;
    const { text } = pager;
    const place = text.cellAt(Math.max(Math.min(pager.top + at.y, text.lastRow), 0), at.x);
    if (phase === 'press') [this.pressed, this.selection] = [place, undefined];
    const { cursor, ...selection } = dragged(text, this.pressed ?? place, place, unit);
    if (unit !== 'cell' || phase === 'move') this.selection = selection;
    pager.moveTo(cursor);
    // The cursor stops at a row's last character, and the selection goes on over any blanks after that.
    if (phase === 'release' && this.selection) this.close(copiedOnRelease(selected(text, selection, cursor, 0), unit));
  }

  picture(size: Size): Pick<Screen, 'lines' | 'cursor'> {
    const { pager, prompt } = this;
    this.rows = size.rows;
    pager?.resize(this.height);
    const selection = pager && this.selected(pager);
    const view = { pager, prompt, selection, pattern: this.search?.pattern, hint: this.hint(), older: this.older };
    return drawCopyMode(view, size);
  }

  /** The last row is the status line. */
  private get height(): number {
    return Math.max(this.rows - 1, 1);
  }

  private hint(): string {
    if (this.waiting) return 'loading the history';
    if (this.message) return this.message;
    if (this.yanking) return 'y again copies the line; or a motion';
    if (this.selection) return 'y copies, Escape lets go';
    return `${this.outdated ? 'G shows new output; ' : ''}/ ? search, v V Ctrl-V select, y copy, q leave`;
  }

  private resume(older: HistoryPage['older']): void {
    const keys = this.waiting ?? [];
    this.older = older?.rows ?? 0;
    this.waiting = undefined;
    this.blocked = false;
    for (const key of keys) this.press(key);
  }

  /** Whether the key may lead above the rows that have arrived. */
  private needsOlder({ text, cursor, height }: Pager, key: string): boolean {
    const { older, count, search } = this;
    if (older === 0 || LEAVE.includes(key)) return false;
    if (['g', '<', 'Home', '{', '%'].includes(key) || (count && ['G', '>', 'End', 'n', 'N'].includes(key))) return true;
    if (!search || (key !== 'n' && key !== 'N')) return cursor.row < (count ?? 1) * height;
    const by = key === 'n' ? search.by : (-search.by as 1 | -1);
    const found = text.find(search.pattern, cursor, by);
    return !found || by * compare(found, cursor) <= 0;
  }

  private fetch(): void {
    this.waiting = [];
    this.blocked = false;
    this.events.fetch();
  }

  private close(text?: string): void {
    this.pager = this.waiting = undefined;
    this.events.close(text);
  }

  private command(pager: Pager, key: string, count: number | undefined): void {
    const { selection } = this;
    if (selection && key === 'Escape') this.selection = undefined;
    else if (LEAVE.includes(key)) this.close();
    else if (key === '/' || key === '?') this.askForSearch(key);
    else if (key === 'n' || key === 'N') this.findNext(pager, key === 'n' ? 1 : -1, count);
    else if (key === '*' || key === '#') this.searchForWord(pager, key === '*' ? 1 : -1);
    else if (key === ':') this.askForRow();
    else if (key === ' ')
      this.selection = { anchor: pager.cursor, shape: selection?.shape ?? 'characters', bySpace: true };
    else if (Object.hasOwn(SHAPES, key)) this.select(pager, SHAPES[key] as Shape);
    else if (selection && key === 'o') this.swapEnds(pager, selection);
    else if ((selection && key === 'y') || key === 'Enter' || key === 'C-j') this.copy(pager);
    else if (key === 'y') [this.yanking, this.count] = [true, count];
    else if (key === 'Y' || key === 'D') this.yank(pager, key === 'Y' ? 'y' : '$', count);
    else if (!selection && (key === 'r' || (key === 'G' && this.outdated && !count))) this.fetch();
    else this.move(pager, key, count);
  }

  /** Returns false for a key that is no motion. */
  private move(pager: Pager, key: string, count: number | undefined): boolean {
    const { lastJump: jump } = this;
    if (key !== ';' && key !== ',') return pager.move(key, count);
    if (jump) this.jump(pager, key === ';' ? jump : { ...jump, by: jump.by > 0 ? -1 : 1 }, count, true);
    return jump !== undefined;
  }

  private jump(pager: Pager, jump: CharacterJump, count = 1, again = false): void {
    for (let done = 0; done < count; done++) {
      const place = toCharacter(pager.text, pager.cursor, jump, again || done > 0);
      if (done > 0 && place === pager.cursor) return;
      pager.moveTo(place);
    }
  }

  private finishJump(pager: Pager, jumpKey: string, character: string): void {
    const { count, yanking } = this;
    this.jumpKey = this.count = undefined;
    this.yanking = false;
    if ([...character].length !== 1) return;
    if (yanking) this.select(pager, 'characters');
    this.lastJump = { character, by: /[ft]/.test(jumpKey) ? 1 : -1, till: /t/i.test(jumpKey) };
    this.jump(pager, this.lastJump, count);
    if (yanking) this.copy(pager);
  }

  /** Pressing the key of the current shape clears the selection, as in vi. */
  private select({ cursor }: Pager, wanted: Shape): void {
    const { anchor = cursor, shape, bySpace } = this.selection ?? {};
    const toggled = shape === 'block' ? 'characters' : 'block';
    if (bySpace && wanted !== 'lines') this.selection = { anchor, shape: toggled, bySpace };
    else this.selection = shape === wanted ? undefined : { anchor, shape: wanted };
  }

  private swapEnds(pager: Pager, selection: Selection): void {
    const { anchor } = selection;
    selection.anchor = pager.cursor;
    pager.moveTo(anchor);
  }

  private selected({ text, cursor, wantedColumn }: Pager): Selected | undefined {
    return this.selection && selected(text, this.selection, cursor, wantedColumn);
  }

  private copy(pager: Pager): void {
    this.close(this.selected(pager)?.text());
  }

  private yank(pager: Pager, key: string, count?: number): void {
    this.yanking = false;
    this.selection = { anchor: pager.cursor, shape: ['y', 'j', 'k', 'g', 'G'].includes(key) ? 'lines' : 'characters' };
    const toWordEnd = { w: 'e', W: 'E' }[key];
    // `yw` ends with the word that the cursor is in, even when that is one character long.
    if (toWordEnd) pager.cursor = { ...pager.cursor, cell: pager.cursor.cell - 1 };
    if (key === 'y' ? pager.move('j', (count ?? 1) - 1) : this.move(pager, toWordEnd ?? key, count)) this.copy(pager);
    else this.selection = undefined;
  }

  private askForSearch(key: '/' | '?'): void {
    this.prompt = new LineEditor(key, (typed) => {
      this.prompt = undefined;
      const pattern = typed ? searchPattern(typed) : this.search?.pattern;
      if (typed === undefined || !pattern) return;
      this.search = { pattern, by: key === '/' ? 1 : -1 };
      this.press('n');
    });
  }

  private askForRow(): void {
    this.prompt = new LineEditor(':', (typed) => {
      this.prompt = undefined;
      this.count = Math.min(Number.parseInt(typed ?? '', 10), COUNT_MAX) || undefined;
      if (this.count) this.press('G');
    });
  }

  private searchForWord(pager: Pager, by: 1 | -1): void {
    const found = pager.text.wordAt(pager.cursor);
    if (!found) return;
    pager.moveTo(found.start);
    this.search = { pattern: new RegExp(`(?<![\\p{L}\\p{N}_])${found.word}(?![\\p{L}\\p{N}_])`, 'gu'), by };
    this.press('n');
  }

  private findNext(pager: Pager, sense: 1 | -1, count = 1): void {
    if (!this.search) return;
    const { pattern, by } = this.search;
    const visited = new Set<string>();
    let found: CellPosition | undefined = pager.cursor;
    // Stop after one full cycle of the matches, since each step may read the whole history.
    for (let left = count; found && left > 0 && !visited.has(`${found.row} ${found.cell}`); left--) {
      visited.add(`${found.row} ${found.cell}`);
      found = pager.text.find(pattern, found, by === sense ? 1 : -1);
    }
    if (found) pager.jumpTo(found);
    else this.message = 'not found';
  }
}
