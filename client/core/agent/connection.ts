// One connection to the user's own agent: a request, then its answer.
import type { Socket } from 'node:net';
import { dialUnix } from '../../../transport/unix';
import { AgentMessages } from './messages';

export class AgentConnection {
  private readonly answers = new AgentMessages();
  private waiting: ((answer: Uint8Array | undefined) => void) | undefined;

  private constructor(private readonly socket: Socket) {
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.settle(undefined));
    socket.on('data', (bytes) => this.receive(bytes));
  }

  static async dial(path: string): Promise<AgentConnection> {
    return new AgentConnection(await dialUnix(path));
  }

  /** Resolves to nothing where the agent hangs up. There is no time limit: a person may be touching a key. */
  ask(request: Uint8Array): Promise<Uint8Array | undefined> {
    if (this.socket.destroyed) return Promise.resolve(undefined);
    this.socket.write(request);
    return new Promise((resolve) => {
      this.waiting = resolve;
    });
  }

  close(): void {
    this.socket.destroy();
  }

  private receive(bytes: Uint8Array): void {
    try {
      if (!this.waiting) throw new Error('the agent spoke unasked');
      this.answers.push(bytes);
      const answer = this.answers.next();
      if (answer) this.settle(answer);
    } catch {
      this.close();
    }
  }

  private settle(answer: Uint8Array | undefined): void {
    this.waiting?.(answer);
    this.waiting = undefined;
  }
}
