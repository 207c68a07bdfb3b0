// What the sender and the receiver of a transfer share: each outlives its channels, and either may give up.
import type { Channel } from '../../protocol/channels/channel';
import { STOPPED } from '../../protocol/channels/transfer';
import { Failure, failureFromLine } from '../../protocol/failure';
import { Condition } from '../../protocol/wait';
import { Leg } from './leg';

export const CANCELLED = new Failure('closed', 'it was cancelled');

export abstract class TransferEnd {
  /** Called when the current channel has closed and the transfer is not over. */
  onInterrupted: ((reason: string, channel: Channel) => void) | undefined;
  protected leg: Leg | undefined;
  private readonly changed = new Condition();
  private readonly ending = new AbortController();

  /** Bytes of the files' content that have been moved. */
  abstract get moved(): number;

  /** Aborts when the transfer is over. The reason is its failure, if it has failed. */
  get over(): AbortSignal {
    return this.ending.signal;
  }

  get interrupted(): boolean {
    return !this.leg || this.leg.channel.closed;
  }

  /** Goes on over this channel. If the transfer has been given up, the channel only tells the other end so. */
  attach(channel: Channel): void {
    const previous = this.leg;
    const leg = new Leg(channel, (reason) => leg === this.leg && !this.over.aborted && this.closed(reason, channel));
    this.leg = leg;
    previous?.channel.close('the transfer has another channel');
    if (this.over.aborted) this.tellFailure();
    this.changed.notify();
  }

  /** Gives the transfer up at both ends. */
  stop(failure: Failure): void {
    if (this.over.aborted) return;
    this.ending.abort(failure);
    this.tellFailure();
    this.changed.notify();
  }

  /** Gives the transfer up at this end only, so that the other end takes it for an interruption. */
  abandon(): void {
    const { leg } = this;
    this.leg = undefined;
    leg?.channel.close('the transfer is changing hands');
    this.stop(CANCELLED);
  }

  /** Ends a transfer that has succeeded. */
  protected finish(): void {
    this.ending.abort();
    this.leg?.channel.close();
    this.changed.notify();
  }

  /** Waits for an open channel. Throws the failure once the transfer has been given up. */
  protected async openLeg(): Promise<Leg> {
    await this.changed.until(() => this.over.aborted || !this.interrupted);
    this.over.throwIfAborted();
    return this.leg as Leg;
  }

  protected closed(reason: string | undefined, channel: Channel): void {
    if (reason === undefined) this.stop(new Failure('failed', 'the other end left early', 'try again'));
    else if (reason.startsWith(STOPPED)) this.stop(failureFromLine('failed', reason.slice(STOPPED.length)));
    else this.onInterrupted?.(reason, channel);
  }

  private tellFailure(): void {
    const { reason } = this.over;
    this.leg?.channel.close(reason instanceof Failure ? STOPPED + reason.message : undefined);
  }
}
