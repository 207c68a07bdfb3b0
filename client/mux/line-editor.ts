// Edits one line that the user types to mux itself: a search, a target, or an answer for ssh.

/** Far longer than any real line. It bounds the effect of a stray paste. */
export const LINE_MAX = 4096;

export class LineEditor {
  text = '';

  /** `done` gets the line, or undefined where the user cancelled. */
  constructor(
    readonly label: string,
    private readonly done: (line: string | undefined) => unknown,
    private readonly secret = false,
  ) {}

  /** The label, followed by the text unless that is secret. */
  get shown(): string {
    return this.label + (this.secret ? '' : this.text);
  }

  /** Returns what `done` returns, if this keystroke ends the line. */
  press(key: string): unknown {
    if (key === 'Enter' || key === 'C-j') return this.done(this.text);
    if (key === 'Escape' || key === 'C-c' || key === 'C-g') return this.done(undefined);
    if (key === 'Backspace') this.text = this.text.replace(/.$/u, '');
    else if (key === 'C-w') this.text = this.text.replace(/\S*\s*$/, '');
    else if (key === 'C-u') this.text = '';
    else if ([...key].length === 1 && this.text.length < LINE_MAX) this.text += key;
    return undefined;
  }
}
