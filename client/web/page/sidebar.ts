// The list of hosts and their sessions, with its filter. On a narrow screen it is a drawer.
import type { HostView, SessionRef } from '../messages';
import { find, fromTemplate, KeyedList, make, onClick, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows, showEntry } from './entries';
import { statusOf } from './host-status';
import type { Starting } from './place';

export interface SidebarActions {
  open(session: SessionRef): void;
  create(host: number): void;
  /** Dials that host again, or shows its question. */
  reach(host: number): void;
  filtered(): void;
  /** The user has left the list without choosing. */
  left(): void;
}

interface Group {
  key: string;
  index: number;
  host: HostView;
  entries: Entry[];
  starting: Starting[];
  filtered: boolean;
}

/** Further ones are found with the filter. */
const ENDED_SHOWN = 5;

function entryRow({ ref }: Entry, actions: SidebarActions): Row<Entry> {
  const element = fromTemplate('#entry-template');
  element.addEventListener('click', () => actions.open(ref));
  return { element, show: (entry) => showEntry(element, entry) };
}

function hostRow({ index, host: { label } }: Group, actions: SidebarActions): Row<Group> {
  const element = fromTemplate('#host-template');
  const list = new KeyedList<Entry>(find('.entries', element), (entry) => entryRow(entry, actions));
  const [retry, more] = [find('.retry', element), find('.more', element)];
  let showsAll = false;
  Object.assign(find('.name', element), { textContent: label, title: label });
  Object.assign(find('.add', element), { ariaLabel: `New session on ${label}`, title: `New session on ${label}` });
  onClick('.add', () => actions.create(index), element);
  onClick('.retry', () => actions.reach(index), element);
  more.addEventListener('click', () => {
    showsAll = true;
    actions.filtered();
  });
  const show = ({ host, entries, starting, filtered }: Group) => {
    const { word, problem, action } = statusOf(host);
    const isIdle = (host.state === 'live' || host.state === 'empty') && host.sessions.length + starting.length === 0;
    const detail = problem ?? (isIdle ? 'No sessions.' : '');
    element.dataset.state = host.state;
    setText(find('.state', element), word);
    setText(find('.detail span', element), detail);
    find('.detail', element).hidden = !detail && !action;
    setText(retry, action ?? '');
    retry.hidden = !action;
    const older = showsAll || filtered ? [] : entries.filter(({ session }) => session.ended).slice(ENDED_SHOWN);
    const folded = older.filter(({ current, session }) => !current && !session.attention);
    list.show(entries.filter((entry) => !folded.includes(entry)));
    setText(more, `${folded.length} more that ended`);
    more.hidden = folded.length === 0;
    const waiting = starting.map(({ name = 'a session' }) => make('p', { textContent: `Starting ${name}…` }));
    find('.starting', element).replaceChildren(...waiting);
  };
  return { element, show };
}

export class Sidebar {
  private readonly element = find('#sidebar');
  private readonly field = find<HTMLInputElement>('#filter');
  private readonly list: KeyedList<Group>;

  constructor(private readonly actions: SidebarActions) {
    this.list = new KeyedList(find('#hosts'), (group) => hostRow(group, actions));
    moveFocusWithArrows(this.element, '.entry');
    onClick('#menu-button', () => this.focus());
    onClick('#scrim', () => this.leave());
    this.element.addEventListener('keydown', ({ key }) => key === 'Escape' && this.leave());
    this.field.addEventListener('input', actions.filtered);
    this.field.addEventListener('keydown', (event) => {
      const first = this.element.querySelector<HTMLElement>('.entry');
      if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
      // Or the key would go on to whatever gets the focus.
      event.preventDefault();
      first?.[event.key === 'Enter' ? 'click' : 'focus']();
    });
  }

  get filter(): string {
    return this.field.value.trim();
  }

  show(hosts: HostView[], entries: Entry[], starting: Starting[]): void {
    const groups = hosts.map((host, index) => ({
      ...{ key: host.label, index, host, filtered: this.filter !== '' },
      entries: entries.filter((entry) => entry.host === host),
      starting: starting.filter((each) => each.host === index),
    }));
    this.list.show(groups);
  }

  focus(): void {
    document.body.classList.add('drawer');
    const [first] = ['[aria-current="true"]', '.entry', 'button'].flatMap(
      (selector) => this.element.querySelector<HTMLElement>(selector) ?? [],
    );
    first?.focus();
  }

  focusFilter(): void {
    document.body.classList.add('drawer');
    this.field.focus();
  }

  /** The filter ends with it, since on a phone it could no longer be seen. */
  close(): void {
    document.body.classList.remove('drawer');
    this.field.value = '';
  }

  private leave(): void {
    this.close();
    this.actions.filtered();
    this.actions.left();
  }
}
