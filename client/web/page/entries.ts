// A session as the list and the wall show it.
import { type HostView, keyOf, type SessionRef, type SessionView } from '../messages';
import { find, setText } from './dom';

export interface Entry {
  key: string;
  ref: SessionRef;
  host: HostView;
  session: SessionView;
  /** It is the one open to work in. */
  current: boolean;
  /** Its bell has rung since the user last had it open. */
  rang: boolean;
}

export function entriesOf(hosts: HostView[], current: SessionRef | undefined, rung: Set<string>): Entry[] {
  return hosts.flatMap((host, index) =>
    host.sessions.map((session) => {
      const ref = { host: index, id: session.id };
      const key = keyOf(ref);
      return { key, ref, host, session, current: current !== undefined && key === keyOf(current), rang: rung.has(key) };
    }),
  );
}

/** Fills in what an entry of the list and a tile have in common. */
export function showEntry(element: HTMLElement, { host, session, current, rang }: Entry): void {
  element.ariaLabel = session.name;
  element.ariaCurrent = String(current);
  element.classList.toggle('rang', rang);
  element.classList.toggle('away', host.state !== 'live');
  setText(find('.name', element), session.name);
  setText(find('.title', element), session.title);
  Object.assign(find('.signer', element), { hidden: !session.signer, title: `Keys from ${session.signer}` });
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Lets the arrow keys move the focus among the elements that match, as they are laid out. */
export function moveFocusWithArrows(parent: HTMLElement, selector: string): void {
  parent.addEventListener('keydown', (event) => {
    const all = [...parent.querySelectorAll<HTMLElement>(selector)];
    const index = all.indexOf(event.target as HTMLElement);
    const step = STEPS[event.key];
    if (index < 0 || !step || event.altKey || event.metaKey) return;
    const columns = all.filter(({ offsetTop }) => offsetTop === all[0]?.offsetTop).length;
    all[index + step * (/Up|Down/.test(event.key) ? columns : 1)]?.focus();
    event.preventDefault();
  });
}
