// The agent channels of one link, and the timer that detects a client which has stopped responding.
import type { Channel } from '../../protocol/channels/channel';
import { SSH_AGENT } from '../../protocol/channels/services';
import type { ChannelTable } from '../../protocol/channels/table';
import { AGENT_SILENCE_MS } from '../../protocol/limits';
import type { Link } from '../../protocol/link/link';
import type { ProgramConnection } from './connection';

const TICK_MS = 500;

export class AgentChannels {
  /** Each connection that has a channel on this link, with the id of the attachment that answers it. */
  private readonly connections = new Map<ProgramConnection, number>();
  private timer: NodeJS.Timeout | undefined;
  /** The link's count of received bytes when it was found silent. */
  private silentAt: number | undefined;

  constructor(
    private readonly link: Link,
    private readonly table: ChannelTable,
  ) {}

  get silent(): boolean {
    return this.link.closed || this.silentAt === this.link.received;
  }

  open(attachment: number, connection: ProgramConnection): Channel {
    const channel = this.link.batch(() => {
      this.link.ping();
      return this.table.open(SSH_AGENT, { attachment });
    });
    this.connections.set(connection, attachment);
    channel.handle({
      data: (bytes) => {
        channel.consume(bytes.length);
        connection.answer(bytes);
      },
      // When a link ends, its attachments withdraw their offers, which lets the connection try another signer.
      closed: () => !this.link.closed && this.connections.delete(connection) && connection.end(),
    });
    return channel;
  }

  /** Takes connections away from this attachment, or from all attachments. */
  withdraw(attachment?: number): void {
    for (const [connection, id] of [...this.connections]) {
      if (id === (attachment ?? id) && this.connections.delete(connection)) connection.loseSigner();
    }
  }

  /** Pings while a program waits. The answer itself has no time limit, since a person may have to touch a key. */
  watchForSilence(): void {
    let received = this.link.received;
    let quietMs = 0;
    this.timer ??= setInterval(() => {
      quietMs = this.link.received === received ? quietMs + TICK_MS : 0;
      received = this.link.received;
      const waiting = [...this.connections.keys()].some((connection) => connection.waiting);
      if (waiting && quietMs < AGENT_SILENCE_MS) return this.link.ping();
      clearInterval(this.timer);
      this.timer = undefined;
      if (!waiting) return;
      this.silentAt = received;
      // Idle connections are withdrawn too, or they would count against the next signer's limit.
      this.withdraw();
    }, TICK_MS);
  }
}
