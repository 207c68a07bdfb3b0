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
  openAgentChannel(end: ChannelEnd): Channel;
}

export interface ConnectionEvents {
  /** Its signer went away before answering anything. It needs another, or to be ended. */
  orphaned(): void;
  ended(): void;
}

export class ProgramConnection implements ChannelEnd {
  private channel: Channel | undefined;
  /** Everything that the program has sent, until the first answer pins the connection to its signer. */
  private unanswered: Uint8Array[] | undefined = [];
  private askedBytes = 0;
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
    return this.askedBytes > 0 || this.finished;
  }

  connect(signer: Signer): void {
    this.channel = signer.openAgentChannel(this);
    for (const bytes of this.unanswered ?? []) this.channel.send(bytes);
    if (this.finished) this.channel.finish();
  }

  answer(bytes: Uint8Array): void {
    this.unanswered = undefined;
    this.askedBytes = 0;
    if (this.socket.writableLength > AGENT_BUFFER_MAX) this.end();
    else this.socket.write(bytes);
  }

  closed(): void {
    this.end();
  }

  abandoned(): void {
    this.channel = undefined;
    if (this.unanswered) this.events.orphaned();
    else this.end();
  }

  end(): void {
    if (this.over) return;
    this.over = true;
    this.channel?.close();
    hangUp(this.socket);
    this.events.ended();
  }

  private ask(bytes: Uint8Array): void {
    this.askedBytes += bytes.length;
    if (this.askedBytes > AGENT_BUFFER_MAX) {
      this.end();
    } else {
      this.unanswered?.push(bytes);
      this.channel?.send(bytes);
    }
  }

  /** An empty write fails only if the program has gone. If it has merely half-closed, it still wants its answers. */
  private finish(): void {
    if (this.over) return;
    this.socket.write(NO_BYTES, (error) => {
      if (error || this.over) return this.end();
      this.finished = true;
      this.channel?.finish();
    });
  }
}
