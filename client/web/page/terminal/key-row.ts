// The keys that a phone's keyboard lacks.
import type { Terminal } from '@xterm/xterm';
import { find, make } from '../dom';
import { copy, paste } from './clipboard';
import { type Arrow, arrowKey, withControl } from './keys';

export class KeyRow {
  private readonly control: HTMLButtonElement;

  constructor(xterm: Terminal) {
    const send = (key: string) => () => xterm.input(key);
    const arrow = (name: Arrow) => () => xterm.input(arrowKey(name, xterm.modes.applicationCursorKeysMode));
    this.add('Esc', send('\x1b'));
    this.control = this.add('Ctrl', () => {
      this.hold(!this.held);
      xterm.focus();
    });
    this.add('Tab', send('\t'));
    this.add('←', arrow('left'), 'Left');
    this.add('↓', arrow('down'), 'Down');
    this.add('↑', arrow('up'), 'Up');
    this.add('→', arrow('right'), 'Right');
    this.add('Copy', () => copy(xterm));
    this.add('Paste', () => paste(xterm));
    this.hold(false);
  }

  /** Ctrl stays down for one key, of this row or of the keyboard. */
  modify(key: string): string {
    if (!this.held) return key;
    this.hold(false);
    return withControl(key);
  }

  private get held(): boolean {
    return this.control.ariaPressed === 'true';
  }

  private hold(held: boolean): void {
    this.control.ariaPressed = String(held);
  }

  private add(text: string, onclick: () => void, ariaLabel = text): HTMLButtonElement {
    const button = make('button', { type: 'button', textContent: text, ariaLabel, onclick });
    // Taking the focus would put the phone's keyboard away.
    button.addEventListener('mousedown', (event) => event.preventDefault());
    find('#key-row').append(button);
    return button;
  }
}
