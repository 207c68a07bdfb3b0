// A UDP relay on loopback, like a NAT: each client has an address of its own as the server sees it, which can change.
import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { once } from 'node:events';
import type { Owner } from './sockets';

function open(onMessage: (bytes: Buffer, sender: RemoteInfo) => void): Socket {
  return createSocket('udp4', onMessage)
    .on('error', () => {})
    .bind(0, '127.0.0.1');
}

export class UdpRelay {
  port = 0;
  /** While set, every packet is lost. */
  down = false;
  private readonly near: Socket;
  /** By the client's port. */
  private readonly far = new Map<number, Socket>();

  private constructor(
    target: number,
    private readonly rttMs: number,
  ) {
    this.near = open((bytes, { port }) => this.pass(this.far.get(port) ?? this.openFar(port), bytes, target));
  }

  static async start(owner: Owner, target: number, { rttMs = 0 } = {}): Promise<UdpRelay> {
    const relay = new UdpRelay(target, rttMs);
    await once(relay.near, 'listening');
    relay.port = relay.near.address().port;
    owner.defer(() => {
      relay.down = true;
      for (const socket of [relay.near, ...relay.far.values()]) socket.close();
    });
    return relay;
  }

  /** Packets leave from a new port from now on, and those sent to the old one are lost. */
  async roam(): Promise<void> {
    for (const [port, old] of [...this.far]) {
      await once(this.openFar(port), 'listening');
      old.close();
    }
  }

  private openFar(clientPort: number): Socket {
    const socket = open((bytes) => this.pass(this.near, bytes, clientPort));
    this.far.set(clientPort, socket);
    return socket;
  }

  private pass(socket: Socket, bytes: Buffer, port: number): void {
    const send = () => this.down || socket.send(bytes, port, '127.0.0.1');
    if (this.rttMs) setTimeout(send, this.rttMs / 2);
    else send();
  }
}
