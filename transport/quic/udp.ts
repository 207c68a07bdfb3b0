// The UDP sockets under QUIC.
import { createSocket, type Socket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { ignoringErrors } from '../../protocol/failure';
import type { UdpAddress } from './quiche';

/** Holds a burst that arrives while the process is busy. The system may grant less. */
const RECEIVE_BUFFER = 2 * 1024 * 1024;

/** IPv4 first, so that both ends take "localhost" for the same address. */
export async function addressesOf(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true });
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}

export async function bindUdp({ host, port }: UdpAddress): Promise<Socket> {
  const family = isIPv6(host) ? 6 : 4;
  // Skipping the DNS lookup makes a send leave at once, even from a process that is exiting.
  const socket = createSocket({ type: `udp${family}`, lookup: (address, _, done) => done(null, address, family) });
  const bound = once(socket, 'listening');
  socket.bind(port, host);
  try {
    await bound;
  } catch (error) {
    socket.close();
    throw error;
  }
  // macOS refuses a size past its limit, and the default works.
  ignoringErrors(() => socket.setRecvBufferSize(RECEIVE_BUFFER));
  return socket;
}

/** A datagram that cannot be sent, as while changing networks, counts as lost. */
export function sendUdp(socket: Socket, datagram: Uint8Array, { host, port }: UdpAddress): void {
  // It throws where the socket is closed, or a forged packet named port 0.
  ignoringErrors(() => socket.send(datagram, port, host));
}
