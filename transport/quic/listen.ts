// The listener's end of QUIC: routes each datagram to its connection, by connection id rather than by address.
import { createHmac, randomBytes } from 'node:crypto';
import type { Socket } from 'node:dgram';
import { ignoringErrors } from '../../protocol/failure';
import type { Address } from '../../protocol/target';
import { PENDING_BYTES_MAX, type PendingPeer, PendingPeers } from '../pending-peers';
import type { ListeningSocket, ListenOptions } from '../scheme';
import { QuicConnection } from './connection';
import {
  type Config,
  configure,
  DATAGRAM_MAX,
  FIXED_ADDRESS,
  type Header,
  loadQuiche,
  type Quiche,
  type UdpAddress,
} from './quiche';
import { addressesOf, bindUdp, sendUdp } from './udp';

/** Datagram bytes that a waiting peer may send: its hello, and a padded handshake that is lost several times. */
const PENDING_DATAGRAM_BYTES_MAX = PENDING_BYTES_MAX + 10 * DATAGRAM_MAX;

interface Peer {
  connection: QuicConnection;
  pending: PendingPeer;
  /** Where its datagrams are sent. */
  address: UdpAddress;
  /** Bytes received before the peer was authenticated. */
  received: number;
}

function hex(id: Uint8Array): string {
  return Buffer.from(id).toString('hex');
}

/**
 * Replies to an authenticated peer go to the source of its latest genuine packet. An unauthenticated peer keeps the
 * address that was validated.
 */
function deliver(peer: Peer, datagram: Buffer, from: UdpAddress): void {
  const { connection, pending, address } = peer;
  if (pending.waiting) {
    peer.received += datagram.length;
    if (peer.received > PENDING_DATAGRAM_BYTES_MAX) connection.end();
    else connection.receive(datagram);
  } else if (from.host === address.host && from.port === address.port) {
    connection.receive(datagram);
  } else {
    const before = connection.genuinePackets;
    connection.receive(datagram);
    if (connection.genuinePackets > before) peer.address = from;
  }
}

class QuicListener implements ListeningSocket {
  readonly port: number;
  private readonly peers = new Map<string, Peer>();
  private readonly pendingPeers = new PendingPeers();
  private readonly secret = randomBytes(32);
  private closed: Promise<void> | undefined;

  constructor(
    private readonly quiche: Quiche,
    private readonly config: Config,
    private readonly socket: Socket,
    private readonly options: ListenOptions,
  ) {
    this.port = socket.address().port;
    socket.on('error', options.onError).on('message', (datagram, { address, port }) => {
      // A datagram that is not QUIC makes quiche throw.
      ignoringErrors(() => this.route(datagram, { host: address, port }));
    });
  }

  close(): Promise<void> {
    for (const { connection } of this.peers.values()) connection.end();
    this.closed ??= new Promise((resolve) => this.socket.close(resolve));
    return this.closed;
  }

  private route(datagram: Buffer, from: UdpAddress): void {
    const header = this.quiche.Header.fromSlice(datagram, this.quiche.MAX_CONN_ID_LEN);
    const peer = this.peers.get(hex(header.dcid)) ?? this.handshake(header, datagram.length, from);
    if (peer) deliver(peer, datagram, from);
  }

  /**
   * Address validation (RFC 9000, 8.1.2): a new peer must first return an id that was sent to its address, so a forged
   * source costs no memory and evicts nobody. The token is its first id, and the new id is a MAC of that and the
   * address.
   */
  private handshake(header: Header, size: number, from: UdpAddress): Peer | undefined {
    const { quiche } = this;
    const { ty, version, scid, dcid, token } = header;
    if (ty !== quiche.Type.Initial || size < DATAGRAM_MAX || !quiche.versionIsSupported(version)) return undefined;
    const firstId = token?.length ? token : dcid;
    const mac = createHmac('sha256', this.secret).update(`${from.host} `).update(firstId).digest();
    const id = mac.subarray(0, quiche.MAX_CONN_ID_LEN);
    if (token?.length) return id.equals(dcid) ? this.open(id, token, from) : undefined;
    const retry = Buffer.allocUnsafe(DATAGRAM_MAX);
    const length = quiche.retry(scid, dcid, id, firstId, version, retry);
    sendUdp(this.socket, retry.subarray(0, length), from);
    return undefined;
  }

  private open(id: Uint8Array, firstId: Uint8Array, from: UdpAddress): Peer {
    const native = this.quiche.Connection.accept(id, firstId, FIXED_ADDRESS, FIXED_ADDRESS, this.config);
    const pending = this.pendingPeers.enter(from.host, () => connection.end());
    const connection = new QuicConnection(native, {
      send: (datagram) => sendUdp(this.socket, datagram, peer.address),
      established: () => this.options.accept(connection, pending.leave),
      ended: () => {
        pending.leave();
        this.peers.delete(hex(id));
      },
    });
    const peer: Peer = { connection, pending, address: from, received: 0 };
    this.peers.set(hex(id), peer);
    return peer;
  }
}

export async function listen(address: Address, options: ListenOptions): Promise<ListeningSocket> {
  const quiche = loadQuiche();
  const config = configure(quiche, options.certificate);
  const [host = address.host] = await addressesOf(address.host);
  return new QuicListener(quiche, config, await bindUdp({ host, port: address.port }), options);
}
