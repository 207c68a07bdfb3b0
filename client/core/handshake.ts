// Begins a link on a pipe: sends the client's hello and waits for the daemon's.
import { hostname } from 'node:os';
import { VERSION } from '../../machine/installation';
import { Caller } from '../../protocol/caller';
import { Failure } from '../../protocol/failure';
import { Link } from '../../protocol/link';
import { FEATURES, type Hello } from '../../protocol/messages';
import type { Pipe } from '../../protocol/pipe';

/** A daemon answers a hello at once, so this is several round trips of the worst link. */
const HELLO_MS = 6000;

export interface Connection {
  link: Link;
  caller: Caller;
  daemon: Hello;
  /** unix, ssh, ws, wss or quic. It changes when the link moves. */
  transport: string;
}

export interface HandshakeOptions {
  transport: string;
  /** Names the daemon in messages. */
  where: string;
  /** The word that all of this client's links share. */
  client: string;
  dial?: number;
  readOnly?: boolean;
  secret?: string;
  move?: boolean;
  signal?: AbortSignal;
}

export function handshake(pipe: Pipe, { transport, where, signal, ...hello }: HandshakeOptions): Promise<Connection> {
  // The link's usual clock would load perf_hooks, which costs every start a millisecond or two.
  const link = new Link(pipe, () => process.uptime() * 1000);
  const giveUp = () =>
    link.destroy(new Failure('unreachable', `the daemon at ${where} does not answer`, 'see whether it is stopped'));
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : HELLO_MS);
  signal?.addEventListener('abort', giveUp);
  return new Promise<Connection>((resolve, reject) => {
    link.onClose((failure) => {
      reject(
        failure.code === 'lost'
          ? new Failure(
              'lost',
              `the daemon at ${where} hung up (${failure.message})`,
              'try again, or see `muxd log` there',
            )
          : failure,
      );
    });
    link.handle({ hello: (_, daemon) => resolve({ link, caller: new Caller(link), daemon, transport }) });
    const label = `${process.env.USER ?? process.env.LOGNAME ?? 'user'}@${hostname()}`;
    link.send('hello', 0, { version: VERSION, features: [...FEATURES], label, ...hello });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  });
}
