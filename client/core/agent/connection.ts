// One connection to the user's own agent: a request, then its answer.
import type { Socket } from 'node:net';
import { within } from '../../../protocol/wait';
import { dialUnix } from '../../../transport/unix';
import { AgentMessages } from './messages';

export class AgentConnection {
  private readonly answers = new AgentMessages();
  private waiting: ((answer: Uint8Array | undefined) => void) | undefined;

  private constructor(private readonly socket: Socket) {
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.deliver(undefined));
    socket.on('data', (bytes) => this.receive(bytes));
  }

  static async dial(path: string): Promise<AgentConnection> {
    return new AgentConnection(await dialUnix(path));
  }

  /** Resolves to undefined if the agent hangs up. There is no time limit: a person may be touching a key. */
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
      const [answer] = this.answers.whole();
      if (answer) this.deliver(answer);
    } catch {
      this.close();
    }
  }

  private deliver(answer: Uint8Array | undefined): void {
    this.waiting?.(answer);
    this.waiting = undefined;
  }
}

const REQUEST_IDENTITIES = 11;
const IDENTITIES_ANSWER = 12;

/** Listing keys needs no touch, and a session's socket gives up on a sleeping client within 4 s. */
const ANSWER_MS = 8000;

/** Undefined if nothing listens at the socket, or if the agent refuses or does not answer. */
export async function countKeys(path: string): Promise<number | undefined> {
  const agent = await AgentConnection.dial(path).catch(() => undefined);
  const answer = agent && (await within(ANSWER_MS, agent.ask(Uint8Array.of(0, 0, 0, 1, REQUEST_IDENTITIES))));
  agent?.close();
  return answer?.[4] === IDENTITIES_ANSWER && answer.length >= 9 ? Buffer.from(answer).readUInt32BE(5) : undefined;
}
