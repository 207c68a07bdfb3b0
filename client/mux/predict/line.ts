// The row that has the cursor, and what a line editor is expected to make of it with each key.
import { toBytes } from '../../../protocol/bytes';
import type { Cell } from '../../../terminal/paint/line';
import { applySgr, colourIn, DEFAULT_PEN, hasAttribute, type Pen, parseSgr } from '../../../terminal/pen';
import { tokenize } from '../../../terminal/tokens';
import { cellWidth } from '../../../terminal/width';

export interface CursorLine {
  y: number;
  /** The cells to the left of the cursor. */
  left: Cell[];
  /** The cells from the cursor on, as far as a guess may reach. */
  right: Cell[];
}

/** A character to insert, or one of the named keys. */
export type Edit = { text: string } | 'Backspace' | 'Left' | 'Right';

export interface Suggestion {
  /** The row's text up to the end of the suggestion. */
  line: string;
  style: string;
}

/** What is known of the program that edits a row. */
export interface Editor {
  /** The number of cells before the typed text. */
  start: number;
  /** Present if the row begins with a shell's prompt. `right` is from `rightPromptOf`. */
  prompt?: { right: string };
  /** The latest suggestion at this prompt, which the user may have accepted since. */
  suggestion?: Suggestion;
}

/** This many blanks mark the end of the edited text. What is beyond them, such as a right prompt, does not move. */
const GAP = 3;

/** A right prompt ends at most this many cells from the edge. zsh leaves one. */
const RIGHT_PROMPT_INDENT = 2;

const FAINT = 2;

const isBlank = (cell: Cell | undefined) => cell?.text === ' ';

export const textOf = (cells: Cell[]) => cells.map(({ text }) => text).join('');
export const widthOf = (cells: Cell[]) => cells.reduce((sum, { width }) => sum + width, 0);

/** Compares only the text left of the cursor, since programs restyle a line and draw to its right as they like. */
export function agree(a: CursorLine, b: CursorLine): boolean {
  return a.y === b.y && textOf(a.left) === textOf(b.left);
}

function penOf({ style }: Cell): Pen {
  const pen = { ...DEFAULT_PEN };
  for (const { text } of style ? tokenize(style) : []) applySgr(pen, parseSgr(toBytes(text), 0, text.length));
  return pen;
}

/** Whether the cell looks like a shell's autosuggestion, which is dim or grey. */
export function looksSuggested(cell: Cell): boolean {
  const pen = penOf(cell);
  const colour = colourIn(pen.fg) ?? 0;
  if (hasAttribute(pen, FAINT)) return true;
  if (typeof colour === 'number') return colour === 8 || colour === 59 || (colour >= 235 && colour <= 248);
  return Math.max(...colour) - Math.min(...colour) <= 32 && Math.max(...colour) <= 170;
}

/** The number of cells up to the first gap. */
function lengthToGap(cells: Cell[]): number {
  const end = cells.findIndex((_, at) => cells.slice(at, at + GAP).every(isBlank));
  return end < 0 ? cells.length : end;
}

const lengthToLastText = (cells: Cell[]) => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

/** The text of the right prompt on a row where nothing has been typed yet, with the blanks after it. */
export function rightPromptOf({ right }: CursorLine): string {
  return isBlank(right[0]) ? textOf(right).trimStart() : '';
}

/** The cells to the right of the cursor, by what an edit does to them. */
interface Parts {
  /** What the user has typed there, which moves along. */
  text: Cell[];
  /** An autosuggestion or a placeholder, which stays where it is. There is no `text` then. */
  suggestion: Cell[];
  /** The blanks that the text can grow into, and whatever lies beyond them. */
  room: Cell[];
  rightPrompt: Cell[];
}

