// `mux download`: has the daemon send files to the session's client, and waits. If this process ends, the daemon
// cancels the download. The client shows the progress, since a line here would overwrite the prompt of a background job.
import { randomId } from '../../../machine/random';
import { SEND_FILES } from '../../../protocol/channels/transfer';
import { Failure, messageOf } from '../../../protocol/failure';
import type { DraftParams, EventOf } from '../../../protocol/requests';
import { LOCAL } from '../../../protocol/target';
import { describeLeftOut } from '../../../transport/files/describe';
import { locate } from '../../../transport/files/manifest';
import { withDaemon } from '../../muxa/daemon';
import { claimedSession } from '../../muxa/identity';

/** Resolves once the client has saved everything. */
export async function download(paths: string[]): Promise<void> {
  try {
    const [files, { id: session, socket: sock }] = await Promise.all([locate(paths), claimedSession()]);
    const params: DraftParams<typeof SEND_FILES> = { session, files, transfer: randomId(16) };
    // After an upgrade or a crash, the request is made again with these parameters, and so goes on.
    const onEvent = ({ client }: EventOf<typeof SEND_FILES>) => Object.assign(params, { client });
    const { leftOut } = await withDaemon({ target: LOCAL, sock }, (daemon) =>
      daemon.ask(SEND_FILES, params, { onEvent }),
    );
    if (leftOut > 0) process.stderr.write(`mux: ${describeLeftOut(leftOut)}\n`);
  } catch (error) {
    throw new Failure('failed', `the download has failed: ${messageOf(error)}`, undefined, 1);
  }
}
