// Sends a command's first request to this machine's daemon without loading a client. Most commands have no other request.
import type { Draft } from '../../protocol/messages';
import type { DraftParams, Method } from '../../protocol/requests';
import { timeLimit } from '../../protocol/wait';
import { tryDial } from '../../transport/unix';
import { type ExchangeOptions, exchange, type Outcome } from './exchange';
import { HELLO_MS, noAnswer } from './route/hello-limit';

/** A daemon that has no session exits with its last link, so this link stays open until a next request has its own. */
const LINGER_MS = 250;

/**
 * Resolves once the daemon has been dialled, or to undefined where none listens. `answer` is undefined where the request has
 * had no effect, and needs a client to find, upgrade or wait for the daemon.
 */
export async function beginFirstRequest<M extends Method>(
  path: string,
  request: { method: M['name']; params: DraftParams<M> },
  { onHello, repeatable }: Pick<ExchangeOptions<M>, 'onHello' | 'repeatable'>,
): Promise<{ answer: Promise<Outcome<M> | undefined> } | undefined> {
  const socket = await tryDial(path);
  if (!socket) return undefined;
  const exchanged = new Promise<Outcome<M>>((resolve, reject) => {
    const greeted = (daemon: Draft<'hello'>) => {
      cancel();
      onHello?.(daemon);
    };
    void exchange<M>(socket, request, { onHello: greeted, repeatable }).then(resolve);
    const cancel = timeLimit(HELLO_MS, undefined, () => {
      reject(noAnswer(path));
      socket.destroy();
    });
  });
  const answer = exchanged.then((outcome) => {
    setTimeout(() => socket.destroy(), LINGER_MS);
    return 'result' in outcome || outcome.mayHaveRun ? outcome : undefined;
  });
  return { answer };
}
