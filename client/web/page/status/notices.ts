// Notices, and the final message when the page can no longer work. A text from the hub or a daemon is shown as
// it is worded, with no capital added, since it may begin with a name.
import { closeDialogs } from '../dialogs/dialogs';
import { find, make } from '../dom';
import { tabValue } from '../storage';

const NOTICE_MS = 8000;

/** Of each kind, so that brief notices never push out a lasting one. */
const NOTICES_MAX = 4;

function addNotice(text: string, kind: 'brief' | 'lasting'): HTMLElement {
  const container = find('#messages');
  const shown = [...container.querySelectorAll(`.notice.${kind}`)];
  const notice = make('p', { className: `message notice ${kind}`, textContent: text });
  const same = shown.find(({ firstChild }) => firstChild?.textContent === text);
  (same ?? shown.at(-NOTICES_MAX))?.remove();
  notice.addEventListener('click', () => notice.remove());
  container.append(notice);
  return notice;
}

export function showNotice(text: string): void {
  const notice = addNotice(text, 'brief');
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** Stays until it is dismissed. It is for lost input, which the user must hear of even after looking away. */
export function showLastingNotice(text: string, onDismiss = () => {}): void {
  const notice = addNotice(text, 'lasting');
  notice.append(make('button', { type: 'button', textContent: 'Dismiss' }));
  notice.addEventListener('click', onDismiss);
}

/** Says after a reload, and after each further one until the user dismisses it, that the page took input with it. */
export function reportLossAtReload(holdsInput: () => boolean): void {
  const lost = tabValue('lost-input');
  const text = 'Dropped what was typed before the reload and not yet confirmed; check what reached the session';
  if (lost.get()) showLastingNotice(text, () => lost.set(''));
  addEventListener('pagehide', () => holdsInput() && lost.set('yes'));
}

/** Replaces the whole page with the reason, permanently. */
export function lock(reason: string): void {
  find('#locked-reason').textContent = reason;
  closeDialogs();
  document.body.dataset.view = 'locked';
  document.title = 'mux';
  find('#locked').hidden = false;
}
