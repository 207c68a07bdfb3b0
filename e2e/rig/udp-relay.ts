// A UDP relay on loopback for one client, whose address as the server sees it can change.
import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { once } from 'node:events';
import type { Owner } from './sockets';

async function bind(onMessage: (bytes: Buffer, sender: RemoteInfo) => void): Promise<Socket> {
  const socket = createSocket('udp4', onMessage).on('error', () => {});
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return socket;
}

export class UdpRelay {
  port = 0;
  /** While set, every packet is lost. */
  down = false;
  private near: Socket | undefined;
  private far: Socket | undefined;
  private clientPort = 0;

  static async start(owner: Owner, target: number): Promise<UdpRelay> {
    const relay = new UdpRelay();
    await relay.roam();
    relay.near = await bind((bytes, sender) => {
      relay.clientPort = sender.port;
      relay.pass(relay.far, bytes, target);
    });
    relay.port = relay.near.address().port;
    owner.defer(() => {
      relay.down = true;
      relay.near?.close();
      relay.far?.close();
    });
    return relay;
  }

  /** Packets leave from a new port from now on, and those sent to the old one are lost. */
  async roam(): Promise<void> {
    const far = await bind((bytes) => this.pass(this.near, bytes, this.clientPort));
    this.far?.close();
    this.far = far;
  }

  private pass(socket: Socket | undefined, bytes: Buffer, port: number): void {
    if (!this.down && port) socket?.send(bytes, port, '127.0.0.1');
  }
}
