// Begins a link: sends the client's hello and waits for the daemon's.

import { Caller } from '../../protocol/caller';
import { Failure } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import { type Draft, FEATURES, type Hello } from '../../protocol/messages';
import { timeLimit } from '../../protocol/wait';

/** A daemon answers a hello at once, so this is several round trips of the worst link. */
export const HELLO_MS = 6000;

/** A link whose daemon has answered. */
export interface Connection {
  link: Link;
  caller: Caller;
  daemon: Hello;
  /** unix, ssh, ws, wss or quic. It changes when the link moves. */
  transport: string;
}

export interface HandshakeOptions extends Partial<Draft<'hello'>> {
  transport: string;
  /** Names the daemon in messages. */
  where: string;
  signal?: AbortSignal;
}

export function handshake(link: Link, { transport, where, signal, ...hello }: HandshakeOptions): Promise<Connection> {
  const cancel = timeLimit(HELLO_MS, signal, () =>
    link.destroy(new Failure('unreachable', `the daemon at ${where} does not answer`, 'see whether it is stopped')),
  );
  return new Promise<Connection>((resolve, reject) => {
    link.onClose((failure) => {
      const summary = `the daemon at ${where} hung up (${failure.message})`;
      reject(failure.code === 'lost' ? new Failure('lost', summary, 'try again, or see `muxd log`') : failure);
    });
    link.handle({ hello: (_, daemon) => resolve({ link, caller: new Caller(link), daemon, transport }) });
    link.send('hello', 0, { version: '', features: [...FEATURES], ...hello });
  }).finally(cancel);
}
