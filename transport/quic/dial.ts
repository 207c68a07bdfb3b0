// The client's end of QUIC.
import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:dgram';
import { EventEmitter, once } from 'node:events';
import { isIPv6 } from 'node:net';
import { Failure } from '../../protocol/failure';
import type { Pipe } from '../../protocol/link/pipe';
import type { Address } from '../../protocol/target';
import { isPinned, wrongCertificate } from '../certificate';
import type { DialOptions } from '../scheme';
import { QuicConnection } from './connection';
import { configure, FIXED_ADDRESS, loadQuiche, type Quiche, type UdpAddress } from './quiche';
import { addressesOf, bindUdp, sendUdp } from './udp';

/**
 * Detects a closed port. Only a connected UDP socket learns of one, but a connected socket keeps its source address
 * when the network changes. So the link uses an unconnected socket, and this one only sends a probe. Resolves when the
 * probe has been sent.
 */
async function probePort(socket: Socket, { host, port }: UdpAddress): Promise<void> {
  const connected = once(socket, 'connect');
  socket.connect(port, host);
  await connected;
  await new Promise((resolve) => socket.send(Buffer.alloc(1), resolve));
}

/** The connection owns the socket from here on. "settled" carries the listener's certificate, or nothing on failure. */
function connect(quiche: Quiche, socket: Socket, remote: UdpAddress) {
  const id = randomBytes(quiche.MAX_CONN_ID_LEN);
  const native = quiche.Connection.connect(null, id, FIXED_ADDRESS, FIXED_ADDRESS, configure(quiche));
  const progress = new EventEmitter();
  const connection = new QuicConnection(native, {
    send: (datagram) => sendUdp(socket, datagram, remote),
    established: () => progress.emit('settled', native.peerCertChain()?.[0]),
    ended() {
      socket.close();
      progress.emit('settled');
    },
  });
  // Accept replies from any address, since a host with several addresses may answer from another.
  socket.on('error', () => {}).on('message', (datagram) => connection.receive(datagram));
  return { connection, progress };
}

async function dialUdp(address: Address, remote: UdpAddress, { fingerprint, signal }: DialOptions): Promise<Pipe> {
  const quiche = loadQuiche();
  const anywhere = { host: isIPv6(remote.host) ? '::' : '0.0.0.0', port: 0 };
  const probe = await bindUdp(anywhere);
  const refused = new Promise<never>((_, reject) => probe.on('error', reject));
  let connection: QuicConnection | undefined;
  try {
    await Promise.race([probePort(probe, remote), refused]);
    const started = connect(quiche, await bindUdp(anywhere), remote);
    connection = started.connection;
    const [certificate] = await Promise.race([once(started.progress, 'settled', { signal }), refused]);
    if (!certificate) throw new Error('the QUIC handshake failed');
    if (!isPinned(certificate, fingerprint)) throw wrongCertificate(address);
    return connection;
  } catch (error) {
    connection?.destroy();
    throw error;
  } finally {
    probe.close();
  }
}

/** Tries a name's next address where one is refused or has no route. */
export async function dial(address: Address, options: DialOptions): Promise<Pipe> {
  let failure: unknown;
  for (const host of await addressesOf(address.host)) {
    try {
      return await dialUdp(address, { host, port: address.port }, options);
    } catch (error) {
      if (error instanceof Failure || options.signal?.aborted) throw error;
      failure ??= error;
    }
  }
  throw failure;
}
