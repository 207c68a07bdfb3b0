// What ssh wants to know while it logs in, such as a password, held until a page answers.
import type { Ask } from '../../../transport/ssh/askpass';
import type { HostView } from '../messages';

export class Questions {
  open: HostView['question'];
  private asked = 0;
  private resolve: (answer: string | undefined) => void = () => {};

  constructor(private readonly onChange: () => void) {}

  readonly ask: Ask = (prompt, { secret, signal }) =>
    new Promise((resolve) => {
      const id = ++this.asked;
      this.resolve(undefined);
      this.resolve = resolve;
      this.open = { id, prompt, secret };
      signal.addEventListener('abort', () => this.answer(id, undefined));
      this.onChange();
    });

  /** An answer to an earlier question is dropped: a password must not go where a "yes" is wanted. */
  answer(id: number, text: string | undefined): void {
    if (id !== this.open?.id) return;
    this.open = undefined;
    this.resolve(text);
    this.onChange();
  }
}
