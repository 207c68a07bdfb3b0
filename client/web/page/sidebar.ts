// The list of hosts and their sessions, with its filter. On a narrow screen it is a drawer.
import type { HostView, SessionRef } from '../messages';
import { find, fromTemplate, KeyedList, make, onClick, type Row, setText } from './dom';
import { type Entry, moveFocusWithArrows, showEntry } from './entries';
import { namedBy } from './list/choices';
import { blockedSection, byWorkspace, followedBy, isEntry, type Line } from './list/sections';
import type { Starting } from './place';
import { statusOf } from './status/host-status';

export interface SidebarActions {
  open(session: SessionRef): void;
  /** `name` is what the dialog's field begins with. */
  create(host: number, name?: string): void;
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

/** The most ended sessions listed for each host. A button or the filter shows the rest. */
const ENDED_SHOWN = 5;

/** With `namesHost`, for an entry that does not stand under its host. */
function lineRow(line: Line, actions: SidebarActions, namesHost = () => false): Row<Line> {
  if (isEntry(line)) {
    const element = fromTemplate('#entry-template');
    element.addEventListener('click', () => actions.open(line.ref));
    const show = (entry: Entry) => {
      showEntry(element, entry);
      setText(find('.place', element), namesHost() ? entry.host.label : '');
    };
    return { element, show };
  }
  const { title, member } = line;
  const element = fromTemplate('#section-template');
  const label = `New session in ${title}`;
  const onclick = () => member && actions.create(member.ref.host, `${title}/`);
  setText(find('h3', element), title);
  Object.assign(find('.add', element), { hidden: !member, ariaLabel: label, title: label, onclick });
  return { element, show: () => {} };
}

function hostRow({ index, host: { label } }: Group, actions: SidebarActions): Row<Group> {
  const element = fromTemplate('#host-template');
  const list = new KeyedList<Line>(find('.entries', element), (line) => lineRow(line, actions));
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
    const ended = entries.filter(({ session }) => session.ended);
    const older = showsAll || filtered ? [] : ended.slice(ENDED_SHOWN);
    const folded = older.filter(({ current, session }) => !current && !session.attention);
    const { sections, alone } = byWorkspace(entries);
    list.show(followedBy(sections, 'Other sessions', [...alone, ...ended.filter((entry) => !folded.includes(entry))]));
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
  private readonly blocked: KeyedList<Line>;
  private entries: Entry[] = [];

  constructor(private readonly actions: SidebarActions) {
    this.list = new KeyedList(find('#hosts'), (group) => hostRow(group, actions));
    this.blocked = new KeyedList(find('#blocked'), (line) => lineRow(line, actions, () => this.list.rows.size > 1));
    moveFocusWithArrows(this.element, '.entry');
    onClick('#menu-button', () => this.focus());
    onClick('#scrim', () => this.leave());
    this.element.addEventListener('keydown', ({ key }) => key === 'Escape' && this.leave());
    this.field.addEventListener('input', actions.filtered);
    this.field.addEventListener('keydown', (event) => {
      const first = this.element.querySelector<HTMLElement>('.entry');
      if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
      // Otherwise the keystroke would also reach the element that gets the focus.
      event.preventDefault();
      const named = event.key === 'Enter' && namedBy(this.filter, this.entries);
      if (named) actions.open(named.ref);
      else first?.[event.key === 'Enter' ? 'click' : 'focus']();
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
    this.entries = entries;
    this.list.show(groups);
    this.blocked.show(blockedSection(entries));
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

  /** Also clears the filter, which on a phone would otherwise stay in force unseen. */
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
