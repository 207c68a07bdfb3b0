// One line that the user types to mux itself: a search, a target, or an answer for ssh.

/** Far more than any of those, and bounds what a stray paste leaves behind. */
export const LINE_MAX = 4096;

export class LineEditor {
  text = '';

  /** `done` gets the line, or undefined where the user cancelled. */
  constructor(
    readonly label: string,
    private readonly done: (line: string | undefined) => void,
    private readonly secret = false,
  ) {}

  /** The label, and what may be shown of the line. */
  get shown(): string {
    return this.label + (this.secret ? '' : this.text);
  }

  press(key: string): void {
    if (key === 'Enter' || key === 'C-j') this.done(this.text);
    else if (key === 'Escape' || key === 'C-c' || key === 'C-g') this.done(undefined);
    else if (key === 'Backspace') this.text = this.text.replace(/.$/u, '');
    else if (key === 'C-w') this.text = this.text.replace(/\S*\s*$/, '');
    else if (key === 'C-u') this.text = '';
    else if ([...key].length === 1 && this.text.length < LINE_MAX) this.text += key;
  }
}
