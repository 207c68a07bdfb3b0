// One program's connection to a session's agent socket. Its bytes are relayed without being parsed.
import type { Socket } from 'node:net';
import { NO_BYTES } from '../../protocol/bytes';
import { AGENT_BUFFER_MAX } from '../../protocol/limits';
import type { Channel, ChannelEnd } from './channels';

/** How long a program that was refused may keep its end open. */
const HANG_UP_MS = 10_000;

/** Closing outright would kill a program that is about to write, by SIGPIPE. So half-close, and discard. */
export function hangUp(socket: Socket): void {
  if (socket.destroyed) return;
  const timer = setTimeout(() => socket.destroy(), HANG_UP_MS).unref();
  socket.once('close', () => clearTimeout(timer));
  socket.removeAllListeners('data').resume().end();
}

export interface Signer {
  /** How many channels its client takes at once for one session. */
  readonly agentOpenMax: number;
  openAgentChannel(end: ChannelEnd): Channel;
}

export interface ConnectionEvents {
  /** It needs a signer or a slot, or has freed a slot. */
  changed(): void;
  ended(): void;
}

/** A request is whatever the program sends until some answer comes. From its start to that answer it holds a slot. */
export class ProgramConnection implements ChannelEnd {
  /** Undefined where its signer went away before answering anything. It then needs another, or to be ended. */
  signer: Signer | undefined;
  /** It holds one of the session's slots. */
  busy = false;
  private channel: Channel | undefined;
  /** What the program has sent since the last answer. */
  private request: Uint8Array[] = [];
  private requestBytes = 0;
  /** An answer has come, so it cannot move to another signer. */
  private pinned = false;
  private finished = false;
  private over = false;

  constructor(
    private readonly socket: Socket,
    private readonly events: ConnectionEvents,
  ) {
    socket.on('data', (bytes) => this.ask(bytes)).on('end', () => this.finish());
    socket.on('close', () => this.end()).resume();
  }

  get waiting(): boolean {
    return this.requestBytes > 0 || this.finished;
  }

  get needsSlot(): boolean {
    return !this.busy && this.requestBytes > 0;
  }

  connect(signer: Signer): void {
    this.signer = signer;
    this.channel = signer.openAgentChannel(this);
    if (this.finished && !this.needsSlot) this.channel.finish();
  }

  takeSlot(): void {
    this.busy = true;
    for (const bytes of this.request) this.channel?.send(bytes);
    if (this.finished) this.channel?.finish();
  }

  answer(bytes: Uint8Array): void {
    this.pinned = true;
    if (this.socket.writableLength > AGENT_BUFFER_MAX) this.end();
    else this.socket.write(bytes);
    if (!this.busy) return;
    this.busy = false;
    this.request = [];
    this.requestBytes = 0;
    this.events.changed();
  }

  closed(): void {
    this.end();
  }

  abandoned(): void {
    this.signer = this.channel = undefined;
    this.busy = false;
    if (this.pinned) this.end();
    else this.events.changed();
  }

  end(): void {
    if (this.over) return;
    this.over = true;
    this.channel?.close();
    hangUp(this.socket);
    this.events.ended();
  }

  private ask(bytes: Uint8Array): void {
    this.request.push(bytes);
    this.requestBytes += bytes.length;
    if (this.requestBytes > AGENT_BUFFER_MAX) this.end();
    else if (this.busy) this.channel?.send(bytes);
    else this.events.changed();
  }

  /** An empty write fails only if the program has gone. If it has merely half-closed, it still wants its answers. */
  private finish(): void {
    if (this.over) return;
    this.socket.write(NO_BYTES, (error) => {
      if (error || this.over) return this.end();
      this.finished = true;
      if (!this.needsSlot) this.channel?.finish();
    });
  }
}
