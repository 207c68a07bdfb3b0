// The interface that each network scheme (ws, wss, quic) implements to dial and to listen.

import type { Pipe } from '../protocol/link/pipe';
import type { Certificate } from './certificate';

export interface DialOptions {
  /** From the key. wss and quic need one. */
  fingerprint?: string;
  /** Aborts the dial. It is the only time limit, and has no effect on a pipe once that is made. */
  signal?: AbortSignal;
}

export interface ListenOptions {
  /** wss and quic need one. */
  certificate?: Certificate;
  /** Until `admit` is called the peer is unauthenticated, and may be dropped; see pending-peers.ts. */
  accept(pipe: Pipe, admit: () => void): void;
  /** Called for an error of the listener itself, never of a peer. */
  onError(error: Error): void;
}

export interface ListeningSocket {
  port: number;
  /** Stops listening and frees the port. Admitted ws and wss pipes live on; quic pipes end with their port. */
  close(): Promise<void>;
}
