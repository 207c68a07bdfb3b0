// Shows what a host asks for, to open a URL or to save a download, and carries it out at a click.
import { messageOf } from '../../../../protocol/failure';
import { ARM_MS } from '../../../core/laptop/consent';
import { ACCEPT, DISMISS, type RequestView } from '../../messages';
import { find, make, onClick, setText } from '../dom';
import type { HubConnection } from '../hub-connection';
import { showNotice } from '../status/notices';
import { openTab } from './ports';
import { runTransfer } from './transfer';

export class HostRequests {
  private shown: RequestView | undefined;
  private arming: number | undefined;
  private readonly button = find<HTMLButtonElement>('#request-accept');

  constructor(
    private readonly hub: HubConnection,
    private readonly announce: (text: string) => void,
  ) {
    onClick('#request-accept', () => this.accept());
    onClick('#request-dismiss', () => this.dismiss());
    document.addEventListener('visibilitychange', () => this.arm());
  }

  show(request: RequestView | undefined): void {
    const isNew = request?.id !== this.shown?.id;
    this.shown = request;
    find('#request').hidden = !request;
    if (!request) return;
    setText(find('#request-text'), request.text + (request.behind > 0 ? ` (${request.behind} more)` : ''));
    setText(this.button, request.verb);
    if (!isNew) return;
    this.arm();
    this.announce(request.text);
  }

  async accept(): Promise<void> {
    const { shown } = this;
    if (!shown) return showNotice('No request is waiting');
    if (this.button.disabled) return;
    const cancel = new AbortController();
    try {
      const { url } = await runTransfer(cancel, {
        call: (options) => this.hub.call(ACCEPT, { id: shown.id }, options),
        use: (href, download) => make('a', { href, download }).click(),
      });
      if (url) openTab(url);
    } catch (error) {
      if (!cancel.signal.aborted) showNotice(messageOf(error));
    }
  }

  dismiss(): void {
    if (this.shown) void this.hub.request(DISMISS, { id: this.shown.id });
  }

  /** A request must be in sight for `ARM_MS`, so that a host cannot slip one under a click that was meant for another. */
  private arm(): void {
    clearTimeout(this.arming);
    this.button.disabled = true;
    if (!document.hidden) this.arming = window.setTimeout(() => this.button.toggleAttribute('disabled', false), ARM_MS);
  }
}
