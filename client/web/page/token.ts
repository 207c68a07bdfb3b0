// The token. It arrives in the URL's fragment, and is kept where only this tab and this port can read it.
import { store } from './storage';

const kept = store(() => sessionStorage, 'token');

export function takeToken(): string | undefined {
  // Pasting a new URL over this one changes only the fragment, which loads nothing by itself.
  addEventListener('hashchange', () => location.reload());
  const given = location.hash.slice(1);
  if (!given) return kept.get();
  kept.set(given);
  history.replaceState(null, '', location.pathname);
  return given;
}
