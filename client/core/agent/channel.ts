// The client's end of one agent channel: passes a program's requests to the agent, one at a time.
import { AGENT_BUFFER_MAX } from '../../../protocol/limits';
import { AgentConnection } from './connection';
import { AgentMessages } from './messages';
import { isSuccess, sessionBind } from './session-bind';

export interface ChannelEvents {
  answer(bytes: Uint8Array): void;
  /** The agent could not be dialled. */
  unreachable(error: unknown): void;
  closed(): void;
}

export class AgentChannel {
  private readonly requests = new AgentMessages();
  private agent: AgentConnection | undefined;
  private state: 'open' | 'finishing' | 'closed' = 'open';
  private serving = false;

  constructor(
    private readonly path: string,
    /** The agent has yet to be told that this connection is forwarded. */
    private unbound: boolean,
    private readonly events: ChannelEvents,
  ) {}

  receive(bytes: Uint8Array): void {
    if (this.state !== 'open') return;
    this.requests.push(bytes);
    if (this.requests.length > AGENT_BUFFER_MAX) this.close();
    else void this.serve();
  }

  /** No more requests will come. The channel closes when those that came are answered. */
  finish(): void {
    if (this.state !== 'open') return;
    this.state = 'finishing';
    void this.serve();
  }

  close(): void {
    if (this.closed) return;
    this.state = 'closed';
    this.agent?.close();
    this.events.closed();
  }

  private get closed(): boolean {
    return this.state === 'closed';
  }

  private async serve(): Promise<void> {
    if (this.serving) return;
    this.serving = true;
    try {
      for (let request = this.requests.next(); request; request = this.requests.next()) {
        const answer = await (await this.prepare()).ask(request);
        if (!answer || this.closed) return this.close();
        this.events.answer(answer);
      }
      if (this.state === 'finishing') this.close();
    } catch {
      this.close();
    } finally {
      this.serving = false;
    }
  }

  /** A locked agent fails the bind, and the next request may unlock it. So the bind is repeated until it succeeds. */
  private async prepare(): Promise<AgentConnection> {
    const agent = this.agent ?? (await this.dial());
    if (!this.unbound) return agent;
    const reply = await agent.ask(await sessionBind());
    this.unbound = reply !== undefined && !isSuccess(reply);
    // An agent that hangs up on the extension does not support it, so dial again and go without.
    return reply || this.closed ? agent : this.dial();
  }

  /** Dialled afresh for each channel, so an agent that was restarted at the same path just works. */
  private async dial(): Promise<AgentConnection> {
    try {
      this.agent = await AgentConnection.dial(this.path);
    } catch (error) {
      this.events.unreachable(error);
      throw error;
    }
    if (this.closed) this.agent.close();
    return this.agent;
  }
}
