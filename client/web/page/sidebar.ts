// The list of hosts and their sessions. On a narrow screen it is a drawer.
import type { HostView, SessionRef } from '../messages';
import { find, fromTemplate, KeyedList, onClick, type Row, sentence, setText } from './dom';
import { type Entry, moveFocusWithArrows, showEntry } from './entries';

export interface SidebarActions {
  open(session: SessionRef): void;
  create(host: number): void;
  retry(host: number): void;
}

interface Group {
  key: string;
  index: number;
  host: HostView;
  entries: Entry[];
}

const STATES = { dialling: 'connecting', reconnecting: 'reconnecting', empty: '', failed: 'failed' };

function detailOf({ state, detail, sessions }: HostView): string {
  if (state === 'live' || state === 'empty') return sessions.length > 0 ? '' : 'No sessions.';
  return sentence(detail);
}

function entryRow({ ref }: Entry, actions: SidebarActions): Row<Entry> {
  const element = fromTemplate('#entry-template');
  element.addEventListener('click', () => actions.open(ref));
  return { element, show: (entry) => showEntry(element, entry) };
}

function hostRow({ index, host: { label } }: Group, actions: SidebarActions): Row<Group> {
  const element = fromTemplate('#host-template');
  const list = new KeyedList<Entry>(find('.entries', element), (entry) => entryRow(entry, actions));
  const retry = find('.retry', element);
  find('.name', element).textContent = label;
  Object.assign(find('.add', element), { ariaLabel: `New session on ${label}`, title: `New session on ${label}` });
  onClick('.add', () => actions.create(index), element);
  onClick('.retry', () => actions.retry(index), element);
  const show = ({ host, entries }: Group) => {
    const { state, detail } = host;
    element.dataset.state = state;
    setText(find('.state', element), state === 'live' ? detail.replace('unix', '') : STATES[state]);
    setText(find('.detail span', element), detailOf(host));
    find('.detail', element).hidden = !detailOf(host);
    setText(retry, state === 'empty' ? 'Look again' : 'Try again');
    retry.hidden = state === 'live' || state === 'dialling' || (state === 'empty' && label === 'local');
    list.show(entries);
  };
  return { element, show };
}

export class Sidebar {
  private readonly element = find('#sidebar');
  private readonly list: KeyedList<Group>;

  constructor(actions: SidebarActions) {
    this.list = new KeyedList(find('#hosts'), (group) => hostRow(group, actions));
    moveFocusWithArrows(this.element, '.entry');
    onClick('#menu-button', () => this.focus());
    onClick('#scrim', () => this.close());
    this.element.addEventListener('keydown', ({ key }) => {
      if (key !== 'Escape') return;
      this.close();
      find('#menu-button').focus();
    });
  }

  show(hosts: HostView[], entries: Entry[]): void {
    const of = (host: HostView) => entries.filter((entry) => entry.host === host);
    this.list.show(hosts.map((host, index) => ({ key: host.label, index, host, entries: of(host) })));
  }

  focus(): void {
    document.body.classList.add('drawer');
    const [first] = ['[aria-current="true"]', '.entry', 'button'].flatMap(
      (selector) => this.element.querySelector<HTMLElement>(selector) ?? [],
    );
    first?.focus();
  }

  close(): void {
    document.body.classList.remove('drawer');
  }
}
