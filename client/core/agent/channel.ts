// The client's end of one agent channel: passes a program's requests to the agent, one at a time.
import { AGENT_BUFFER_MAX } from '../../../protocol/limits';
import { AgentConnection } from './connection';
import { AgentMessages, SUCCESS } from './messages';

/** Puts one request to the agent. Resolves to nothing where there is no answer, and never rejects. */
export type AskAgent = () => Promise<Uint8Array | undefined>;

export interface ChannelEvents {
  /** Calls `ask` when the request may go to the agent, and resolves with its answer. */
  run(request: Uint8Array, ask: AskAgent): ReturnType<AskAgent>;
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
    /** Gives the session-bind that says this connection is forwarded. Undefined once the agent has taken it. */
    private bind: (() => Promise<Uint8Array>) | undefined,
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
      for (const request of this.requests.whole()) {
        const answer = await this.events.run(request, () => this.ask(request).catch(() => undefined));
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

  private async ask(request: Uint8Array): ReturnType<AskAgent> {
    return this.closed ? undefined : (await this.prepare()).ask(request);
  }

  /** A locked agent fails the bind, and the next request may unlock it. So the bind is repeated until it succeeds. */
  private async prepare(): Promise<AgentConnection> {
    const agent = this.agent ?? (await this.dial());
    if (!this.bind) return agent;
    const reply = await agent.ask(await this.bind());
    if (!reply || reply[4] === SUCCESS) this.bind = undefined;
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