function partsOf({ left, right }: CursorLine, { prompt, start }: Editor): Parts {
  const known = prompt?.right && textOf(right).endsWith(prompt.right) ? prompt.right : '';
  let end = right.length;
  for (let units = 0; units < known.length; ) units += (right[--end] as Cell).text.length;
  const own = right.slice(0, end);
  // At a shell's prompt, only a right prompt is not part of the command, and that reaches the edge.
  const isAllText = prompt && (known || lengthToLastText(own) < own.length - RIGHT_PROMPT_INDENT);
  const cells = own.slice(0, isAllText ? lengthToLastText(own) : lengthToGap(own));
  const printed = cells.filter((cell) => !isBlank(cell));
  // Text that is grey on both sides of the cursor is only highlighted, as a comment is.
  const continues = left.length > start && left.at(-1)?.style === printed[0]?.style;
  const suggests = printed.length > 0 && !continues && printed.every(looksSuggested);
  const [text, suggestion] = suggests ? [[], cells] : [cells, []];
  return { text, suggestion, room: own.slice(cells.length), rightPrompt: right.slice(end) };
}

/** The suggestion that the row shows, if it shows one. */
export function suggestionOn(line: CursorLine, editor: Editor): Suggestion | undefined {
  const { suggestion } = partsOf(line, editor);
  const last = suggestion.at(-1);
  return last && { line: textOf([...line.left, ...suggestion]), style: last.style };
}

function blanks(count: number, style = ''): Cell[] {
  return Array.from({ length: count }, () => ({ text: ' ', width: 1, style }));
}

const erased = (cells: Cell[], { room }: Parts) => blanks(widthOf(cells), room[0]?.style);

function insert(line: CursorLine, text: string, editor: Editor): CursorLine | undefined {
  const { y, left } = line;
  const parts = partsOf(line, editor);
  const { suggestion, rightPrompt } = parts;
  const width = cellWidth(text.codePointAt(0) as number);
  const before = left.length > editor.start ? left.at(-1) : undefined;
  // A highlighter's underline or background ends with its word.
  const model = text === ' ' && editor.prompt ? parts.room[0] : (before ?? parts.text[0] ?? parts.room[0]);
  const typed = [...left, { text, width, style: model?.style ?? '' }];
  const [next] = suggestion;
  if (next?.text === text) return line.right.length > 1 ? { y, left: typed, right: line.right.slice(1) } : undefined;

  // Away from a shell's prompt, grey text is as likely to be part of a file as to be a suggestion.
  const vanishes = next && (editor.prompt || hasAttribute(penOf(next), FAINT));
  const moved = vanishes ? [] : [...parts.text, ...suggestion];
  let room = [...(vanishes ? erased(suggestion, parts) : []), ...parts.room];
  // A shell hides its right prompt when the text comes near it.
  room = [...room, ...(room.length > width + 1 ? rightPrompt : erased(rightPrompt, parts))];
  // The cursor needs a cell after it too, or the line would wrap.
  if (room.length <= width || !room.slice(0, width).every(isBlank)) return undefined;
  return { y, left: typed, right: [...moved, ...room.slice(width)] };
}

function backspace(line: CursorLine, last: Cell, editor: Editor): CursorLine | undefined {
  const { y, right } = line;
  const parts = partsOf(line, editor);
  const left = line.left.slice(0, -1);
  const { line: suggested, style } = suggestionOn(line, editor) ?? editor.suggestion ?? {};
  // What was suggested for a line is suggested for its start too, unless nothing of it is left.
  if (style && parts.text.length === 0 && suggested?.startsWith(textOf(line.left)) && left.length > editor.start)
    return { y, left, right: [{ ...last, style }, ...right] };
  if (parts.room.length === 0) return undefined;
  const freed = erased([last, ...parts.suggestion], parts);
  return { y, left, right: [...parts.text, ...freed, ...parts.room, ...parts.rightPrompt] };
}

/** Returns undefined if the effect cannot be predicted. */
export function applyEdit(line: CursorLine, edit: Edit, editor: Editor): CursorLine | undefined {
  if (typeof edit !== 'string') return insert(line, edit.text, editor);
  const { y, left, right } = line;
  if (edit === 'Right') {
    const [next] = partsOf(line, editor).text;
    return next && right.length > 1 ? { y, left: [...left, next], right: right.slice(1) } : undefined;
  }
  const last = left.length > editor.start ? left.at(-1) : undefined;
  if (!last || right.length === 0) return undefined;
  return edit === 'Left' ? { y, left: left.slice(0, -1), right: [last, ...right] } : backspace(line, last, editor);
}
