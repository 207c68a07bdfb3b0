// What each network scheme (ws, wss, quic) is given to dial or to listen, and what it gives back.

import type { Pipe } from '../protocol/pipe';
import type { Certificate } from './certificate';

export interface DialOptions {
  /** From the key. wss and quic need one. */
  fingerprint?: string;
  /** Gives the dial up, and frees what it holds. It is the only time limit, and has no hold on a pipe once made. */
  signal?: AbortSignal;
}

export interface ListenOptions {
  /** wss and quic need one. */
  certificate?: Certificate;
  /** Until `admit` is called the peer is a stranger, and may be dropped to keep strangers few, small and brief. */
  accept(pipe: Pipe, admit: () => void): void;
  /** Hears of a fault of the listener itself, never of a peer's. */
  onError(error: Error): void;
}

export interface ListeningSocket {
  port: number;
  /** Stops listening and frees the port. Admitted ws and wss pipes live on; quic pipes end with their port. */
  close(): Promise<void>;
}
