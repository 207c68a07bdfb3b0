// The ssh-agent protocol (draft-miller-ssh-agent), as far as tests speak it.
import type { Socket } from 'node:net';
import { dial } from '../network/sockets';
import { Changes } from '../wait';

export const AGENT = { failure: 5, success: 6, list: 11, identities: 12, sign: 13, extension: 27 } as const;

/** Bytes behind their length. A whole message is sent this way too. */
export function sshString(content: string | Uint8Array): Buffer {
  const bytes = Buffer.from(content);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** The whole strings at the front of `bytes`, and what is left. */
export function splitStrings(bytes: Buffer): { strings: Buffer[]; rest: Buffer } {
  const strings: Buffer[] = [];
  let rest = bytes;
  while (rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE()) {
    const end = 4 + rest.readUInt32BE();
    strings.push(rest.subarray(4, end));
    rest = rest.subarray(end);
  }
  return { strings, rest };
}

/** The answer of an agent that holds one key with this comment. */
export function identitiesAnswer(comment: string): Buffer {
  const key = Buffer.concat([sshString('ssh-ed25519'), sshString(Buffer.alloc(32, comment))]);
  return Buffer.concat([Buffer.of(AGENT.identities, 0, 0, 0, 1), sshString(key), sshString(comment)]);
}

/** Either end of one connection to an agent. */
export class AgentClient {
  private readonly messages: Buffer[] = [];
  private readonly changes = new Changes();
  private ended = false;

  constructor(readonly socket: Socket) {
    let partial: Buffer = Buffer.alloc(0);
    socket.on('data', (bytes) => {
      const { strings, rest } = splitStrings(Buffer.concat([partial, bytes]));
      partial = rest;
      this.messages.push(...strings);
      this.changes.notify();
    });
    const end = () => {
      this.ended = true;
      this.changes.notify();
    };
    socket.on('end', end).on('close', end);
  }

  static async open(path: string): Promise<AgentClient> {
    return new AgentClient(await dial(path));
  }

  send(message: Uint8Array): void {
    this.socket.write(sshString(message));
  }

  /** The next message, or null where the other end has hung up. */
  next(timeoutMs?: number): Promise<Buffer | null> {
    const attempt = () => this.messages.shift() ?? (this.ended ? null : undefined);
    return this.changes.wait(attempt, 'a message on an agent connection', timeoutMs);
  }

  ask(request: Uint8Array): Promise<Buffer | null> {
    this.send(request);
    return this.next();
  }

  /** The comments of the agent's keys, or null where it refuses. */
  async comments(): Promise<string[] | null> {
    const reply = await this.ask(Buffer.of(AGENT.list));
    if (reply?.[0] !== AGENT.identities) return null;
    const { strings } = splitStrings(reply.subarray(5));
    return strings.filter((_, index) => index % 2 === 1).map(String);
  }

  /** The name of the agent that answers, or null where none does. */
  async signer(): Promise<string | null> {
    return (await this.comments())?.[0] ?? null;
  }

  close(): void {
    this.socket.destroy();
  }
}

async function onNewConnection<Value>(path: string, use: (connection: AgentClient) => Promise<Value>) {
  const connection = await AgentClient.open(path);
  return use(connection).finally(() => connection.close());
}

/** Who answers a new connection to this socket: an agent's name, or null for a refusal. */
export function signerAt(path: string): Promise<string | null> {
  return onNewConnection(path, (connection) => connection.signer());
}

export function askAgent(path: string, request: Uint8Array): Promise<Buffer | null> {
  return onNewConnection(path, (connection) => connection.ask(request));
}
