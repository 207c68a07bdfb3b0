// What the page remembers in the browser. Where the user has turned storage off, it is simply not remembered.
import { ignoringErrors } from '../../../protocol/failure';

/** The longest that browsers keep a cookie. It is renewed at each load. */
const COOKIE_AGE_S = 400 * 24 * 60 * 60;

/** For this tab and this port alone. */
export function tabValue(key: string) {
  return {
    get: () => ignoringErrors(() => sessionStorage.getItem(key)) ?? undefined,
    set: (value: string) => ignoringErrors(() => sessionStorage.setItem(key, value)),
  };
}

/** A choice of one word. It is a cookie, since only those are shared between ports, and the hub's port changes. */
export function preference(key: string) {
  const set = (value: string) => {
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is asynchronous, and the theme is needed at once.
    document.cookie = `mux-${key}=${value}; Max-Age=${COOKIE_AGE_S}; SameSite=Strict`;
  };
  const get = () => {
    // Up to 0.3.0 it was kept for each port.
    const earlier = ignoringErrors(() => localStorage.getItem(key)) ?? undefined;
    const value = new RegExp(`(?:^|; )mux-${key}=(\\w+)`).exec(document.cookie)?.[1] ?? earlier;
    if (value) set(value);
    return value;
  };
  return { get, set };
}
