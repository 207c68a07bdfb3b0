// Dials and listens at a URL. Each scheme's code and libraries are loaded when it is first used.
import { codeOf, Failure } from '../protocol/failure';
import type { Pipe } from '../protocol/link/pipe';
import { type Address, formatAddress } from '../protocol/target';
import { causeOf } from './causes';
import type { DialOptions, ListeningSocket, ListenOptions } from './scheme';

/** The only name accepted is "localhost", since any other may resolve elsewhere by the time it is dialled. */
export function isLoopback(host: string): boolean {
  return /^(localhost|(::ffff:)?127(\.(1?\d?\d|2[0-4]\d|25[0-5])){3}|[0:]*:0*1)$/.test(host);
}

/** Refuses an address at which a key with this fingerprint could be overheard. */
export function checkSafeForKey(address: Address, fingerprint: string | undefined): void {
  const url = formatAddress(address);
  if (address.scheme === 'ws' && !isLoopback(address.host)) {
    throw new Failure('not_loopback', `${url} would carry the key unencrypted`, 'use wss://, or a tunnel to 127.0.0.1');
  }
  if (address.scheme !== 'ws' && !fingerprint) {
    const summary = `the key has no certificate fingerprint, which ${url} needs`;
    throw new Failure('certificate', summary, 'use the key that `muxd listen` printed for it');
  }
}

/** For wss and quic, resolves only once the certificate is known to be the pinned one. */
export async function dialAddress(address: Address, { fingerprint, signal }: DialOptions): Promise<Pipe> {
  checkSafeForKey(address, fingerprint);
  const carrier = await (address.scheme === 'quic' ? import('./quic/dial') : import('./websocket'));
  signal?.throwIfAborted();
  try {
    return await carrier.dial(address, { fingerprint, signal });
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof Failure) throw error;
    const summary = `cannot reach ${formatAddress(address)} (${causeOf(error)})`;
    throw new Failure('unreachable', summary, 'check the address, and that `muxd listen` was run there');
  }
}

/** Port 0 picks a free one. */
export async function listenAt(address: Address, options: ListenOptions): Promise<ListeningSocket> {
  const url = formatAddress(address);
  if (address.scheme === 'ws' && !isLoopback(address.host)) {
    const summary = `${url} is not encrypted, so it listens on loopback only`;
    throw new Failure('cannot_listen', summary, 'use wss://, or 127.0.0.1');
  }
  try {
    const carrier = await (address.scheme === 'quic' ? import('./quic/listen') : import('./websocket'));
    return await carrier.listen(address, options);
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (codeOf(error) === 'EADDRINUSE') {
      throw new Failure('port_in_use', `cannot listen on ${url}: the port is in use`, 'choose another');
    }
    throw new Failure('cannot_listen', `cannot listen on ${url} (${causeOf(error)})`, 'choose another address or port');
  }
}
