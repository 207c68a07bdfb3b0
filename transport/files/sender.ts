// The end of a transfer that reads the files; see protocol/channels/transfer.ts.
import { randomId } from '../../machine/random';
import { ReceiverRecord } from '../../protocol/channels/transfer';
import { asFailure } from '../../protocol/failure';
import { Archive } from './archive';
import { withHeapHeadroom } from './heap';
import { INTERRUPTED, type Leg } from './leg';
import type { Manifest } from './manifest';
import { readRecord } from './records';
import { TransferEnd } from './transfer-end';

export class FileSender extends TransferEnd {
  /** For each channel of this transfer. */
  readonly params;
  /** The id of the client that has a download's request. */
  client: string | undefined;
  /** Called each time that the receiver is heard from. */
  onHeard: (() => void) | undefined;
  private readonly archive: Archive;

  constructor(manifest: Manifest, transfer = randomId(16)) {
    super();
    this.params = { transfer, contents: manifest.contents };
    this.archive = new Archive(manifest);
  }

  get moved(): number {
    return Math.max(this.archive.contentRead - (this.leg?.channel.queued ?? 0), 0);
  }

  /** Resolves once the receiver has saved everything, with the paths that it reports. */
  async run(): Promise<string[]> {
    try {
      for (;;) {
        const paths = await this.serve(await this.openLeg()).catch((error) => {
          if (error !== INTERRUPTED) throw error;
        });
        if (paths) return paths;
      }
    } catch (error) {
      this.stop(asFailure(error));
      throw error;
    } finally {
      await this.archive.close();
    }
  }

  private async serve(leg: Leg): Promise<string[]> {
    for (;;) {
      const record = await readRecord(leg.read, ReceiverRecord);
      if (record.kind === 'saved') {
        this.finish();
        return record.paths;
      }
      if (record.kind === 'queued') this.client ??= record.client;
      this.onHeard?.();
      if (record.kind === 'resume') await withHeapHeadroom(() => this.send(leg, record.offset));
    }
  }

  private async send(leg: Leg, offset: number): Promise<void> {
    for await (const chunk of this.archive.from(offset)) await leg.write(chunk);
  }
}
