// Text that an input method is still composing, as a phone's keyboard does with each word.
import type { Terminal } from '@xterm/xterm';

const SHIFT_KEY_CODE = 16;

export class Composition {
  private text = '';

  /** `onUpdate` is called when there is more of it. */
  constructor(
    private readonly xterm: Terminal,
    onUpdate: () => void,
  ) {
    const { textarea } = xterm;
    textarea?.addEventListener('compositionupdate', ({ data }) => {
      this.text = data;
      // The browser has yet to apply this update.
      setTimeout(onUpdate);
    });
    textarea?.addEventListener('compositionend', () => {
      this.text = '';
    });
    // xterm ignores inserted text from a key's press to its release, which it misses where the key moved the focus.
    textarea?.addEventListener('focus', () =>
      textarea.dispatchEvent(new KeyboardEvent('keyup', { keyCode: SHIFT_KEY_CODE })),
    );
  }

  /** Sends it now. Only a loss of the focus ends a composition, and xterm then discards it. */
  commit(): void {
    const { text, xterm } = this;
    if (!text) return;
    this.text = '';
    xterm.blur();
    xterm.focus();
    xterm.input(text);
  }
}
