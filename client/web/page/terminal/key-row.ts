// The keys that a phone's keyboard lacks. They go where the keyboard's own keys go: to the session, or to the search.
import type { Terminal } from '@xterm/xterm';
import { toBytes } from '../../../../protocol/bytes';
import { decodeWhole } from '../../../../terminal/input/decoder';
import { encodeKey, withControl } from '../../../../terminal/input/encode';
import { isTyped } from '../../../../terminal/input/sequence';
import { find, make } from '../dom';
import { copy, type PasteTarget, readClipboard } from './clipboard';
import type { Search } from './search';
import { TextInput } from './text-input';

const ARROWS = { '←': 'Left', '↓': 'Down', '↑': 'Up', '→': 'Right' };

export class KeyRow {
  private readonly control: HTMLButtonElement;
  private readonly textInput: TextInput;

  constructor(xterm: Terminal, search: Search, paste: PasteTarget) {
    // Ctrl applies to the next letter, so commit that letter without waiting for the rest of a word.
    this.textInput = new TextInput(xterm, () => this.held && this.textInput.commit());
    const press = (name: string) => () => {
      if (search.hasKeyboard) search.press(name);
      else xterm.input(encodeKey(name, xterm.modes.applicationCursorKeysMode) ?? '');
    };
    this.add('Esc', press('Escape'));
    this.control = this.add('Ctrl', () => {
      this.hold(!this.held);
      xterm.focus();
    });
    this.add('Tab', press('Tab'));
    for (const [text, name] of Object.entries(ARROWS)) this.add(text, press(name), name);
    this.add('Copy', () => copy(xterm));
    this.add('Paste', () => readClipboard(search.hasKeyboard ? { text: (text) => search.paste(text) } : paste));
    this.hold(false);
  }

  /** Ctrl stays down for one key, of this row or of the keyboard. */
  modify(key: string): string {
    if (!this.held || !decodeWhole(toBytes(key)).some(isTyped)) return key;
    this.hold(false);
    return withControl(key);
  }

  /** Sends a word that is being composed, and lets go of Ctrl. */
  finish(): void {
    this.hold(false);
    this.textInput.commit();
  }

  private get held(): boolean {
    return this.control.ariaPressed === 'true';
  }

  private hold(held: boolean): void {
    this.control.ariaPressed = String(held);
  }

  private add(text: string, press: () => void, ariaLabel = text): HTMLButtonElement {
    const onclick = () => {
      this.textInput.commit();
      press();
    };
    const button = make('button', { type: 'button', textContent: text, ariaLabel, onclick });
    button.style.setProperty('--key', ariaLabel);
    // Taking the focus would put the phone's keyboard away.
    button.addEventListener('mousedown', (event) => event.preventDefault());
    find('#key-row').append(button);
    return button;
  }
}
