// A session's agent socket: gives each connection to the signer, or refuses it.
//
// Two limits apply, and a connection that is past either one waits its turn. At most AGENT_OPEN_MAX connections are
// open. Of those, at most AGENT_BUSY_MAX hold a slot, which a connection needs while it awaits an answer.
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { AGENT_BUSY_MAX, AGENT_OPEN_MAX, AGENT_QUEUE_MAX } from '../../protocol/limits';
import { dialUnix, UnixListener } from '../../transport/unix';
import { hangUp, ProgramConnection, type Signer } from './connection';
import type { RefusalReason, SignerChoice } from './signer';

/** Waiting connections are refused when none of them has advanced for this long. */
export const QUEUE_STALL_MS = 120_000;

interface AgentSocketEvents {
  refused: [RefusalReason];
  /** Connections have begun to wait at a limit. The event is not repeated until the queue has emptied. */
  full: [];
  fault: [unknown];
  close: [];
}

export class AgentSocket {
  readonly events = new EventEmitter<AgentSocketEvents>();
  readonly listener: UnixListener;
  /** The session sets this. The socket is bound before the session exists, and connections wait until then. */
  pickSigner: () => SignerChoice<Signer> = () => ({ signer: undefined, anyOfferer: false, wait: true });
  private readonly live = new Set<ProgramConnection>();
  /** Connections that were accepted and are not yet being read. */
  private readonly queue: Socket[] = [];
  /** Live connections that need a signer or a slot, oldest need first. */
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

  /** Relays the queued connections to the daemon that has taken over the path. Resolves when they have ended. */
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
      if (wait || (signer && this.live.size >= AGENT_OPEN_MAX)) break;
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
    if (!connection.signer) {
      if (!signer) return void this.refuseLive(connection, this.whyNoSigner());
      connection.connect(signer);
    }
    const slotsInUse = () => [...this.live].filter(({ busy }) => busy).length;
    if (connection.needsSlot && slotsInUse() < AGENT_BUSY_MAX) connection.takeSlot();
    if (connection.needsSlot) return;
    this.blocked.delete(connection);
    this.stall?.refresh();
  }

  private whyNoSigner(): RefusalReason {
    return this.pickSigner().anyOfferer ? 'silent' : 'noOfferer';
  }

  private refuse(socket: Socket, reason: RefusalReason): void {
    this.events.emit('refused', reason);
    hangUp(socket);
  }

  private refuseLive(connection: ProgramConnection, reason: RefusalReason): void {
    this.events.emit('refused', reason);
    connection.end();
  }

  /** Runs the stall timer for as long as connections wait. `atLimit` is false if they wait for a client instead. */
  private watchQueue(atLimit: boolean): void {
    if (this.waiting === 0) {
      clearTimeout(this.stall);
      this.stall = undefined;
    } else if (!this.stall && atLimit) {
      this.events.emit('full');
      this.stall = setTimeout(() => {
        for (const socket of this.queue.splice(0)) this.refuse(socket, 'tableFull');
        for (const connection of this.blocked) this.refuseLive(connection, 'tableFull');
        this.admit();
      }, QUEUE_STALL_MS).unref();
    }
  }
}
