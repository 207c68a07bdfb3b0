// The end of a transfer that writes the files; see protocol/channels/transfer.ts.
import { lengthOf } from '../../protocol/bytes';
import type { Channel } from '../../protocol/channels/channel';
import type { Contents } from '../../protocol/channels/transfer';
import { fileFailure } from './file-failure';
import { withHeapHeadroom } from './heap';
import { INTERRUPTED, type Leg } from './leg';
import { encodeRecord, type ReadSome } from './records';
import { TransferEnd } from './transfer-end';
import { Unpacker, type UnpackTarget } from './unpack';

interface ReceiveOptions {
  /** The sender is told where its files are. */
  tellsPaths: boolean;
  /** Takes the files on to their last destination. The sender hears that they are saved only once it has resolved. */
  deliver?(paths: string[]): Promise<void>;
}

export class FileReceiver extends TransferEnd {
  private unpacker: Unpacker | undefined;
  /** How much of the archive has been read, and the leg that has been told where to go on. */
  private offset = 0;
  private resumed: Leg | undefined;
  /** The last word to the sender. Each new channel gets it, until the sender has closed one cleanly. */
  private savedRecord: Buffer | undefined;

  constructor(readonly contents: Contents) {
    super();
  }

  get moved(): number {
    return this.unpacker?.contentWritten ?? 0;
  }

  override attach(channel: Channel): void {
    super.attach(channel);
    if (this.savedRecord) channel.write(this.savedRecord);
  }

  /** Nothing is asked for or written before this call. Resolves with the saved paths. */
  async run(target: UnpackTarget, { tellsPaths, deliver }: ReceiveOptions): Promise<string[]> {
    try {
      this.over.throwIfAborted();
      const unpacker = new Unpacker(this.contents, target, this.read);
      this.unpacker = unpacker;
      const paths = await withHeapHeadroom(() => unpacker.run());
      await deliver?.(paths);
      this.savedRecord = encodeRecord({ kind: 'saved', paths: tellsPaths ? paths : [] });
      this.leg?.channel.write(this.savedRecord);
      return paths;
    } catch (error) {
      const failure = fileFailure(error, 'it cannot be saved', 'check the room and the permissions at that end');
      this.stop(failure);
      throw failure;
    }
  }

  protected override closed(reason: string | undefined, channel: Channel): void {
    if (this.savedRecord && reason === undefined) this.finish();
    else super.closed(reason, channel);
  }

  private readonly read: ReadSome = async (most) => {
    for (;;) {
      const leg = await this.openLeg();
      if (leg !== this.resumed) leg.channel.write(encodeRecord({ kind: 'resume', offset: this.offset }));
      this.resumed = leg;
      try {
        const pieces = await leg.read(most);
        this.offset += lengthOf(pieces);
        return pieces;
      } catch (error) {
        if (error !== INTERRUPTED) throw error;
      }
    }
  };
}
