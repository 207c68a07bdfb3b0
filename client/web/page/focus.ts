// Keeps the keyboard in the terminal while a session is open. A click would otherwise leave the focus on a button,
// where the next Space presses it again, or on nothing, where keystrokes are lost.

/** What a click may give the focus to. The key row takes none, so that it does not raise a phone's keyboard. */
const TAKES_CLICKS = 'dialog, input, select, #search, #key-row';

/** A dialog gives the focus back to what had it, so these hand it over even when a keystroke presses them. */
const OPENS_DIALOG = '#rename-button, #end-button, #help-button, #banner-button, .add, .retry';

const MODIFIERS = ['Control', 'Shift', 'Alt', 'Meta'];

const hasSelectedText = () => getSelection()?.type === 'Range';

export function keepFocusIn(terminal: HTMLElement): void {
  const isShown = () => document.body.dataset.view === 'session' && !document.querySelector('dialog[open]');
  const focus = () => terminal.focus({ preventScroll: true });

  // This runs before a button's own action, which may then move the focus elsewhere.
  const onClick = ({ target, detail }: MouseEvent) => {
    const clicked = target as Element;
    const inDrawer = clicked.closest('#sidebar') && document.querySelector('#scrim')?.checkVisibility();
    // The user may have dragged over a message, to copy it.
    const dragged = detail === 1 && hasSelectedText() && !clicked.closest('button');
    const isStray = detail > 0 && !inDrawer && !dragged && !clicked.closest(TAKES_CLICKS);
    if (isShown() && (isStray || clicked.closest(OPENS_DIALOG))) focus();
  };
  addEventListener('click', onClick, { capture: true });

  // Nothing has the focus after such a drag, or after the focused element has gone.
  addEventListener('keydown', (event) => {
    const copies = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === 'c' && hasSelectedText();
    if (event.target !== document.body || !isShown() || copies || MODIFIERS.includes(event.key)) return;
    focus();
    if (!terminal.dispatchEvent(new KeyboardEvent('keydown', event))) event.preventDefault();
  });
}
