// Opens a session's links and ports in a new tab. The hub first forwards a port of a far host's loopback.
import { ignoringErrors } from '../../../../protocol/failure';
import { readWebAddress } from '../../../core/web-address';
import { FORWARD_PAGE } from '../../messages';
import { find, KeyedList, make } from '../dom';
import type { Entry } from '../entries';
import type { HubConnection } from '../hub-connection';

export function openTab(url: string): void {
  open(url, '_blank', 'noopener,noreferrer');
}

/** `localhost` in a session's output means the session's host. */
export async function openFromHost(hub: HubConnection, host: number, url: string): Promise<void> {
  if (!ignoringErrors(() => readWebAddress(url).page)) return openTab(url);
  const near = await hub.request(FORWARD_PAGE, { host, url });
  if (near) openTab(near.url);
}

/** A button for each port that the open session listens on. */
export class PortButtons {
  private readonly list: KeyedList<{ key: string; host: number; port: number }>;

  constructor(hub: HubConnection) {
    this.list = new KeyedList(find('#ports'), ({ host, port }) => {
      const label = `Open port ${port}`;
      const onclick = () => openFromHost(hub, host, `http://localhost:${port}/`);
      const element = make('button', {
        type: 'button',
        textContent: `:${port}`,
        ariaLabel: label,
        title: label,
        onclick,
      });
      return { element, show() {} };
    });
  }

  show(entry: Entry | undefined): void {
    const host = entry?.ref.host ?? 0;
    this.list.show((entry?.session.ports ?? []).map((port) => ({ key: `${host}:${port}`, host, port })));
  }
}
