// Shows ssh's questions, one at a time. The dialog never takes the focus from someone who may be typing something else.
// It has the focus from a click on "Log in" until the login is over, so that an answer typed early reaches no session.
import type { DraftParams } from '../../../../protocol/requests';
import type { ANSWER, HostView } from '../../messages';
import { find } from '../dom';

export class LoginDialog {
  private readonly dialog = find<HTMLDialogElement>('#ask-dialog');
  private readonly field = find<HTMLInputElement>('#ask-answer');
  private hosts: HostView[] = [];
  /** `question` is undefined while the dialog waits for the next question or for the end of the login. */
  private shown: { host: number; question?: number } | undefined;
  /**
   * Set from a click on "Log in" until the first question. `state` is the host's at the click, until it changes.
   * `entered` means that the user has finished an early answer, which is never sent to a question not yet seen.
   */
  private early: { state?: HostView['state']; entered: boolean } | undefined;
  /** The host that the user has asked to log in to, and so expects questions about. */
  private expected: number | undefined;
  /** The latest question seen from each host. A question that could not be shown on arrival waits for "Log in". */
  private readonly seen = new Map<number, number>();

  constructor(private readonly send: (answer: DraftParams<typeof ANSWER>) => void) {
    find('#ask-form').onsubmit = () => {
      if (this.early) this.enterEarly(this.early);
      else this.answer(this.field.value);
      return false;
    };
    // The close event is asynchronous, so the dialog may already be open again with the next question.
    this.dialog.addEventListener('close', () => {
      if (this.dialog.open) return;
      this.answer(undefined);
      if (this.early) this.expected = undefined;
      this.shown = this.early = undefined;
    });
  }

  /** Says which host the user is waiting for. Undefined means that the user has turned to something else. */
  expect(host: number | undefined): void {
    this.expected = host;
    if (host !== undefined && !this.dialog.open) this.open(host);
  }

  /** The user has asked to dial this host again. If a question is likely, the dialog opens without waiting for it. */
  begin(host: number): void {
    const { state } = this.hosts[host] ?? {};
    this.expect(host);
    if (this.dialog.open || !(state === 'loggedOut' || (state === 'failed' && this.seen.has(host)))) return;
    this.shown = { host };
    this.early = { state, entered: false };
    this.show(host, 'Waiting for ssh to ask…', { type: 'password', readOnly: false });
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
    const { early } = this;
    const { question, state } = this.hosts[host] ?? {};
    if (early && early.state !== state) early.state = undefined;
    const loggingIn = state === 'dialling' || state === 'reconnecting' || early?.state !== undefined;
    if (question && question.id !== this.seen.get(host)) this.open(host);
    else if (!question && (shown !== undefined || !loggingIn)) {
      this.shown = undefined;
      // If the dialog closed now, the rest of a passphrase would go to the session.
      if (early && !early.entered && this.field.value) this.setField('ssh asked nothing. Press Enter to go on.', {});
      else this.dialog.close();
    }
  }

  private open(host: number): void {
    const { question } = this.hosts[host] ?? {};
    if (!question) return;
    const { early } = this;
    const value = early && question.secret ? this.field.value : '';
    this.shown = { host, question: question.id };
    this.early = undefined;
    this.show(host, question.prompt, { type: question.secret ? 'password' : 'text', readOnly: false, value });
    if (early?.entered) this.field.select();
  }

  private show(host: number, prompt: string, properties: Partial<HTMLInputElement>): void {
    find('#ask-host').textContent = this.hosts[host]?.label ?? '';
    this.setField(prompt, properties);
    if (!this.dialog.open) this.dialog.showModal();
    this.field.focus();
  }

  private enterEarly(early: { entered: boolean }): void {
    early.entered = true;
    if (!this.shown) this.dialog.close();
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
