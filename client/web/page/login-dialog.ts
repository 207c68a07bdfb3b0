// Shows ssh's questions, one at a time. It never takes the keyboard from someone who may be typing something else.
import type { DraftParams } from '../../../protocol/requests';
import type { ANSWER, HostView } from '../messages';
import { openForm } from './dialogs';
import { find } from './dom';

export class LoginDialog {
  private readonly dialog = find<HTMLDialogElement>('#ask-dialog');
  private readonly field = find<HTMLInputElement>('#ask-answer');
  private hosts: HostView[] = [];
  private shown: { host: number; question: number } | undefined;
  /** The host that the user has asked to log in to, and so expects questions about. */
  private expected: number | undefined;
  /** By host: the latest question that has been seen. One that was not shown when it came waits to be chosen. */
  private readonly seen = new Map<number, number>();

  /** `onLoggedIn` is called when the login that the user asked for is through. */
  constructor(
    private readonly send: (answer: DraftParams<typeof ANSWER>) => void,
    private readonly onLoggedIn: () => void,
  ) {
    // The event comes a moment late, when the next question may already be showing.
    this.dialog.addEventListener('close', () => this.dialog.open || this.answer(undefined));
  }

  /** With undefined, the user has turned to something else. */
  expect(host: number | undefined): void {
    this.expected = host;
    if (host !== undefined && !this.shown) this.open(host);
  }

  update(hosts: HostView[]): void {
    this.hosts = hosts;
    if (this.shown && hosts[this.shown.host]?.question?.id !== this.shown.question) {
      this.shown = undefined;
      this.dialog.close();
    }
    for (const [host, { question, state }] of hosts.entries()) {
      if (host === this.expected && state === 'live') {
        this.expected = undefined;
        this.onLoggedIn();
      }
      if (!question || this.seen.get(host) === question.id) continue;
      this.seen.set(host, question.id);
      const busy = document.querySelector('dialog[open]') || document.activeElement?.matches('input');
      if (!busy && (host === this.expected || document.body.dataset.view === 'wall')) this.open(host);
    }
  }

  private open(host: number): void {
    const { label = '', question } = this.hosts[host] ?? {};
    if (!question) return;
    this.shown = { host, question: question.id };
    find('#ask-host').textContent = label;
    find('#ask-prompt').textContent = question.prompt;
    Object.assign(this.field, { type: question.secret ? 'password' : 'text', value: '' });
    openForm('ask', () => this.answer(this.field.value));
  }

  private answer(text: string | undefined): void {
    if (this.shown) this.send({ ...this.shown, text });
    this.shown = undefined;
    this.field.value = '';
  }
}
