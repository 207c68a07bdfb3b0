// A real ssh-agent that holds one key, whose comment is the agent's name.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import type { Machine } from '../machine';
import { need } from '../need';
import { accepts } from '../network/sockets';
import { until } from '../wait';

export interface KeyPair {
  privateFile: string;
  publicFile: string;
  /** The line for an authorized_keys file. */
  publicKey: string;
}

export async function makeKey(machine: Machine, comment: string, passphrase = ''): Promise<KeyPair> {
  const privateFile = machine.site.freshPath('key');
  const keygen = need('ssh-keygen', 'openssh-client');
  await machine.ok([keygen, '-q', '-t', 'ed25519', '-a', '1', '-N', passphrase, '-C', comment, '-f', privateFile]);
  const publicFile = `${privateFile}.pub`;
  return { privateFile, publicFile, publicKey: readFileSync(publicFile, 'utf8').trim() };
}

export class Agent {
  readonly socket: string;
  readonly env: { SSH_AUTH_SOCK: string };
  private process: ChildProcess | undefined;

  private constructor(
    private readonly machine: Machine,
    readonly name: string,
    /** The private file lies where no ssh looks, so only the agent signs with it. */
    readonly key: KeyPair,
  ) {
    this.socket = machine.site.freshPath('agent');
    this.env = { SSH_AUTH_SOCK: this.socket };
  }

  static async start(machine: Machine, name: string): Promise<Agent> {
    const agent = new Agent(machine, name, await makeKey(machine, name));
    await agent.restart();
    return agent;
  }

  /** Starts a new process at the same socket, with the same key. */
  async restart(): Promise<void> {
    await this.stop();
    this.process = this.machine.start([need('ssh-agent', 'openssh-client'), '-D', '-a', this.socket]);
    await until(() => accepts(this.socket), 'ssh-agent to listen');
    await this.add([this.key.privateFile]);
  }

  async stop(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
    rmSync(this.socket, { force: true });
  }

  /** Runs `ssh-add` against this agent. */
  add(args: readonly string[]): Promise<string> {
    return this.machine.ok(['ssh-add', ...args], { env: this.env });
  }
}
