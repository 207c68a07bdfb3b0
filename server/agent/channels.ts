// The agent channels of one link, and the timer that detects a client which has stopped responding.
import { slices } from '../../protocol/bytes';
import { AGENT_DATA_MAX, AGENT_SILENCE_MS } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import { HALF_CLOSE } from '../../protocol/messages';

const TICK_MS = 500;

/** The end of a channel that faces the program. */
export interface ChannelEnd {
  /** It is waiting for the client to do something. */
  readonly waiting: boolean;
  answer(bytes: Uint8Array): void;
  /** The client closed it, or broke a rule. */
  closed(): void;
  /** The client has gone, or fallen silent, or taken its offer back. */
  abandoned(): void;
}

export interface Channel {
  send(bytes: Uint8Array): void;
  /** The program has finished asking. */
  finish(): void;
  close(): void;
}

export class AgentChannels {
  private readonly ends = new Map<number, { attachment: number; end: ChannelEnd }>();
  private nextId = 1;
  private watch: NodeJS.Timeout | undefined;
  /** How much the link had received when it was found silent. */
  private silentAt: number | undefined;

  /** Channel ids mean something on this link only, so no client can reach another's channel. */
  constructor(private readonly link: Link) {
    link.handle({
      agent_data: (id, bytes) => {
        if (bytes.length > AGENT_DATA_MAX) this.close(id)?.closed();
        else this.ends.get(id)?.end.answer(bytes);
      },
      agent_close: (id) => this.take(id)?.closed(),
    });
  }

  get silent(): boolean {
    return this.link.closed || this.silentAt === this.link.received;
  }

  open(attachment: number, end: ChannelEnd): Channel {
    const { link } = this;
    const id = this.nextId++;
    this.ends.set(id, { attachment, end });
    link.batch(() => {
      link.send('agent_open', id, { attachment });
      link.ping();
    });
    this.startWatch();
    return {
      send: (bytes) => {
        for (const piece of slices(bytes, AGENT_DATA_MAX)) link.sendRaw('agent_data', id, piece);
        this.startWatch();
      },
      finish: () => {
        link.sendRaw('agent_close', id, HALF_CLOSE);
        this.startWatch();
      },
      close: () => void this.close(id),
    };
  }

  withdraw(attachment: number): void {
    for (const [id, each] of [...this.ends]) if (each.attachment === attachment) this.close(id)?.abandoned();
  }

  private take(id: number): ChannelEnd | undefined {
    const end = this.ends.get(id)?.end;
    this.ends.delete(id);
    return end;
  }

  private close(id: number): ChannelEnd | undefined {
    const end = this.take(id);
    if (end) this.link.sendRaw('agent_close', id);
    return end;
  }

  /**
   * It times the link, never the answer: a person may be touching a security key, and their client still answers pings.
   */
  private startWatch(): void {
    let received = this.link.received;
    let quietMs = 0;
    this.watch ??= setInterval(() => {
      quietMs = this.link.received === received ? quietMs + TICK_MS : 0;
      received = this.link.received;
      const waiting = [...this.ends].filter(([, { end }]) => end.waiting);
      if (waiting.length > 0 && quietMs < AGENT_SILENCE_MS) return this.link.ping();
      clearInterval(this.watch);
      this.watch = undefined;
      if (waiting.length === 0) return;
      this.silentAt = received;
      // Idle channels are closed too, or they would take the session's channel slots from the next offerer.
      for (const id of [...this.ends.keys()]) this.close(id)?.abandoned();
    }, TICK_MS);
  }
}
