// What the page tells the user in passing, and what it says when it can do no more.
import { find, make, sentence } from './dom';

const NOTICE_MS = 8000;
const NOTICES_MAX = 4;

export function notify(text: string): void {
  const container = find('#messages');
  const shown = [...container.querySelectorAll('.notice')];
  const notice = make('p', { className: 'message notice', textContent: sentence(text) });
  const same = shown.find(({ textContent }) => textContent === notice.textContent);
  (same ?? shown.at(-NOTICES_MAX))?.remove();
  notice.addEventListener('click', () => notice.remove());
  container.append(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** Replaces the whole page, for good. */
export function lock(reason: string): void {
  const locked = find('#locked');
  find('#locked-reason').textContent = `${sentence(reason)}.`;
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  document.body.dataset.view = 'locked';
  document.title = 'mux';
  locked.hidden = false;
}
