// The page's links to its hub: one for requests, and one for the attachments on each host.
import { inflateSync } from 'fflate';
import { concat, slices } from '../../../protocol/bytes';
import { Failure, messageOf } from '../../../protocol/failure';
import { Link } from '../../../protocol/link';
import type { Pipe } from '../../../protocol/pipe';
import type { DraftParams, Method, Result } from '../../../protocol/requests';
import { LOCAL } from '../../../protocol/target';
import { ReceiveBuffer } from '../../../transport/receive-buffer';
import type { Attachment, AttachmentEvents, AttachOptions } from '../../core/attachment';
import { Attachments } from '../../core/attachments';
import { Client, type ClientState, type Dial } from '../../core/client';
import { handshake } from '../../core/handshake';
import { PAGE_MESSAGE_MAX } from '../limits';
import { linkPath, type SessionRef } from '../messages';
import { notify } from './notices';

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

  /** Some input is waiting for a link. */
  get hasUnsent(): boolean {
    return [...this.hosts.values()].some(({ attachments }) => attachments.unsent > 0);
  }

  /** It never waits for a lost link to come back. */
  async call<M extends Method>(method: M, params: DraftParams<M>): Promise<Result<M>> {
    const down = new Failure('unreachable', 'the link to muxweb is down', 'try again when it is back');
    if (!this.live) throw down;
    return this.control.call(method, params).catch((error) => Promise.reject(this.live ? error : down));
  }

  /** Resolves with undefined after telling the user why it failed. */
  request<M extends Method>(method: M, params: DraftParams<M>): Promise<Result<M> | undefined> {
    return this.call(method, params).catch((error) => void notify(messageOf(error)));
  }

  attach({ host, id }: SessionRef, options: AttachOptions, events: AttachmentEvents): Attachment {
    let link = this.hosts.get(host);
    if (!link || link.client.state.kind === 'closed') {
      const client = this.dial(linkPath(host));
      const attachments = new Attachments({
        clientId: client.id,
        target: LOCAL,
        inflate: (bytes) => inflateSync(bytes),
      });
      link = { client, attachments: client.use(attachments) };
      this.hosts.set(host, link);
    }
    return link.attachments.add({ ...options, id }, events);
  }

  /** Dials that host's link now, if it is waiting to. */
  retry(host: number): void {
    this.hosts.get(host)?.client.retry();
  }

  private dial(path: string, onState?: (state: ClientState) => void): Client {
    const open = ({ signal }: Dial) =>
      handshake(new Link(openSocket(path)), { transport: 'ws', where: 'muxweb', secret: this.token, signal });
    return new Client(crypto.randomUUID(), Promise.resolve(open), { redial: 'always', remote: true, onState });
  }
}
