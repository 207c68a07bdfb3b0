// One channel of a transfer, with reads and writes that can be awaited.
import { lengthOf, takeBytes } from '../../protocol/bytes';
import type { Channel } from '../../protocol/channels/channel';
import { Condition } from '../../protocol/wait';
import { CHUNK_BYTES } from './archive';

/** What a leg throws once its channel has closed. The transfer may go on over another. */
export const INTERRUPTED = new Error('the channel has closed');

export class Leg {
  /** The channel's window bounds this. */
  private inbox: Uint8Array[] = [];
  private readonly changed = new Condition();

  constructor(
    readonly channel: Channel,
    onClose: (reason: string | undefined) => void,
  ) {
    channel.handle({
      data: (bytes) => {
        this.inbox.push(bytes);
        this.changed.notify();
      },
      drain: this.changed.notify,
      closed: (reason) => {
        this.inbox = [];
        this.changed.notify();
        // A channel may be closed from the start, and its owner does not have this leg yet.
        queueMicrotask(() => onClose(reason));
      },
    });
  }

  readonly read = async (most: number): Promise<Uint8Array[]> => {
    await this.changed.until(() => this.inbox.length > 0 || this.channel.closed);
    if (this.channel.closed) throw INTERRUPTED;
    const pieces = takeBytes(this.inbox, most);
    this.channel.consume(lengthOf(pieces));
    return pieces;
  };

  /** Waits for earlier bytes to leave, and not for these, so that the caller prepares the next ones meanwhile. */
  async write(bytes: Uint8Array): Promise<void> {
    await this.changed.until(() => this.channel.queued < CHUNK_BYTES);
    if (this.channel.closed) throw INTERRUPTED;
    this.channel.write(bytes);
  }
}
