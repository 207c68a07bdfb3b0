// What the page stores in the browser. If the user has turned storage off, nothing is stored.
import { ignoringErrors } from '../../../protocol/failure';

/** The longest that browsers keep a cookie. It is renewed at each load. */
const COOKIE_AGE_S = 400 * 24 * 60 * 60;

/** A value that only this tab, at this port, can read. */
export function tabValue(key: string) {
  return {
    get: () => ignoringErrors(() => sessionStorage.getItem(key)) ?? undefined,
    set: (value: string) => ignoringErrors(() => sessionStorage.setItem(key, value)),
  };
}

/** A one-word preference. It is a cookie, because the hub's port changes and only cookies are shared between ports. */
export function preference(key: string) {
  const set = (value: string) => {
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is asynchronous, and the theme is needed at once.
    document.cookie = `mux-${key}=${value}; Max-Age=${COOKIE_AGE_S}; SameSite=Strict`;
  };
  const get = () => {
    // A choice that is stored in `localStorage`, and so for one port only, migrates to the cookie.
    const unmigrated = ignoringErrors(() => localStorage.getItem(key)) ?? undefined;
    const value = new RegExp(`(?:^|; )mux-${key}=(\\w+)`).exec(document.cookie)?.[1] ?? unmigrated;
    if (value) set(value);
    return value;
  };
  return { get, set };
}
