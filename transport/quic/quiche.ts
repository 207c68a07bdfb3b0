// The QUIC library: Cloudflare's quiche, through the native binding in the optional @infisical/quic.
// That package's own client and server are not used, because they throw from event handlers on a peer's bad packet.
import { createRequire } from 'node:module';
import { Failure } from '../../protocol/failure';
import { LINK_WINDOW_MAX } from '../../protocol/limits';
import type { Certificate } from '../certificate';

/** The module that loads this platform's binary. It needs nothing else of its package. */
export const QUICHE_MODULE = '@infisical/quic/dist/native/quiche.js';

/** The least that QUIC allows, which fits through any tunnel. */
export const DATAGRAM_MAX = 1200;

export interface UdpAddress {
  host: string;
  port: number;
}

/**
 * The address that quiche is given for both ends, so that it sees a single path. quiche follows only a limited number
 * of path changes, and stalls on data that was in flight on the old path. The listener tracks its peers' addresses
 * instead.
 */
export const FIXED_ADDRESS: UdpAddress = { host: '127.0.0.1', port: 1 };

// The part of the binding that is used, spelled out so that the compiler does not need the optional package.

export interface Config {
  setApplicationProtos(names: string[]): void;
  setMaxSendUdpPayloadSize(bytes: number): void;
  setInitialMaxData(bytes: number): void;
  setInitialMaxStreamDataBidiLocal(bytes: number): void;
  setInitialMaxStreamDataBidiRemote(bytes: number): void;
  setInitialMaxStreamsBidi(count: number): void;
  setMaxStreamWindow(bytes: number): void;
  setMaxConnectionWindow(bytes: number): void;
}

/** Null means "nothing for now". */
export interface NativeConnection {
  recv(datagram: Uint8Array, path: { from: UdpAddress; to: UdpAddress }): number;
  send(into: Uint8Array): [length: number, path: unknown] | null;
  streamReadable(stream: number): boolean;
  streamRecv(stream: number, into: Uint8Array): [length: number, last: boolean] | null;
  streamSend(stream: number, bytes: Uint8Array, last: boolean): number | null;
  /** `recv` counts the packets that decrypted and were not repeats. */
  stats(): { recv: number };
  timeout(): number | null;
  onTimeout(): void;
  close(byApplication: boolean, code: number, reason: Uint8Array): void;
  isEstablished(): boolean;
  isDraining(): boolean;
  isClosed(): boolean;
  peerCertChain(): Uint8Array[] | null;
}

export interface Header {
  ty: number;
  version: number;
  dcid: Uint8Array;
  scid: Uint8Array;
  token?: Uint8Array;
}

export interface Quiche {
  MAX_CONN_ID_LEN: number;
  Type: { Initial: number };
  Header: { fromSlice(datagram: Uint8Array, idLength: number): Header };
  Config: {
    withBoringSslCtx(verify: boolean, lenient: boolean, ca: null, key?: Uint8Array[], cert?: Uint8Array[]): Config;
  };
  Connection: {
    connect(name: null, id: Uint8Array, local: UdpAddress, remote: UdpAddress, config: Config): NativeConnection;
    accept(
      id: Uint8Array,
      firstId: Uint8Array,
      local: UdpAddress,
      remote: UdpAddress,
      config: Config,
    ): NativeConnection;
  };
  versionIsSupported(version: number): boolean;
  retry(scid: Uint8Array, dcid: Uint8Array, id: Uint8Array, token: Uint8Array, version: number, to: Uint8Array): number;
}

export function loadQuiche(): Quiche {
  try {
    return createRequire(__filename)(QUICHE_MODULE).default;
  } catch {
    const summary = 'QUIC needs the optional package @infisical/quic, which is missing here or cannot load';
    throw new Failure('no_quic', summary, 'use wss, or reinstall mux with it');
  }
}

/** A listener passes its certificate. No certificate authority is consulted, since the client checks the pin. */
export function configure(quiche: Quiche, certificate?: Certificate): Config {
  const [key, cert] = certificate ? [[Buffer.from(certificate.key)], [Buffer.from(certificate.cert)]] : [];
  const config = quiche.Config.withBoringSslCtx(false, false, null, key, cert);
  config.setApplicationProtos(['mux']);
  config.setMaxSendUdpPayloadSize(DATAGRAM_MAX);
  // The client opens the one stream. Its windows are the link's largest, so that the link's own window governs.
  config.setInitialMaxStreamsBidi(certificate ? 1 : 0);
  config.setInitialMaxData(LINK_WINDOW_MAX);
  config.setInitialMaxStreamDataBidiLocal(LINK_WINDOW_MAX);
  config.setInitialMaxStreamDataBidiRemote(LINK_WINDOW_MAX);
  config.setMaxStreamWindow(LINK_WINDOW_MAX);
  config.setMaxConnectionWindow(2 * LINK_WINDOW_MAX);
  return config;
}
