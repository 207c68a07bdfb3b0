// Predicts what typed keys will do to the cursor's row, and decides whether that may be shown. No I/O, and no clock.
//
// It keeps `base`, the row as it was before the keys that are still pending. Applying those in turn gives the rows that
// the program should print, one after another:
//
//     base --key--> row 1 --key--> row 2 --key--> row 3
//
// The real row shows how far the program has got. The keys after that point, applied to the real row, are the guess.
// Where the real row is none of these, there is no guess.
//
// A key is judged when the daemon reports that it has had time to echo. Keys belong to an epoch, and are shown only
// once that is confirmed: by a new prompt, or by the echo of its own text from a program that was reading. A key whose
// effect is unknown, a wrong guess, and output that no key explains each begin a new epoch. So a password, whose epoch
// never has an echo, is never shown.
import type { EchoReport, Reader } from '../../../protocol/echo';
import type { TypedKey } from './keys';
import {
  agree,
  applyEdit,
  type CursorLine,
  type Editor,
  looksSuggested,
  rightPromptOf,
  type Suggestion,
  suggestionOn,
  textOf,
} from './line';

/** The most keystrokes that await an echo report; later ones are not predicted. This is four seconds of key repeat. */
export const PENDING_MAX = 128;

/**
 * How many echoes confirm an epoch. A program that reads plain input needs two, because it may take one keystroke, as
 * at "continue?", and then ask for a password.
 */
const ECHOES_NEEDED: Record<Reader, number> = { none: Infinity, plain: 2, editor: 1, prompt: 0 };

/** What password prompts print in place of a key, and so no proof of an echo. */
const MASKS = ' *•●·.#xX';

interface Epoch {
  /** Which predictions may be shown. Cursor motions reveal no secret, so the echo of any keystroke confirms them. */
  confirmed: 'nothing' | 'motions' | 'all';
  echoes: number;
  /** The number of cells before the typed text. */
  start: number;
}

export interface Guess {
  line: CursorLine;
  /** The cells of `line` that pending keystrokes have added. */
  typed: Set<object>;
}

/** How many of these keys the row `reached` proves to be echoed. A cell that already held the character proves nothing. */
function countEchoes(keys: TypedKey[], rows: CursorLine[], reached: CursorLine): number {
  return keys.filter(({ edit }, at) => {
    const cell = typeof edit === 'object' && rows[at + 1]?.left.at(-1);
    return cell && reached.left.includes(cell) && !MASKS.includes(cell.text) && rows[at]?.right[0]?.text !== cell.text;
  }).length;
}

export class PredictionEngine {
  private pending: TypedKey[];
  private base: CursorLine | undefined;
  private epoch: Epoch = { confirmed: 'nothing', echoes: 0, start: 0 };
  /** The text of the last prompt. While a row begins with it, the typed text is known to begin after it. */
  private prompt: { text: string; cells: number; right: string } | undefined;
  private suggestion: Suggestion | undefined;

  /** `sent` is the input offset so far. Earlier input may still be in flight, and its effect is unknown. */
  constructor(sent: number) {
    this.pending = [{ edit: undefined, end: sent }];
  }

  /** No key is pending, so there is no guess, whatever the row. */
  get idle(): boolean {
    return this.pending.length === 0;
  }

  /** `real` is the cursor's row, or undefined if no prediction is possible on it. */
  type(key: TypedKey, real: CursorLine | undefined): void {
    if (this.idle && !(real && this.base && agree(real, this.base))) this.beginEpoch(real);
    else if (this.idle) this.base = real;
    if (real) this.noteSuggestion(real);
    if (this.pending.length < PENDING_MAX) this.pending.push(key);
    else this.pending[PENDING_MAX - 1] = { edit: undefined, end: key.end };
  }

  judge({ input, reader }: EchoReport, real: CursorLine | undefined): void {
    const due = this.pending.filter(({ end }) => end <= input);
    const rows = this.rowsFrom(this.base, this.pending);
    const reached = real && rows.slice(due.length).find((row) => agree(row, real));
    this.pending = this.pending.slice(due.length);
    if (reader === 'prompt' && real) {
      this.prompt = { text: textOf(real.left), cells: real.left.length, right: rightPromptOf(real) };
      this.suggestion = undefined;
      this.beginEpoch(real, 'all');
    } else if (reached && reader !== 'none') {
      // Keys that undo each other leave the row as it was, with or without an echo.
      if (!agree(reached, rows[0] as CursorLine)) this.credit(countEchoes(due, rows, reached), reader);
      this.base = rows[due.length];
    } else this.beginEpoch(real);
    // fish drops its suggestion at a Backspace, and zsh brings it back.
    if (real && due.at(-1)?.edit === 'Backspace') this.suggestion = undefined;
    if (real) this.noteSuggestion(real);
  }

  /** What to show in place of the real row, if anything. */
  guess(real: CursorLine | undefined): Guess | undefined {
    const { confirmed } = this.epoch;
    if (!real || confirmed === 'nothing') return undefined;
    const echoed = this.rowsFrom(this.base, this.pending).findIndex((row) => agree(row, real));
    if (echoed < 0) return undefined;
    const keys = this.pending.slice(echoed);
    const hidden = keys.findIndex(({ edit }) => confirmed === 'motions' && typeof edit !== 'string');
    const line = this.rowsFrom(real, hidden < 0 ? keys : keys.slice(0, hidden)).at(-1);
    if (!line || line === real) return undefined;
    const known = new Set([...real.left, ...real.right]);
    return {
      line,
      typed: new Set(
        [...line.left, ...line.right].filter((cell) => !known.has(cell) && cell.text !== ' ' && !looksSuggested(cell)),
      ),
    };
  }

  private beginEpoch(real: CursorLine | undefined, confirmed: Epoch['confirmed'] = 'nothing'): void {
    this.base = real;
    this.epoch = { confirmed, echoes: 0, start: this.promptCells(real) ?? real?.left.length ?? 0 };
  }

  private editorOf(line: CursorLine): Editor {
    const { epoch, prompt, suggestion } = this;
    return this.promptCells(line) === undefined ? { start: epoch.start } : { start: epoch.start, prompt, suggestion };
  }

  private noteSuggestion(real: CursorLine): void {
    this.suggestion = suggestionOn(real, this.editorOf(real)) ?? this.suggestion;
  }

  private promptCells(line: CursorLine | undefined): number | undefined {
    const { prompt } = this;
    return prompt?.text && line && textOf(line.left).startsWith(prompt.text) ? prompt.cells : undefined;
  }

  /** `first`, and the row after each key, up to one whose effect is unknown. */
  private rowsFrom(first: CursorLine | undefined, keys: TypedKey[]): CursorLine[] {
    const rows: CursorLine[] = [];
    for (let row = first; row; ) {
      const edit = keys[rows.push(row) - 1]?.edit;
      const stopsAtPrompt = (edit === 'Backspace' || edit === 'Left') && this.promptCells(row) === row.left.length;
      if (!stopsAtPrompt) row = edit && applyEdit(row, edit, this.editorOf(row));
    }
    return rows;
  }

  /** Counts a correct prediction towards confirming the epoch. */
  private credit(echoes: number, reader: Reader): void {
    const { epoch } = this;
    epoch.echoes += echoes;
    if (epoch.echoes >= ECHOES_NEEDED[reader]) epoch.confirmed = 'all';
    else if (epoch.confirmed === 'nothing') epoch.confirmed = 'motions';
  }
}
