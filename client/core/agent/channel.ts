// The client's end of one agent channel: passes a program's requests to the agent, one at a time.
import type { Channel } from '../../../protocol/channels/channel';
import { messageOf } from '../../../protocol/failure';
import { Condition } from '../../../protocol/wait';
import { AgentConnection } from './connection';
import { AgentMessages, SUCCESS } from './messages';

/** Sends one request to the agent. Resolves to undefined if there is no answer, and never rejects. */
export type AskAgent = () => Promise<Uint8Array | undefined>;

export interface ChannelEvents {
  /** Calls `ask` when the request may go to the agent, and resolves with its answer. */
  run(request: Uint8Array, ask: AskAgent): ReturnType<AskAgent>;
  /** The agent could not be dialled. */
  unreachable(error: unknown): void;
  closed(): void;
}

export class AgentChannel {
  private readonly requests = new AgentMessages();
  private readonly changed = new Condition();
  private agent: AgentConnection | undefined;
  /** No more requests will come. The channel closes when those that came are answered. */
  private finished = false;

  constructor(
    private readonly channel: Channel,
    private readonly path: string,
    /** Gives the session-bind that says this connection is forwarded. Undefined once the agent has taken it. */
    private bind: (() => Promise<Uint8Array>) | undefined,
    private readonly events: ChannelEvents,
  ) {
    channel.handle({
      data: (bytes) => {
        this.requests.push(bytes);
        this.changed.notify();
      },
      eof: () => {
        this.finished = true;
        this.changed.notify();
      },
      drain: this.changed.notify,
      closed: () => {
        this.agent?.close();
        this.changed.notify();
        events.closed();
      },
    });
    this.serve().catch((error) => channel.close(messageOf(error)));
  }

  private async serve(): Promise<void> {
    const { channel } = this;
    while (!channel.closed) {
      for (const request of this.requests.whole()) {
        channel.consume(request.length);
        const answer = await this.events.run(request, () => this.ask(request).catch(() => undefined));
        if (!answer) return channel.close('the agent did not answer');
        channel.write(answer);
        await this.changed.until(() => channel.queued === 0);
        if (channel.closed) return;
      }
      if (this.finished) return channel.close();
      await this.changed.next();
    }
  }

  private async ask(request: Uint8Array): ReturnType<AskAgent> {
    return this.channel.closed ? undefined : (await this.prepare()).ask(request);
  }

  /** A locked agent fails the bind, and the next request may unlock it. So the bind is repeated until it succeeds. */
  private async prepare(): Promise<AgentConnection> {
    const agent = this.agent ?? (await this.dial());
    if (!this.bind) return agent;
    const reply = await agent.ask(await this.bind());
    if (!reply || reply[4] === SUCCESS) this.bind = undefined;
    // An agent that hangs up on the extension does not support it, so dial again and go without.
    return reply || this.channel.closed ? agent : this.dial();
  }

  /** Each channel dials anew, so an agent that was restarted at the same path keeps working. */
  private async dial(): Promise<AgentConnection> {
    try {
      this.agent = await AgentConnection.dial(this.path);
    } catch (error) {
      this.events.unreachable(error);
      throw error;
    }
    if (this.channel.closed) this.agent.close();
    return this.agent;
  }
}
