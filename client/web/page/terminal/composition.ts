// Text that an input method is still composing, as a phone's keyboard does with each word.
import type { Terminal } from '@xterm/xterm';

const SHIFT_KEY_CODE = 16;

/** Shift, Ctrl, Alt, Caps Lock, and any key that the input method has taken. */
const COMPOSING_KEY_CODES = [SHIFT_KEY_CODE, 17, 18, 20, 229];

export class Composition {
  private text = '';
  private unsent = '';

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
    // xterm sends it a moment after its end, and this follows that.
    textarea?.addEventListener('compositionend', ({ data }) => {
      this.unsent = data;
      this.text = '';
      setTimeout(() => {
        this.unsent = '';
      });
    });
    // For a key that is not the input method's, xterm would send the word and leave it being composed.
    const onKey = ({ keyCode }: KeyboardEvent) => {
      if (COMPOSING_KEY_CODES.includes(keyCode)) return;
      this.unsent = '';
      this.commit();
    };
    xterm.element?.addEventListener('keydown', onKey, { capture: true });
    // At a loss of the focus, xterm discards what it has yet to send.
    textarea?.addEventListener('blur', () => {
      const text = this.unsent || this.text;
      this.text = this.unsent = '';
      if (text) xterm.input(text);
    });
    // xterm ignores inserted text from a key's press to its release, which it misses where the key moved the focus.
    textarea?.addEventListener('focus', () =>
      textarea.dispatchEvent(new KeyboardEvent('keyup', { keyCode: SHIFT_KEY_CODE })),
    );
  }

  /** Sends it now. Only a loss of the focus ends a composition. */
  commit(): void {
    if (!this.text) return;
    this.xterm.blur();
    this.xterm.focus();
  }
}
