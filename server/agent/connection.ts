// One program's connection to a session's agent socket. Its bytes are relayed without being parsed.
import type { Socket } from 'node:net';
import { NO_BYTES } from '../../protocol/bytes';
import type { Channel } from '../../protocol/channels/channel';
import { AGENT_BUFFER_MAX } from '../../protocol/limits';

/** How long a program that was refused may keep its end open. */
const HANG_UP_MS = 10_000;

/** Half-closes the socket and discards its input. A full close would send SIGPIPE to a program that then writes. */
export function hangUp(socket: Socket): void {
  if (socket.destroyed) return;
  const timer = setTimeout(() => socket.destroy(), HANG_UP_MS).unref();
  socket.once('close', () => clearTimeout(timer));
  socket.removeAllListeners('data').resume().end();
}

/** The attachment whose client answers a connection. */
export interface Signer {
  openAgentChannel(connection: ProgramConnection): Channel;
  watchForSilence(): void;
}

export interface ConnectionEvents {
  /** The connection needs a signer or a slot, or has freed a slot. */
  changed(): void;
  ended(): void;
}

/** Since nothing is parsed, a request is all that the program sends until any byte of an answer comes. */
export class ProgramConnection {
  /** Undefined if the signer went away before its first answer. The connection then needs another, or is refused. */
  signer: Signer | undefined;
  /** Whether the connection holds one of the session's slots, which it does from a request until the answer. */
  busy = false;
  private channel: Channel | undefined;
  /** What the program has sent since the last answer. */
  private request: Uint8Array[] = [];
  private requestBytes = 0;
  /** After the first answer, the connection cannot move to another signer. */
  private pinned = false;
  /** The program has half-closed its socket. */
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
    if (!this.needsSlot) this.send([]);
  }

  takeSlot(): void {
    this.busy = true;
    this.send(this.request);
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

  loseSigner(): void {
    if (this.over) return;
    this.channel?.close('the offer has ended');
    this.signer = this.channel = undefined;
    this.busy = false;
    if (this.pinned) this.end();
    else this.events.changed();
  }

  end(): void {
    if (this.over) return;
    this.over = true;
    this.channel?.close('the connection has ended');
    hangUp(this.socket);
    this.events.ended();
  }

  private ask(bytes: Uint8Array): void {
    this.request.push(bytes);
    this.requestBytes += bytes.length;
    if (Math.max(this.requestBytes, this.channel?.queued ?? 0) > AGENT_BUFFER_MAX) this.end();
    else if (this.busy) this.send([bytes]);
    else this.events.changed();
  }

  /** Passes on the chunks, and then the program's half-close if that has come. */
  private send(chunks: Uint8Array[]): void {
    for (const bytes of chunks) this.channel?.write(bytes);
    if (this.finished) this.channel?.end();
    this.signer?.watchForSilence();
  }

  /** An empty write fails only if the program has gone. A program that has only half-closed still gets its answers. */
  private finish(): void {
    if (this.over) return;
    this.socket.write(NO_BYTES, (error) => {
      if (error || this.over) return this.end();
      this.finished = true;
      if (!this.needsSlot) this.send([]);
    });
  }
}
