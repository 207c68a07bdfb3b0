// The steps of `mux download` at the client: ask the user, and then save what was offered and nothing else.
import type { DOWNLOAD } from '../../../protocol/channels/laptop';
import { STOPPED } from '../../../protocol/channels/transfer';
import { Failure } from '../../../protocol/failure';
import { describeContents } from '../../../transport/files/describe';
import { removeExpired } from '../../../transport/files/expiry';
import { safeName } from '../../../transport/files/names';
import { FileReceiver } from '../../../transport/files/receiver';
import { encodeRecord } from '../../../transport/files/records';
import { STAGING_PREFIX, type UnpackTarget } from '../../../transport/files/unpack';
import { type Answer, REQUESTS_MAX } from './consent';
import type { LaptopContext, LaptopRequest } from './context';
import { HostTransfers } from './host-transfers';

/** A staging folder that has not changed for this long was left by a client that was killed. */
export const ABANDONED_MS = 24 * 3600_000;

const REFUSALS: Record<Exclude<Answer, 'accepted' | 'withdrawn'>, Failure> = {
  dismissed: new Failure('refused', 'it was dismissed'),
  expired: new Failure('timeout', 'nobody accepted it', 'run it again, and accept it in the notice'),
  full: new Failure('busy', `${REQUESTS_MAX} requests are waiting already`, 'accept or dismiss those first'),
};

/** Returns the receiver of a new download, and undefined if the request goes on with an earlier one. */
export function receiverFor({ host, params, channel }: LaptopRequest<typeof DOWNLOAD>): FileReceiver | undefined {
  const { transfer, contents, client } = params;
  const transfers = HostTransfers.of(host.client);
  channel.write(encodeRecord({ kind: 'queued', client: host.client.id }));
  // A download that goes on keeps the contents that the user saw, whatever this channel says.
  if (transfers.resumeDownload(transfer, channel)) return undefined;
  if (client !== undefined) return void channel.close(`${STOPPED}the client has given it up; run it again`);
  const receiver = new FileReceiver(contents);
  transfers.addDownload(transfer, receiver);
  receiver.attach(channel);
  return receiver;
}

/** Unless the user accepts, the download is over, and the host has been told why. */
export async function askToSave(
  context: Pick<LaptopContext, 'askConsent'>,
  { host, label }: LaptopRequest<typeof DOWNLOAD>,
  { receiver, effect }: { receiver: FileReceiver; effect: string },
): Promise<boolean> {
  const text = `${label} sends ${describeContents(receiver.contents)}`;
  const answer = await context.askConsent({ source: host, text, effect, signal: receiver.over });
  if (answer !== 'accepted' && answer !== 'withdrawn') receiver.stop(REFUSALS[answer]);
  return answer === 'accepted';
}

/** No file is executable, and one that is private on the host stays private. */
export function downloadTarget(folder: string): UnpackTarget {
  return { folder, rename: safeName, fileMode: (mode) => (mode & 0o044) | 0o600, folderMode: 0o755 };
}

export function removeAbandoned(folder: string): void {
  void removeExpired(folder, ABANDONED_MS, (name) => name.startsWith(STAGING_PREFIX));
}
