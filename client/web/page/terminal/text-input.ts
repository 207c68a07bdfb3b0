// Text that comes from no ordinary keystroke: from a phone's keyboard, an input method, an emoji picker or dictation.
//
// All of it arrives as edits of xterm's hidden text field. xterm reads that field in timers, which miss text that comes
// in a later task than its key code 229, as on Android. In screen reader mode it ignores inserted text altogether. So
// these events never reach xterm, and each edit is sent from the event that reports it. xterm keeps the keystrokes.
import type { Terminal } from '@xterm/xterm';
import { find } from '../dom';

/** The key code of any keystroke that the input method has taken. */
const INPUT_METHOD = 229;

/** Shift, Ctrl, Alt and Caps Lock. */
const MODIFIERS = [16, 17, 18, 20];

const BACKSPACE = '\x7f';

export class TextInput {
  private readonly field = find<HTMLTextAreaElement>('.xterm-helper-textarea');
  private readonly preview = find('.composition-view');
  private composing = false;
  /** The field as an edit began: the text up to the caret, and the length of the rest. */
  private before = { text: '', rest: 0 };
  /** A keystroke that xterm has sent. Unless xterm has cancelled it, its edit follows and must not be sent too. */
  private sentKey: KeyboardEvent | undefined;

  /** `onCompose` is called when the text that is being composed has changed. */
  constructor(
    private readonly xterm: Terminal,
    onCompose: () => void,
  ) {
    const on = <Type extends keyof HTMLElementEventMap>(type: Type, act: (event: HTMLElementEventMap[Type]) => void) =>
      xterm.element?.addEventListener(type, act, { capture: true });
    for (const type of ['compositionstart', 'compositionupdate', 'compositionend', 'input'] as const)
      on(type, (event) => event.stopPropagation());
    for (const type of ['keydown', 'keyup', 'focus'] as const) on(type, () => this.takeSentKey());
    xterm.onKey(({ domEvent }) => {
      this.sentKey = domEvent;
    });
    on('keydown', (event) => {
      if (event.keyCode === INPUT_METHOD) event.stopPropagation();
      else if (!MODIFIERS.includes(event.keyCode)) this.commit();
    });
    on('beforeinput', () => this.composing || this.beginEdit(this.field.selectionEnd));
    on('input', (event) => this.takeSentKey() || this.composing || this.onInput(event as InputEvent));
    on('compositionstart', () => {
      this.composing = true;
      this.beginEdit(this.field.selectionStart);
      xterm.scrollToBottom();
    });
    on('compositionupdate', ({ data }) => {
      this.preview.textContent = data;
      this.showPreview();
      // The browser has yet to apply this update.
      setTimeout(onCompose);
    });
    // xterm empties the field on a blur.
    for (const type of ['compositionend', 'blur'] as const) on(type, () => this.endComposition());
    xterm.onRender(() => this.composing && this.showPreview());
  }

  /** Sends the composed text now. A blur is the only way to end a composition. */
  commit(): void {
    if (!this.composing) return;
    this.xterm.blur();
    this.xterm.focus();
  }

  private takeSentKey(): boolean {
    const { sentKey } = this;
    this.sentKey = undefined;
    return sentKey !== undefined && !sentKey.defaultPrevented;
  }

  private onInput({ inputType, data }: InputEvent): void {
    if (inputType === 'insertText' && data) this.xterm.input(data.replaceAll('\n', '\r'));
    else if (inputType === 'insertText' || inputType === 'insertLineBreak') this.xterm.input('\r');
    else if (/^delete.*Backward$/.test(inputType)) this.xterm.input(this.editAsKeys() || BACKSPACE);
  }

  private endComposition(): void {
    const keys = this.composing && this.editAsKeys();
    this.composing = false;
    this.showPreview();
    if (keys) this.xterm.input(keys);
  }

  private beginEdit(caret: number): void {
    const { value, selectionEnd } = this.field;
    this.before = { text: value.slice(0, caret), rest: value.length - selectionEnd };
  }

  /** A phone's keyboard may compose a word again that has been sent, so an edit can erase as well as add. */
  private editAsKeys(): string {
    const { value } = this.field;
    const [old, now] = [[...this.before.text], [...value.slice(0, value.length - this.before.rest)]];
    let same = 0;
    while (same < old.length && old[same] === now[same]) same++;
    return BACKSPACE.repeat(old.length - same) + now.slice(same).join('');
  }

  /** xterm keeps the field at the cursor. */
  private showPreview(): void {
    const { left, top, lineHeight } = this.field.style;
    Object.assign(this.preview.style, { left, top, lineHeight });
    this.preview.classList.toggle('active', this.composing);
  }
}
