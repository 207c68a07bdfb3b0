// Sends a command's first request to this machine's daemon without loading a client. Most commands have no other request.
import type { Failure } from '../../protocol/failure';
import { check } from '../../protocol/link/check';
import type { Draft } from '../../protocol/messages';
import type { DraftParams, Method, Result } from '../../protocol/requests';
import { timeLimit } from '../../protocol/wait';
import { tryDial } from '../../transport/unix';
import { type ExchangeOptions, exchange, type Outcome } from './exchange';
import { HELLO_MS, noAnswer } from './route/hello-limit';

/** A daemon that has no session exits with its last link, so this link stays open until a next request has its own. */
const LINGER_MS = 250;

/** Undefined where the request has had no effect, and needs a client to find, upgrade or wait for the daemon. */
type Answer<M extends Method> = { result: Result<M> } | { failure: Failure } | undefined;

/** Resolves once the daemon has been dialled, or to undefined where none listens. */
export async function beginFirstRequest<M extends Method>(
  path: string,
  method: M,
  params: DraftParams<M>,
  { onHello, repeatable }: Pick<ExchangeOptions<M>, 'onHello' | 'repeatable'>,
): Promise<{ answer: Promise<Answer<M>> } | undefined> {
  const socket = await tryDial(path);
  if (!socket) return undefined;
  const exchanged = new Promise<Outcome<M>>((resolve, reject) => {
    const greeted = (daemon: Draft<'hello'>) => {
      cancel();
      onHello?.(daemon);
    };
    void exchange<M>(socket, { method: method.name, params }, { onHello: greeted, repeatable }).then(resolve);
    const cancel = timeLimit(HELLO_MS, undefined, () => {
      reject(noAnswer(path));
      socket.destroy();
    });
  });
  const answer = exchanged.then((outcome) => {
    setTimeout(() => socket.destroy(), LINGER_MS);
    if ('result' in outcome) return { result: check(method.result, outcome.result, `a reply to "${method.name}"`) };
    return outcome.mayHaveRun ? outcome : undefined;
  });
  return { answer };
}
