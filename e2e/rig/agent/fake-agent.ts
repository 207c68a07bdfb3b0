// An agent whose answers a test decides.

import type { Machine } from '../machine';
import { serve } from '../network/sockets';
import { AGENT, AgentClient, identitiesAnswer } from './agent-wire';

/** The longest wait that a timer can hold: an idle connection is not a failure. */
const FOREVER_MS = 2 ** 31 - 1;

/** Null hangs up. */
type Answer = Uint8Array | null;

export class FakeAgent {
  readonly socket: string;
  readonly env: { SSH_AUTH_SOCK: string };
  /** The requests of each connection so far, in the order of their dials. */
  readonly connections: Buffer[][] = [];
  /** Connections that are open, and the most that have been at once. */
  open = 0;
  peak = 0;
  /** Replace this to script the agent. */
  answer: (request: Buffer) => Answer | Promise<Answer> = (request) => this.usualAnswer(request);

  private constructor(
    machine: Machine,
    readonly name: string,
  ) {
    this.socket = machine.site.freshPath('agent');
    this.env = { SSH_AUTH_SOCK: this.socket };
  }

  static async start(machine: Machine, name = 'fake'): Promise<FakeAgent> {
    const agent = new FakeAgent(machine, name);
    await serve(machine.site, (socket) => void agent.converse(new AgentClient(socket)), agent.socket);
    return agent;
  }

  /** Lists one key under its name, knows no extension, and echoes any other request. */
  usualAnswer(request: Buffer): Buffer {
    if (request[0] === AGENT.list) return identitiesAnswer(this.name);
    return request[0] === AGENT.extension ? Buffer.of(AGENT.failure) : request;
  }

  private async converse(connection: AgentClient): Promise<void> {
    const requests: Buffer[] = [];
    this.connections.push(requests);
    this.peak = Math.max(this.peak, ++this.open);
    for (let request = await connection.next(FOREVER_MS); request; request = await connection.next(FOREVER_MS)) {
      requests.push(request);
      const answer = await this.answer(request);
      if (!answer) break;
      connection.send(answer);
    }
    this.open--;
    connection.socket.destroySoon();
  }
}
