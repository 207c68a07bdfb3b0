// The daemon's end of uploads: where they are kept, and when they expire.
import { chmod, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type * as v from 'valibot';
import { cacheFolder } from '../../machine/folders';
import type { Channel } from '../../protocol/channels/channel';
import { UPLOAD } from '../../protocol/channels/services';
import type { ChannelTable } from '../../protocol/channels/table';
import { TRANSFER_RESUME_MS, type TransferParams } from '../../protocol/channels/transfer';
import { Failure, messageOf } from '../../protocol/failure';
import { removeExpired } from '../../transport/files/expiry';
import { fileFailure } from '../../transport/files/file-failure';
import { plainName } from '../../transport/files/names';
import type { FileReceiver } from '../../transport/files/receiver';

/** How long an upload stays after its last change: a working day and the night after it. */
export const UPLOAD_KEPT_MS = 24 * 3600_000;

/** How often expired uploads are looked for, while there are any uploads. */
export const UPLOAD_SWEEP_MS = 3600_000;

/** Uploads in progress or interrupted, in one daemon. Each holds a file open, and a window of data at most. */
export const UPLOADS_MAX = 64;

const uploadsFolder = () => join(cacheFolder(), 'uploads');

export class Uploads {
  /** By transfer id. An upload stays here across links, until its sender knows how it has ended. */
  private readonly receivers = new Map<string, FileReceiver>();
  /** The names of the folders that are being written to. */
  private readonly inUse = new Set<string>();
  private sweepTimer: NodeJS.Timeout | undefined;

  /** For a link that may type. The code that receives loads on first use; the sender waits for its first record. */
  serve(channels: ChannelTable): void {
    channels.serve(UPLOAD, (channel, params) => {
      this.accept(channel, params).catch((error) => channel.close(messageOf(error)));
    });
  }

  async sweep(): Promise<void> {
    const remaining = await removeExpired(uploadsFolder(), UPLOAD_KEPT_MS, (name) => !this.inUse.has(name));
    clearTimeout(this.sweepTimer);
    if (remaining + this.inUse.size > 0) this.sweepTimer = setTimeout(() => this.sweep(), UPLOAD_SWEEP_MS).unref();
  }

  private async accept(channel: Channel, { transfer, contents }: v.InferOutput<typeof TransferParams>): Promise<void> {
    const { FileReceiver } = await import('../../transport/files/receiver');
    const known = this.receivers.get(transfer);
    if (known) return known.attach(channel);
    if (this.receivers.size >= UPLOADS_MAX)
      throw new Failure('busy', `the host has ${UPLOADS_MAX} uploads in progress`, 'wait for some to end');
    const receiver = new FileReceiver(contents);
    let timer: NodeJS.Timeout | undefined;
    receiver.onInterrupted = () => {
      clearTimeout(timer);
      const giveUp = () => receiver.interrupted && receiver.stop(new Failure('timeout', 'the client has gone'));
      timer = setTimeout(giveUp, TRANSFER_RESUME_MS).unref();
    };
    this.receivers.set(transfer, receiver);
    receiver.over.addEventListener('abort', () => {
      clearTimeout(timer);
      this.receivers.delete(transfer);
    });
    receiver.attach(channel);
    await this.save(receiver).catch((error) =>
      receiver.stop(fileFailure(error, `cannot write to ${uploadsFolder()}`, 'check its room and its owner')),
    );
  }

  /** Each upload has a folder of its own, so its files keep their names. */
  private async save(receiver: FileReceiver): Promise<void> {
    await mkdir(uploadsFolder(), { recursive: true, mode: 0o700 });
    await chmod(uploadsFolder(), 0o700);
    const folder = await mkdtemp(`${uploadsFolder()}/`);
    this.inUse.add(basename(folder));
    void this.sweep();
    const target = { folder, rename: plainName, fileMode: (mode: number) => (mode & 0o100) | 0o600, folderMode: 0o700 };
    try {
      await receiver.run(target, { tellsPaths: true });
    } catch {
      // The receiver has told the sender why.
      await rm(folder, { recursive: true, force: true });
    } finally {
      this.inUse.delete(basename(folder));
    }
  }
}
