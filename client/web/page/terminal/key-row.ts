// The keys that a phone's keyboard lacks.
import type { Terminal } from '@xterm/xterm';
import { toBytes } from '../../../../protocol/bytes';
import { decodeWhole } from '../../../../terminal/input/decoder';
import { encodeKey, withControl } from '../../../../terminal/input/encode';
import { isTyped } from '../../../../terminal/input/sequence';
import { find, make } from '../dom';
import { copy } from './clipboard';
import { Composition } from './composition';

const ARROWS = { '←': 'Left', '↓': 'Down', '↑': 'Up', '→': 'Right' };

export class KeyRow {
  private readonly control: HTMLButtonElement;

  private readonly composition: Composition;

  constructor(xterm: Terminal, paste: () => void) {
    // Ctrl is for the next letter, and must not wait for the rest of a word.
    this.composition = new Composition(xterm, () => this.held && this.composition.commit());
    const press = (name: string) => () => xterm.input(encodeKey(name, xterm.modes.applicationCursorKeysMode) ?? '');
    this.add('Esc', press('Escape'));
    this.control = this.add('Ctrl', () => {
      this.hold(!this.held);
      xterm.focus();
    });
    this.add('Tab', press('Tab'));
    for (const [text, name] of Object.entries(ARROWS)) this.add(text, press(name), name);
    this.add('Copy', () => copy(xterm));
    this.add('Paste', paste);
    this.hold(false);
  }

  /** Ctrl stays down for one key, of this row or of the keyboard. */
  modify(key: string): string {
    if (!this.held || !decodeWhole(toBytes(key)).some(isTyped)) return key;
    this.hold(false);
    return withControl(key);
  }

  finish(): void {
    this.hold(false);
    this.composition.commit();
  }

  private get held(): boolean {
    return this.control.ariaPressed === 'true';
  }

  private hold(held: boolean): void {
    this.control.ariaPressed = String(held);
  }

  private add(text: string, press: () => void, ariaLabel = text): HTMLButtonElement {
    const onclick = () => {
      this.composition.commit();
      press();
    };
    const button = make('button', { type: 'button', textContent: text, ariaLabel, onclick });
    // Taking the focus would put the phone's keyboard away.
    button.addEventListener('mousedown', (event) => event.preventDefault());
    find('#key-row').append(button);
    return button;
  }
}
