// A session's agent socket: gives each connection to the signer, queues those past the limit, and refuses the rest.
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { AGENT_CHANNELS_MAX, AGENT_QUEUE_MAX } from '../../protocol/limits';
import { dialUnix, UnixListener } from '../../transport/unix';
import { hangUp, ProgramConnection, type Signer } from './connection';
import type { RefusalReason, SignerChoice } from './signer';

/** Waiting connections are refused when no channel has been freed for this long. */
const QUEUE_STALL_MS = 120_000;

interface AgentSocketEvents {
  refused: [RefusalReason];
  /** Connections have begun to wait for a channel. It is not repeated until none has waited. */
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
  private readonly queue: Socket[] = [];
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
    return this.live.size;
  }

  get waiting(): number {
    return this.queue.length;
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
    for (let socket = this.queue[0]; socket; socket = this.queue[0]) {
      const { signer, wait } = this.pickSigner();
      if (wait || (signer && this.live.size >= AGENT_CHANNELS_MAX)) break;
      this.queue.shift();
      this.stall?.refresh();
      if (signer) this.connect(socket, signer);
      else this.refuse(socket, this.whyNoSigner());
    }
    this.admitting = false;
    this.watchQueue();
  }

  close(): void {
    this.listener.close();
    for (const socket of this.queue.splice(0)) hangUp(socket);
    for (const connection of [...this.live]) connection.end();
    this.watchQueue();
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
      orphaned: () => {
        const next = this.pickSigner().signer;
        if (next) return connection.connect(next);
        this.events.emit('refused', this.whyNoSigner());
        connection.end();
      },
      ended: () => {
        this.live.delete(connection);
        this.admit();
      },
    });
    this.live.add(connection);
    connection.connect(signer);
  }

  private whyNoSigner(): RefusalReason {
    return this.pickSigner().anyOfferer ? 'silent' : 'noOfferer';
  }

  private refuse(socket: Socket, reason: RefusalReason): void {
    this.events.emit('refused', reason);
    hangUp(socket);
  }

  /** Runs the stall timer for as long as connections wait for a channel. */
  private watchQueue(): void {
    if (this.queue.length === 0) {
      clearTimeout(this.stall);
      this.stall = undefined;
    } else if (!this.stall && this.live.size >= AGENT_CHANNELS_MAX) {
      this.events.emit('full');
      this.stall = setTimeout(() => {
        for (const socket of this.queue.splice(0)) this.refuse(socket, 'tableFull');
        this.watchQueue();
      }, QUEUE_STALL_MS).unref();
    }
  }
}
