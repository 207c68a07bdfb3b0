// What the page tells the user: brief notices, and a banner that stays while its condition lasts. Both float over the
// page, because taking room from the terminal would resize the session.
import { find, make, sentence, setText } from './dom';

const NOTICE_MS = 8000;
const NOTICES_MAX = 4;

export interface Banner {
  text: string;
  tone: 'plain' | 'warning';
  action?: [label: string, run: () => void];
}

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

export function showBanner(banner: Banner | undefined): void {
  const [label = '', run = null] = banner?.action ?? [];
  Object.assign(find('#banner'), { hidden: !banner, className: `message ${banner?.tone}` });
  Object.assign(find('#banner-button'), { hidden: !run, onclick: run });
  setText(find('#banner-text'), sentence(banner?.text ?? ''));
  setText(find('#banner-button'), label);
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
