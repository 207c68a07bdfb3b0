// A session as the list and the wall show it.
import { type HostView, keyOf, type SessionRef, type SessionView } from '../messages';
import { find, setText } from './dom';

export interface Entry {
  key: string;
  ref: SessionRef;
  host: HostView;
  session: SessionView;
  /** It is the one that is open. */
  current: boolean;
}

export function entriesOf(hosts: HostView[], current: SessionRef | undefined): Entry[] {
  return hosts.flatMap((host, index) =>
    host.sessions.map((session) => {
      const ref = { host: index, id: session.id };
      const key = keyOf(ref);
      return { key, ref, host, session, current: current !== undefined && key === keyOf(current) };
    }),
  );
}

/** Each word must be somewhere in what is shown of it. */
export function matches({ host, session }: Entry, filter: string): boolean {
  const { name, title, program, folder, ended = '' } = session;
  const text = [`${host.label}#${name}`, title, program, folder, ended].join('\n').toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Such as "vim · api", from the last part of its folder. */
function summaryOf({ program, folder, title }: SessionView): string {
  return [program, folder.replace(/.*\/(?=.)/, ''), title].filter(Boolean).join(' · ');
}

/** Fills in what an entry of the list and a tile have in common. */
export function showEntry(element: HTMLElement, { host, session, current }: Entry): void {
  const { name, program, folder, title, attention, ended, signer } = session;
  const state = attention?.text.replace(name, '').replace(/^:? /, '') ?? ended ?? '';
  const details = [program, folder, title, state].filter(Boolean);
  element.ariaLabel = name;
  element.ariaDescription = details.join(', ');
  element.ariaCurrent = String(current);
  element.title = [`${host.label}#${name}`, ...details].join('\n');
  element.classList.toggle('wants', attention !== undefined);
  element.classList.toggle('ended', ended !== undefined);
  setText(find('.name', element), name);
  setText(find('.note', element), state);
  setText(find('.title', element), summaryOf(session));
  Object.assign(find('.signer', element), { hidden: !signer, title: `Keys from ${signer}` });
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
