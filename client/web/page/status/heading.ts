// The bar above the wall or the terminal, and the tab's title.
import { plural } from '../../../../protocol/text';
import type { HostView } from '../../messages';
import { find, setText } from '../dom';
import type { Entry } from '../entries';

export interface Heading {
  entries: Entry[];
  /** The session that is open in place of the wall. `entry` is undefined until its host lists it. */
  shown: { name: string; host: HostView | undefined; entry: Entry | undefined } | undefined;
  offers: boolean;
}

export function showHeading({ entries, shown, offers }: Heading): void {
  const session = shown?.entry?.session;
  const workspace = session?.name.split('/')[0] === session?.workspace ? undefined : session?.workspace;
  const running = entries.filter((entry) => !entry.session.ended).length;
  const about = shown
    ? [shown.host?.label, workspace, session?.status?.text, session?.program, session?.folder, session?.title]
        .filter(Boolean)
        .join(' · ')
    : plural(running, 'session');
  const wanting = entries.filter((entry) => entry.session.attention).length;
  document.title = `${wanting > 0 ? `(${wanting}) ` : ''}${shown ? `${shown.name} · ` : ''}mux`;
  for (const [id, text] of Object.entries({ heading: shown?.name ?? 'Wall', subheading: about })) {
    setText(find(`#${id}`), text);
    find(`#${id}`).title = text;
  }
  find('#menu-button').classList.toggle('wants', wanting > 0);
  find('#rename-button').hidden = !session || session.ended !== undefined;
  Object.assign(find('#end-button'), { hidden: !session, ariaLabel: session?.ended ? 'Erase session' : 'End session' });
  find('#end-button').title = find('#end-button').ariaLabel ?? '';
  Object.assign(find('#offer'), { hidden: !offers, title: `Requests go to ${session?.signer ?? 'this hub'}` });
}
