// A session's agent socket: gives each connection to the signer, or refuses it. There are two limits, and what is past
// either waits its turn: on open connections, and on those that await an answer, each of which holds a slot.
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { AGENT_CHANNELS_MAX, AGENT_OPEN_MAX, AGENT_QUEUE_MAX } from '../../protocol/limits';
import { dialUnix, UnixListener } from '../../transport/unix';
import { hangUp, ProgramConnection, type Signer } from './connection';
import type { RefusalReason, SignerChoice } from './signer';

/** What waits is refused when nothing has moved up for this long. */
export const QUEUE_STALL_MS = 120_000;

interface AgentSocketEvents {
  refused: [RefusalReason];
  /** Connections have begun to wait at a limit. It is not repeated until none has waited. */
  full: [];
  fault: [unknown];
  close: [];
}

export class AgentSocket {
  readonly events = new EventEmitter<AgentSocketEvents>();
  readonly listener: UnixListener;
  /** Its session sets this. The socket is bound before the session exists, and connections wait until then. */
  pickSigner: () => SignerChoice<Signer> = () => ({ signer: undefined, anyOfferer: false, wait: true });
  private readonly live = new Set<ProgramConnection>();
  /** Connections that have not been read. */
  private readonly queue: Socket[] = [];
  /** Live connections that need a signer or a slot, in the order that they came to. */
  private readonly blocked = new Set<ProgramConnection>();
  private stall: NodeJS.Timeout | undefined;
  private admitting = false;

  constructor(readonly path: string) {
    this.listener = new UnixListener(
      path,
      { allowHalfOpen: true, pauseOnConnect: true },
      (socket) => this.accept(socket),
      (error) => this.events.emit('fault', error),
    );
  }

  get open(): number {
    return this.live.size - this.blocked.size;
  }

  get waiting(): number {
    return this.queue.length + this.blocked.size;
  }

  /** A program is waiting for an answer. */
  get asking(): boolean {
    return [...this.live].some(({ waiting }) => waiting);
  }

  /** Another daemon has bound the path. Connects those that waited here through to it, and resolves when they end. */
  async forwardWaiting(): Promise<void> {
    const waiting = this.queue.splice(0);
    this.close();
    const forward = async (socket: Socket) => {
      const onward = await dialUnix(this.path, { allowHalfOpen: true });
      socket.on('close', () => onward.destroy()).pipe(onward);
      await finished(onward.on('error', () => socket.end()).pipe(socket));
    };
    await Promise.all(waiting.map((socket) => forward(socket).catch(() => hangUp(socket))));
  }

  /** Serves or refuses as many waiting connections as it can. The signer is chosen now, and not when each arrived. */
  admit(): void {
    if (this.admitting) return;
    this.admitting = true;
    const choice = this.pickSigner();
    for (const connection of this.blocked) this.unblock(connection, choice);
    for (let socket = this.queue[0]; socket; socket = this.queue[0]) {
      const { signer, wait } = choice;
      if (wait || (signer && (this.live.size >= AGENT_OPEN_MAX || !this.hasRoom(signer)))) break;
      this.queue.shift();
      this.stall?.refresh();
      if (signer) this.connect(socket, signer);
      else this.refuse(socket, this.whyNoSigner());
    }
    this.admitting = false;
    this.watchQueue(this.blocked.size > 0 || !choice.wait);
  }

  close(): void {
    this.listener.close();
    for (const socket of this.queue.splice(0)) hangUp(socket);
    this.admitting = true;
    for (const connection of [...this.live]) connection.end();
    clearTimeout(this.stall);
    this.events.emit('close');
  }

  private accept(socket: Socket): void {
    socket.on('error', () => socket.destroy());
    if (this.queue.length >= AGENT_QUEUE_MAX) {
      this.refuse(socket, 'tableFull');
    } else {
      this.queue.push(socket);
      this.admit();
    }
  }

  private connect(socket: Socket, signer: Signer): void {
    const connection = new ProgramConnection(socket, {
      changed: () => {
        if (!connection.signer || connection.needsSlot) this.blocked.add(connection);
        this.admit();
      },
      ended: () => {
        this.live.delete(connection);
        this.blocked.delete(connection);
        this.admit();
      },
    });
    this.live.add(connection);
    connection.connect(signer);
  }

  private unblock(connection: ProgramConnection, { signer }: SignerChoice<Signer>): void {
    if (!connection.signer && !signer) {
      this.events.emit('refused', this.whyNoSigner());
      connection.end();
      return;
    }
    if (!connection.signer && signer && this.hasRoom(signer)) connection.connect(signer);
    if (!connection.signer) return;
    if (connection.needsSlot && this.count(({ busy }) => busy) < AGENT_CHANNELS_MAX) connection.takeSlot();
    if (connection.needsSlot) return;
    this.blocked.delete(connection);
    this.stall?.refresh();
  }

  private hasRoom(signer: Signer): boolean {
    return this.count((connection) => connection.signer === signer) < signer.agentOpenMax;
  }

  private count(chosen: (connection: ProgramConnection) => boolean): number {
    return [...this.live].filter(chosen).length;
  }

  private whyNoSigner(): RefusalReason {
    return this.pickSigner().anyOfferer ? 'silent' : 'noOfferer';
  }

  private refuse(socket: Socket, reason: RefusalReason): void {
    this.events.emit('refused', reason);
    hangUp(socket);
  }

  /** Runs the stall timer for as long as connections wait. `atLimit` is false where they wait for a client. */
  private watchQueue(atLimit: boolean): void {
    if (this.waiting === 0) {
      clearTimeout(this.stall);
      this.stall = undefined;
    } else if (!this.stall && atLimit) {
      this.events.emit('full');
      this.stall = setTimeout(() => {
        for (const socket of this.queue.splice(0)) this.refuse(socket, 'tableFull');
        for (const connection of this.blocked) {
          this.events.emit('refused', 'tableFull');
          connection.end();
        }
        this.admit();
      }, QUEUE_STALL_MS).unref();
    }
  }
}
