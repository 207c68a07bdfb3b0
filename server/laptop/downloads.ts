// The daemon's end of `mux download`: sends the files to the client that answers for the program's session.
//
// The daemon reads the files itself. Relaying them from the program would take a third more processor time.
import { DOWNLOAD } from '../../protocol/channels/laptop';
import { SEND_FILES, TRANSFER_RESUME_MS } from '../../protocol/channels/transfer';
import { asFailure, Failure, failureFromLine, hasTrait } from '../../protocol/failure';
import type { Request, Responder } from '../../protocol/link/responder';
import type { Params } from '../../protocol/requests';
import { pause } from '../../protocol/wait';
import type { FileSender } from '../../transport/files/sender';
import type { Services } from '../services';
import { chooseClient } from './relay';

/** The pause between two tries to reach the client again. */
const RETRY_MS = 250;

/** Downloads that wait or run, in one daemon. Each holds a list of its files. */
export const DOWNLOADS_MAX = 64;

let running = 0;

/** Gives the sender one channel after another. Once a client has the request, no other client gets it. */
async function keepLinked(services: Services, sender: FileSender, session: string, onClient: (id: string) => void) {
  let lostAt: number | undefined;
  sender.onHeard = () => {
    lostAt = undefined;
    if (sender.client !== undefined) onClient(sender.client);
  };
  let interrupt = (_: Failure) => {};
  sender.onInterrupted = (reason) => interrupt(failureFromLine('failed', reason));
  sender.over.addEventListener('abort', () => interrupt(sender.over.reason));
  while (!sender.over.aborted) {
    const asker = { session, client: sender.client };
    const failure = await new Promise<Failure>((resolve) => {
      interrupt = resolve;
      chooseClient(services, asker).then(
        ({ channels }) => sender.over.aborted || sender.attach(channels.open(DOWNLOAD, { ...sender.params, ...asker })),
        (error) => resolve(asFailure(error)),
      );
    });
    lostAt ??= Date.now();
    if (sender.client === undefined || hasTrait(failure, 'sessionGone')) sender.stop(failure);
    else if (Date.now() - lostAt < TRANSFER_RESUME_MS) await pause(RETRY_MS);
    else sender.stop(new Failure('timeout', 'the client has not come back', 'attach, and run it again'));
  }
}

async function send(services: Services, params: Params<typeof SEND_FILES>, request: Request<typeof SEND_FILES>) {
  const { signal, emit } = request;
  const { listLocated } = await import('../../transport/files/manifest');
  const { FileSender } = await import('../../transport/files/sender');
  const { CANCELLED } = await import('../../transport/files/transfer-end');
  const manifest = await listLocated(params.files, signal);
  signal.throwIfAborted();
  const sender = new FileSender(manifest, params.transfer);
  sender.client = params.client;
  // An upgrade ends the request too. The program then asks the next daemon, so the client must keep what it has.
  signal.addEventListener('abort', () => (services.lifecycle.rules.frozen ? sender.abandon() : sender.stop(CANCELLED)));
  void keepLinked(services, sender, params.session, (client) => emit({ client }));
  await sender.run();
  return { leftOut: manifest.leftOut };
}

/** For the link of a program on the daemon's own machine. */
export function serveDownloads(responder: Responder, services: Services): void {
  responder.serve(SEND_FILES, (params, request) => {
    if (running >= DOWNLOADS_MAX)
      throw new Failure('busy', `${DOWNLOADS_MAX} downloads are in progress`, 'name several files in one command');
    running++;
    return send(services, params, request).finally(() => running--);
  });
}
