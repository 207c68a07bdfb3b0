// The page's links to its hub: one for requests, and one for the attachments on each host.
import { inflateSync } from 'fflate';
import { concat, slices } from '../../../protocol/bytes';
import { Failure, messageOf } from '../../../protocol/failure';
import type { CallOptions } from '../../../protocol/link/caller';
import { Link } from '../../../protocol/link/link';
import type { Pipe } from '../../../protocol/link/pipe';
import type { DraftParams, Method, Result } from '../../../protocol/requests';
import { ReceiveBuffer } from '../../../transport/receive-buffer';
import type { Attachment, AttachmentEvents, AttachOptions } from '../../core/attachment/attachment';
import { Attachments } from '../../core/attachment/attachments';
import { Client, type ClientState, type Dial } from '../../core/client';
import { handshake } from '../../core/route/handshake';
import { PAGE_MESSAGE_MAX } from '../limits';
import { linkPath, type SessionRef } from '../messages';
import { showNotice } from './status/notices';

function openSocket(path: string): Pipe {
  const socket = new WebSocket(`ws://${location.host}${path}`);
  const incoming = new ReceiveBuffer();
  const unsent: Uint8Array[] = [];
  const write = (bytes: Uint8Array) => {
    if (socket.readyState === WebSocket.CONNECTING) unsent.push(bytes);
    else if (socket.readyState === WebSocket.OPEN)
      for (const slice of slices(bytes, PAGE_MESSAGE_MAX)) socket.send(slice);
  };
  const destroy = () => {
    incoming.silence();
    socket.close();
  };
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => write(concat(unsent.splice(0)));
  socket.onmessage = ({ data }) => incoming.data(new Uint8Array(data));
  socket.onclose = () => incoming.end();
  return {
    read: (reader) => incoming.read(reader),
    write,
    get queued() {
      return socket.bufferedAmount;
    },
    close: async () => destroy(),
    destroy,
  };
}

export class HubConnection {
  readonly control: Client;
  private readonly hosts = new Map<number, { client: Client; attachments: Attachments }>();

  constructor(
    private readonly token: string,
    onState: (state: ClientState) => void,
  ) {
    this.control = this.dial(linkPath(), onState);
  }

  get live(): boolean {
    return this.control.state.kind === 'live';
  }

  /** Some of what the user has typed is not known to have reached a daemon. */
  get hasUnconfirmedTyping(): boolean {
    return [...this.hosts.values()].some(({ attachments }) => attachments.hasUnconfirmedTyping);
  }

  /** Fails at once if the link is down, instead of waiting for a redial. */
  async call<M extends Method>(method: M, params: DraftParams<M>, options?: CallOptions<M>): Promise<Result<M>> {
    const down = new Failure('unreachable', 'The link to muxweb is down', 'try again when it is back');
    if (!this.live) throw down;
    return this.control.call(method, params, options).catch((error) => Promise.reject(this.live ? error : down));
  }

  /** Like `call`, but on a failure shows a notice and resolves with undefined. */
  request<M extends Method>(method: M, params: DraftParams<M>): Promise<Result<M> | undefined> {
    return this.call(method, params).catch((error) => void showNotice(messageOf(error)));
  }

  attach({ host, id }: SessionRef, options: AttachOptions, events: AttachmentEvents): Attachment {
    let link = this.hosts.get(host);
    if (!link || link.client.state.kind === 'closed') {
      const client = this.dial(linkPath(host));
      const attachments = new Attachments({
        clientId: client.id,
        // Hide keystroke timing on this link too, since a forwarded port may carry it over a network.
        paces: true,
        inflate: (bytes) => inflateSync(bytes),
      });
      link = { client, attachments: client.use(attachments) };
      this.hosts.set(host, link);
    }
    return link.attachments.add({ ...options, id }, events);
  }

  /** Redials that host's link now, if a redial is pending. */
  retry(host: number): void {
    this.hosts.get(host)?.client.retry();
  }

  private dial(path: string, onState?: (state: ClientState) => void): Client {
    const open = ({ signal }: Dial) =>
      handshake(new Link(openSocket(path)), { transport: 'ws', where: 'muxweb', secret: this.token, signal });
    return new Client(crypto.randomUUID(), Promise.resolve(open), { redial: 'always', remote: true, onState });
  }
}
