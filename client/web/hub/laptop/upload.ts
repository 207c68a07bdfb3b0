// Takes a file from the browser, and uploads it to a host.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf, Failure } from '../../../../protocol/failure';
import { listFiles } from '../../../../transport/files/manifest';
import { safeName } from '../../../../transport/files/names';
import { FileSender } from '../../../../transport/files/sender';
import { CANCELLED } from '../../../../transport/files/transfer-end';
import type { Client } from '../../../core/client';
import { HostTransfers } from '../../../core/laptop/host-transfers';
import type { Tickets } from '../tickets';
import { type PageRequest, type Stage, staged } from './staging';

const CUT_SHORT = new Failure('failed', 'the browser did not send all of it', 'try again');

/** Resolves with the file's path on the host. */
export function upload(
  client: Client,
  { name, size }: { name: string; size: number },
  { page, tickets }: { page: PageRequest; tickets: Tickets },
): Promise<string> {
  const { signal } = page;
  const contents = { names: [name], entries: 1, bytes: size };
  let stage: Stage = { verb: 'Reading', contents, end: { moved: 0 } };

  const receive = async (path: string) => {
    const { request, response } = await tickets.issue('PUT', signal, (ticket) => page.emit({ ticket, name }));
    const file = createWriteStream(path, { mode: 0o600 });
    stage.end = {
      get moved() {
        return file.bytesWritten;
      },
    };
    await pipeline(request, file, { signal })
      .catch((error) => Promise.reject(codeOf(error) === 'ECONNRESET' ? CUT_SHORT : error))
      .finally(() => response.end());
    if (file.bytesWritten !== size) throw CUT_SHORT;
  };

  const send = async (path: string) => {
    const sender = new FileSender(await listFiles([path], signal));
    // A client that has been closed meanwhile would never end the transfer.
    if (client.state.kind === 'closed') throw client.state.failure ?? CANCELLED;
    signal.addEventListener('abort', () => sender.stop(CANCELLED));
    signal.throwIfAborted();
    HostTransfers.of(client).addUpload(sender);
    stage = { verb: 'Uploading', contents, end: sender };
    return (await sender.run())[0] ?? '';
  };

  return staged(
    page,
    () => stage,
    async (folder) => {
      const path = join(folder, safeName(name));
      await receive(path);
      return send(path);
    },
  );
}
