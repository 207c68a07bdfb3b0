// How long a client waits for the daemon's hello.
import { Failure } from '../../../protocol/failure';

/** A daemon answers a hello at once, so this is several round trips of the worst link. */
export const HELLO_MS = 6000;

export function noAnswer(where: string): Failure {
  const advice = ['see ', ['muxd', 'log'], ', and whether it is stopped'];
  return new Failure('unreachable', `the daemon at ${where} does not answer`, advice);
}
