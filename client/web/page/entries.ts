// A session as the list and the wall show it.
import { type HostView, keyOf, type SessionRef, type SessionView } from '../messages';
import { find, setText } from './dom';

export interface Entry {
  key: string;
  ref: SessionRef;
  host: HostView;
  session: SessionView;
  /** This session is the open one. */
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

/** Whether each word of the filter occurs in the entry's visible text. */
export function matches({ host, session }: Entry, filter: string): boolean {
  const { name, workspace, title, program, folder, ended = '' } = session;
  const text = [`${host.label}#${name}`, workspace, title, program, folder, ended, noteOf(session)]
    .join('\n')
    .toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Such as "node · api · :3000", with the last part of its folder. */
function summaryOf({ program, folder, ports, title }: SessionView): string {
  const listening = ports.map((port) => `:${port}`).join(' ');
  return [program, folder.replace(/.*\/(?=.)/, ''), listening, title].filter(Boolean).join(' · ');
}

/** What the session wants or is doing. Attention that only repeats an earlier report gives way to the status. */
export function noteOf({ attention, status, ended }: SessionView): string {
  const isOutdated = status && /^(blocked|done|error)\b/.test(attention?.text ?? '');
  const texts = [status?.text, isOutdated ? undefined : attention?.text];
  return texts.filter(Boolean).join(' · ') || (ended ?? '');
}

/** Fills in what an entry of the list and a tile have in common. */
export function showEntry(element: HTMLElement, { host, session, current }: Entry): void {
  const { name, program, folder, title, attention, status, ended, signer } = session;
  const state = noteOf(session);
  const details = [program, folder, title, state].filter(Boolean);
  element.ariaLabel = name;
  element.ariaDescription = details.join(', ');
  element.ariaCurrent = String(current);
  element.title = [`${host.label}#${name}`, ...details].join('\n');
  element.classList.toggle('wants', attention !== undefined);
  element.dataset.status = status?.state ?? '';
  element.classList.toggle('ended', ended !== undefined);
  setText(find('.name', element), name);
  setText(find('.note', element), state);
  setText(find('.title', element), summaryOf(session));
  Object.assign(find('.signer', element), { hidden: !signer, title: `Keys from ${signer}` });
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Of the first row in `ahead` that is not the element's own, the one nearest to its column. Rows may be short. */
function inNextRow(element: HTMLElement, ahead: HTMLElement[]): HTMLElement | undefined {
  const top = ahead.find(({ offsetTop }) => offsetTop !== element.offsetTop)?.offsetTop;
  const distance = ({ offsetLeft }: HTMLElement) => Math.abs(offsetLeft - element.offsetLeft);
  return ahead.filter(({ offsetTop }) => offsetTop === top).sort((a, b) => distance(a) - distance(b))[0];
}

/** Lets the arrow keys move the focus among the elements that match, as they are laid out. */
export function moveFocusWithArrows(parent: HTMLElement, selector: string): void {
  parent.addEventListener('keydown', (event) => {
    const all = [...parent.querySelectorAll<HTMLElement>(selector)];
    const index = all.indexOf(event.target as HTMLElement);
    const step = STEPS[event.key];
    if (index < 0 || !step || event.altKey || event.metaKey) return;
    const ahead = step > 0 ? all.slice(index + 1) : all.slice(0, index).reverse();
    (/Up|Down/.test(event.key) ? inNextRow(event.target as HTMLElement, ahead) : ahead[0])?.focus();
    event.preventDefault();
  });
}
