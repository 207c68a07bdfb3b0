// Shows ssh's questions, one at a time. It never takes the keyboard from someone who may be typing something else, and
// it keeps the keyboard between two questions, so that an answer which is typed early reaches no session.
import type { DraftParams } from '../../../protocol/requests';
import type { ANSWER, HostView } from '../messages';
import { find } from './dom';

export class LoginDialog {
  private readonly dialog = find<HTMLDialogElement>('#ask-dialog');
  private readonly field = find<HTMLInputElement>('#ask-answer');
  private hosts: HostView[] = [];
  /** Without a question, it waits for the next or for the end of the login. */
  private shown: { host: number; question?: number } | undefined;
  /** The host that the user has asked to log in to, and so expects questions about. */
  private expected: number | undefined;
  /** By host: the latest question that has been seen. One that was not shown when it came waits to be chosen. */
  private readonly seen = new Map<number, number>();

  constructor(private readonly send: (answer: DraftParams<typeof ANSWER>) => void) {
    find('#ask-form').onsubmit = () => {
      this.answer(this.field.value);
      return false;
    };
    // The event comes a moment late, when the next question may already be showing.
    this.dialog.addEventListener('close', () => {
      if (this.dialog.open) return;
      this.answer(undefined);
      this.shown = undefined;
    });
  }

  /** With undefined, the user has turned to something else. */
  expect(host: number | undefined): void {
    this.expected = host;
    if (host !== undefined && !this.dialog.open) this.open(host);
  }

  update(hosts: HostView[]): void {
    this.hosts = hosts;
    if (this.shown && this.dialog.open) this.follow(this.shown.host, this.shown.question);
    for (const [host, { question, state }] of hosts.entries()) {
      if (host === this.expected && state === 'live') this.expected = undefined;
      if (!question || this.seen.get(host) === question.id) continue;
      this.seen.set(host, question.id);
      const busy = document.querySelector('dialog[open]') || document.activeElement?.matches('input');
      if (!busy && (host === this.expected || document.body.dataset.view === 'wall')) this.open(host);
    }
  }

  private follow(host: number, shown: number | undefined): void {
    const { question, state } = this.hosts[host] ?? {};
    const loggingIn = state === 'dialling' || state === 'reconnecting';
    if (question && question.id !== this.seen.get(host)) this.open(host);
    else if (!question && (shown !== undefined || !loggingIn)) {
      this.shown = undefined;
      this.dialog.close();
    }
  }

  private open(host: number): void {
    const { label = '', question } = this.hosts[host] ?? {};
    if (!question) return;
    this.shown = { host, question: question.id };
    find('#ask-host').textContent = label;
    this.setField(question.prompt, { type: question.secret ? 'password' : 'text', readOnly: false });
    if (!this.dialog.open) this.dialog.showModal();
    this.field.focus();
  }

  private answer(text: string | undefined): void {
    const { host = 0, question } = this.shown ?? {};
    if (question === undefined) return;
    this.send({ host, question, text });
    this.shown = { host };
    this.setField('Logging in…', { readOnly: true });
  }

  private setField(label: string, properties: Partial<HTMLInputElement>): void {
    find('#ask-prompt').textContent = label;
    Object.assign(this.field, { value: '', ...properties });
  }
}
