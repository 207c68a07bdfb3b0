// The transfers between this client and one host, which go on from one link to the next.
import type { Channel } from '../../../protocol/channels/channel';
import { UPLOAD } from '../../../protocol/channels/services';
import { Failure } from '../../../protocol/failure';
import type { FileReceiver } from '../../../transport/files/receiver';
import type { FileSender } from '../../../transport/files/sender';
import type { Client, LinkUser } from '../client';
import type { Connection } from '../route/handshake';

/** How long a host has to go on with a download while the link is up. It tries several times a second. */
export const HOST_RETURN_MS = 10_000;

const byClient = new WeakMap<Client, HostTransfers>();

export class HostTransfers implements LinkUser {
  private connection: Connection | undefined;
  private readonly uploads = new Set<FileSender>();
  /** By transfer id, from the moment that each is offered. */
  private readonly downloads = new Map<string, { receiver: FileReceiver; timer?: NodeJS.Timeout }>();

  static of(client: Client): HostTransfers {
    const transfers = byClient.get(client) ?? client.use(new HostTransfers());
    byClient.set(client, transfers);
    return transfers;
  }

  /** Opens the upload's channel on this link and on each later one. */
  addUpload(sender: FileSender): void {
    this.uploads.add(sender);
    sender.onInterrupted = (reason, { link }) => link.closed || sender.stop(new Failure('refused', reason));
    // An upload that is cancelled during an outage stays, until the next link has told the daemon.
    sender.over.addEventListener('abort', () => this.connection && this.uploads.delete(sender));
    if (this.connection) sender.attach(this.connection.channels.open(UPLOAD, sender.params));
  }

  addDownload(id: string, receiver: FileReceiver): void {
    this.downloads.set(id, { receiver });
    receiver.onInterrupted = () => this.awaitHost(id);
    receiver.over.addEventListener('abort', () => {
      clearTimeout(this.downloads.get(id)?.timer);
      this.downloads.delete(id);
    });
  }

  /** Returns false if there is no such download. */
  resumeDownload(id: string, channel: Channel): boolean {
    const download = this.downloads.get(id);
    download?.receiver.attach(channel);
    return download !== undefined;
  }

  connect(connection: Connection): void {
    this.connection = connection;
    for (const sender of this.uploads) {
      sender.attach(connection.channels.open(UPLOAD, sender.params));
      if (sender.over.aborted) this.uploads.delete(sender);
    }
    for (const id of this.downloads.keys()) this.awaitHost(id);
  }

  disconnect(): void {
    this.connection = undefined;
  }

  close(): void {
    const failure = new Failure('closed', 'the client has left the host', 'attach, and send it again');
    for (const end of [...this.uploads, ...[...this.downloads.values()].map(({ receiver }) => receiver)])
      end.stop(failure);
  }

  private awaitHost(id: string): void {
    const download = this.downloads.get(id);
    if (!download) return;
    const { receiver } = download;
    const giveUp = () => {
      if (this.connection && receiver.interrupted) receiver.stop(new Failure('failed', 'the host has given it up'));
    };
    clearTimeout(download.timer);
    download.timer = setTimeout(giveUp, HOST_RETURN_MS);
  }
}
