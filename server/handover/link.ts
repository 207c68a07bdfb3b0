// A link to whichever daemon has the socket, for a process that outlasts upgrades and crashes.
import { setTimeout as sleep } from 'node:timers/promises';
import { VERSION } from '../../machine/installation';
import { asFailure, type FailureCode, hasTrait } from '../../protocol/failure';
import { Link } from '../../protocol/link/link';
import { PROTOCOL_FIELDS } from '../../protocol/messages';
import { dialDaemon } from '../../transport/local';
import { streamPipe } from '../../transport/stream-pipe';

/** Short, since a client may be waiting for an exit status that this link is to deliver. */
const RETRY_MS = 50;

/** Runs `action` on a link to the daemon, again and again until it succeeds or the daemon has ended. */
export async function retryOnDaemon(
  socket: string,
  action: (link: Link) => Promise<unknown>,
): Promise<FailureCode | undefined> {
  for (;;) {
    let link: Link | undefined;
    try {
      const dial = await dialDaemon(socket, { start: false });
      link = new Link(streamPipe(dial, dial));
      link.send('hello', 0, { version: VERSION, ...PROTOCOL_FIELDS, label: 'muxd' });
      await action(link);
      return undefined;
    } catch (error) {
      if (hasTrait(error, 'noDaemon')) return asFailure(error).code;
      await sleep(RETRY_MS);
    } finally {
      void link?.close();
    }
  }
}
