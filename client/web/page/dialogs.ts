// The page's dialogs: a new session, ending one, what ssh asks, and the shortcuts.
import { messageOf } from '../../../protocol/failure';
import type { DraftParams } from '../../../protocol/requests';
import { checkSessionName } from '../../../protocol/text';
import type { ANSWER, HostView } from '../messages';
import { find, make } from './dom';

export function enableDialogs(): void {
  for (const button of document.querySelectorAll('[data-closes]')) {
    button.addEventListener('click', () => button.closest('dialog')?.close());
  }
}

function open(name: string, onSubmit: () => void): void {
  const dialog = find<HTMLDialogElement>(`#${name}-dialog`);
  find(`#${name}-form`).onsubmit = () => {
    // Closing gives the focus back, which must come before the action moves it.
    dialog.close();
    onSubmit();
    return false;
  };
  dialog.showModal();
}

function problemWith(name: string): string {
  try {
    if (name) checkSessionName(name);
    return '';
  } catch (error) {
    return messageOf(error);
  }
}

export function askNewSession(hosts: HostView[], chosen: number, create: (host: number, name?: string) => void): void {
  const name = find<HTMLInputElement>('#new-name');
  const host = find<HTMLSelectElement>('#new-host');
  const check = () => name.setCustomValidity(problemWith(name.value.trim()));
  host.replaceChildren(...hosts.map(({ label }) => make('option', { textContent: label })));
  host.selectedIndex = chosen;
  Object.assign(name, { value: '', oninput: check });
  check();
  open('new', () => create(host.selectedIndex, name.value.trim() || undefined));
}

export function confirmEnd(name: string, end: () => void): void {
  find('#end-name').textContent = name;
  open('end', end);
}

export function showHelp(keys: [keys: string, meaning: string][]): void {
  const rows = keys.flatMap(([key, meaning]) => [
    make('dt', { textContent: key }),
    make('dd', { textContent: meaning.replace(/^./, (first) => first.toUpperCase()) }),
  ]);
  find('#help-keys').replaceChildren(...rows);
  find<HTMLDialogElement>('#help-dialog').showModal();
}

/** Shows one question of ssh's at a time, for as long as it is open. */
export class LoginDialog {
  private readonly dialog = find<HTMLDialogElement>('#ask-dialog');
  private readonly field = find<HTMLInputElement>('#ask-answer');
  private shown: { host: number; question: number } | undefined;

  constructor(private readonly send: (answer: DraftParams<typeof ANSWER>) => void) {
    // The event comes a moment late, when the next question may already be showing.
    this.dialog.addEventListener('close', () => this.dialog.open || this.answer(undefined));
  }

  show(hosts: HostView[]): void {
    if (this.shown && hosts[this.shown.host]?.question?.id === this.shown.question) return;
    const host = hosts.findIndex(({ question }) => question);
    const { label = '', question } = hosts[host] ?? {};
    this.shown = question && { host, question: question.id };
    this.dialog.close();
    if (!question) return;
    find('#ask-host').textContent = label;
    find('#ask-prompt').textContent = question.prompt;
    Object.assign(this.field, { type: question.secret ? 'password' : 'text', value: '' });
    open('ask', () => this.answer(this.field.value));
  }

  private answer(text: string | undefined): void {
    if (this.shown) this.send({ ...this.shown, text });
    this.shown = undefined;
    this.field.value = '';
  }
}
