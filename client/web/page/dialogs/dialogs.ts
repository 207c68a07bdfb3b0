// The page's dialogs: a new session, renaming and ending one, and the shortcuts.
import { messageOf } from '../../../../protocol/failure';
import { checkSessionName } from '../../../../protocol/names';
import type { HostView } from '../../messages';
import { find, make, setText } from '../dom';
import type { Entry } from '../entries';

/** Ignores the second click of a double click if the first opened or closed a dialog, since it would miss. */
function ignoreStrayClicks(): void {
  const openDialog = () => document.querySelector('dialog[open]');
  let atFirstClick = openDialog();
  const filter = (event: MouseEvent) => {
    if (event.type === 'mousedown' && event.detail <= 1) atFirstClick = openDialog();
    if (event.detail <= 1 || openDialog() === atFirstClick) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ['mousedown', 'click'] as const) addEventListener(type, filter, { capture: true });
}

export function enableDialogs(): void {
  for (const button of document.querySelectorAll('[data-closes]')) {
    button.addEventListener('click', () => button.closest('dialog')?.close());
  }
  ignoreStrayClicks();
}

export function closeDialogs(): void {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

/** Opens a dialog's form. If `check` returns a problem on submit, the dialog stays open and shows it. */
function openForm(name: string, onSubmit: () => void, check = () => ''): void {
  const dialog = find<HTMLDialogElement>(`#${name}-dialog`);
  const say = (text: string) => {
    for (const line of dialog.querySelectorAll('.problem')) setText(line, text);
    return text;
  };
  const form = find(`#${name}-form`);
  form.oninput = () => say('');
  form.onsubmit = () => {
    if (say(check())) return false;
    // Close first, because closing restores the focus, and the action may want to move it.
    dialog.close();
    onSubmit();
    return false;
  };
  say('');
  dialog.showModal();
}

export function isTaken(name: string, host: HostView | undefined): boolean {
  return host?.sessions.some((session) => session.name === name && !session.ended) ?? false;
}

function problemWith(name: string, host: HostView | undefined): string {
  try {
    checkSessionName(name);
  } catch (error) {
    return messageOf(error);
  }
  return isTaken(name, host) ? `There is a session named ${name} on ${host?.label} already; choose another name` : '';
}

export interface NewSession {
  host: number;
  name?: string;
}

export function askNewSession(
  hosts: () => HostView[],
  chosen: NewSession,
  create: (choices: NewSession) => void,
): void {
  const field = find<HTMLInputElement>('#new-name');
  const select = find<HTMLSelectElement>('#new-host');
  const name = () => field.value.trim();
  select.replaceChildren(...hosts().map(({ label }) => make('option', { textContent: label })));
  select.selectedIndex = chosen.host;
  field.value = chosen.name ?? '';
  const check = () => name() && problemWith(name(), hosts()[select.selectedIndex]);
  openForm('new', () => create({ host: select.selectedIndex, name: name() || undefined }), check);
}

export function askName(entry: Entry, rename: (name: string) => void): void {
  const field = find<HTMLInputElement>('#rename-name');
  const name = () => field.value.trim();
  field.value = entry.session.name;
  setText(find('#rename-heading'), 'Rename this session');
  setText(find('#rename-submit'), 'Rename');
  const check = () => (name() === entry.session.name ? '' : problemWith(name(), entry.host));
  openForm('rename', () => name() === entry.session.name || rename(name()), check);
  field.select();
}

/** For an ended session whose name a running one has taken. It suggests the first numbered name that is free. */
export function askRestartName(taken: string, host: () => HostView | undefined, restart: (name: string) => void): void {
  const field = find<HTMLInputElement>('#rename-name');
  const name = () => field.value.trim();
  let number = 2;
  while (isTaken(`${taken}-${number}`, host())) number++;
  field.value = `${taken}-${number}`;
  setText(find('#rename-heading'), `Another session is named ${taken} now`);
  setText(find('#rename-submit'), 'Restart');
  openForm(
    'rename',
    () => restart(name()),
    () => problemWith(name(), host()),
  );
  field.select();
}

export function confirmEnd({ session, host }: Entry, end: () => void): void {
  const [verb, before, after] = session.ended
    ? ['Erase', 'The saved output of', 'will be erased']
    : ['End', 'Everything that runs in', 'will be stopped'];
  const bold = (textContent: string) => make('b', { textContent });
  setText(find('#end-heading'), `${verb} this session?`);
  find('#end-text').replaceChildren(`${before} `, bold(session.name), ' on ', bold(host.label), ` ${after}.`);
  setText(find('#end-submit'), verb);
  openForm('end', end);
}

export function showHelp(keys: [keys: string, meaning: string][]): void {
  const rows = keys.flatMap(([key, meaning]) => [
    make('dt', { textContent: key }),
    make('dd', { textContent: meaning.replace(/^./, (first) => first.toUpperCase()) }),
  ]);
  find('#help-keys').replaceChildren(...rows);
  find<HTMLDialogElement>('#help-dialog').showModal();
}
