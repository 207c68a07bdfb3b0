// A TCP relay on loopback that stands for a network: far, narrow, cut, or silently dead.
import { connect, type Socket } from 'node:net';
import { slices } from '../../../protocol/bytes';
import { Changes } from '../wait';
import { addressOf, type Owner, type Place, serve } from './sockets';

export interface Conditions {
  rttMs?: number;
  /** For each direction of each connection. */
  bytesPerSecond?: number;
}

/** What the path holds before it pushes back, as a home router does. */
const BUFFER_MAX = 1024 * 1024;

const PACKET_SIZE = 4096;

/** One direction of one connection. */
class Direction {
  frozen = false;
  private readonly packets: { due: number; bytes?: Uint8Array }[] = [];
  private held = 0;
  private busyUntil = 0;

  constructor(
    private readonly relay: Relay,
    private readonly from: Socket,
    private readonly to: Socket,
  ) {
    from.on('data', (bytes) => {
      for (const packet of slices(bytes, relay.bytesPerSecond ? PACKET_SIZE : bytes.length)) this.enter(packet);
    });
    from.on('end', () => this.enter()).on('error', () => this.enter());
    to.on('drain', () => this.regulate());
  }

  /** No bytes stand for the end of the stream. */
  private enter(bytes?: Uint8Array): void {
    const { rttMs, bytesPerSecond } = this.relay;
    const size = bytes?.length ?? 0;
    this.busyUntil = Math.max(this.busyUntil, performance.now()) + (bytesPerSecond && (size / bytesPerSecond) * 1000);
    this.held += size;
    if (this.packets.push({ due: this.busyUntil + rttMs / 2, bytes }) === 1) this.deliver();
    else this.regulate();
  }

  private deliver(): void {
    for (let next = this.packets[0]; next; next = this.packets[0]) {
      const wait = next.due - performance.now();
      if (wait > 0) {
        setTimeout(() => this.deliver(), wait).unref();
        break;
      }
      this.packets.shift();
      this.held -= next.bytes?.length ?? 0;
      if (!this.frozen && this.to.writable) this.leave(next.bytes);
    }
    this.regulate();
  }

  private leave(bytes: Uint8Array | undefined): void {
    this.relay.carried += bytes?.length ?? 0;
    if (bytes) this.to.write(bytes);
    else if (this.from.errored) this.to.destroySoon();
    else this.to.end();
  }

  private regulate(): void {
    if (this.held + this.to.writableLength > BUFFER_MAX) this.from.pause();
    else this.from.resume();
  }
}

export class Relay {
  port = 0;
  /** These two may be changed at any time. A rate of 0 is no limit. */
  rttMs: number;
  bytesPerSecond: number;
  /** While set, a new connection is dropped at once. */
  down = false;
  /** Connections relayed so far. */
  accepted = 0;
  /** Connections dropped while down. */
  refused = 0;
  /** Bytes delivered, in both directions. */
  carried = 0;
  private readonly connections = new Set<{ sockets: Socket[]; directions: Direction[] }>();
  private readonly changes = new Changes();
  private held: Socket[] | undefined;

  private constructor(
    /** Where new connections go. */
    public target: Place,
    { rttMs = 0, bytesPerSecond = 0 }: Conditions,
  ) {
    this.rttMs = rttMs;
    this.bytesPerSecond = bytesPerSecond;
  }

  static async start(owner: Owner, target: Place, conditions: Conditions = {}, port = 0): Promise<Relay> {
    const relay = new Relay(target, conditions);
    relay.port = (await serve(owner, (socket) => relay.accept(socket), port)).port;
    owner.defer(() => relay.cut());
    return relay;
  }

  get open(): number {
    return this.connections.size;
  }

  /** Closes every connection at both ends, losing what was on its way. */
  cut(): void {
    for (const { sockets } of this.connections) for (const socket of sockets) socket.destroy();
    this.connections.clear();
  }

  /** The present connections swallow everything from now on and never close, as when a lid shuts. New ones work. */
  freeze(): void {
    for (const { directions } of this.connections) for (const direction of directions) direction.frozen = true;
  }

  /** New connections hear nothing until `release`. */
  hold(): void {
    this.held ??= [];
  }

  release(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const socket of held) this.accept(socket);
  }

  /** Resolves when one more connection has been relayed. */
  async nextConnection(): Promise<void> {
    const before = this.accepted;
    await this.changes.wait(() => this.accepted > before || undefined, 'a new connection to the relay');
  }

  private accept(near: Socket): void {
    if (this.held) {
      this.held.push(near);
      return;
    }
    if (this.down) {
      this.refused++;
      near.destroy();
      return;
    }
    const far = connect({ ...addressOf(this.target), allowHalfOpen: true, noDelay: true });
    const sockets = [near, far];
    const connection = { sockets, directions: [new Direction(this, near, far), new Direction(this, far, near)] };
    for (const socket of sockets) {
      socket.on('close', () => sockets.every((each) => each.destroyed) && this.connections.delete(connection));
    }
    this.connections.add(connection);
    this.accepted++;
    this.changes.notify();
  }
}
