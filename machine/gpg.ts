// Runs GnuPG's programs, and talks to a gpg-agent in its Assuan protocol.
import { execFile } from 'node:child_process';
import type { Socket } from 'node:net';
import { GPG_KEYS_MAX } from '../protocol/channels/signing';
import { codeOf, Failure } from '../protocol/failure';

/** gpg waits for a lock on its keyring without end. */
const RUN_MS = 20_000;

/** The longest line that Assuan allows, with its CR and LF. */
export const ASSUAN_LINE_MAX = 1002;

export function runGpg(
  [program = '', ...args]: string[],
  { env, input }: { env?: NodeJS.ProcessEnv; input?: Uint8Array } = {},
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const options = { env, encoding: 'buffer', timeout: RUN_MS, maxBuffer: GPG_KEYS_MAX } as const;
    const child = execFile(program, args, options, (error, output, complaints) => {
      if (!error) return resolve(output);
      if (codeOf(error) === 'ENOENT')
        return reject(new Failure('failed', `${program} is not installed`, 'install gnupg'));
      reject(
        new Failure('failed', `${program} failed (${complaints.toString().trim().split('\n')[0] || error.message})`),
      );
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** gpg's home, its agent's socket, and the agent's restricted socket. They follow the user and GNUPGHOME. */
export async function gpgPaths(env?: NodeJS.ProcessEnv): Promise<{ home: string; socket: string; extra: string }> {
  const lines = (await runGpg(['gpgconf', '--list-dirs'], { env })).toString();
  const path = (name: string) => decodeURIComponent(new RegExp(`^${name}:(.*)`, 'm').exec(lines)?.[1] ?? '');
  return { home: path('homedir'), socket: path('agent-socket'), extra: path('agent-extra-socket') };
}

/** Splits bytes into lines of Latin-1, each with its LF. Throws at a line that is too long. */
export async function* assuanLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string, undefined> {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (rest + Buffer.from(chunk).toString('latin1')).split('\n');
    if (lines.some((line) => line.length >= ASSUAN_LINE_MAX)) throw new Error('a line is too long for gpg-agent');
    rest = lines.pop() ?? '';
    for (const line of lines) yield `${line}\n`;
  }
}

export interface AssuanReply {
  /** Every line, up to and with the one that gives the outcome. */
  text: string;
  /** After `INQUIRE`, the agent wants data before it goes on. */
  outcome: 'OK' | 'ERR' | 'INQUIRE';
}

/** A connection to gpg-agent. Its first reply is the agent's greeting. */
export class AssuanClient {
  private readonly lines: AsyncGenerator<string, undefined>;

  constructor(readonly socket: Socket) {
    this.lines = assuanLines(socket.on('error', () => {}));
  }

  send(line: string): Promise<unknown> {
    return new Promise((resolve) => this.socket.write(line, 'latin1', resolve));
  }

  async reply(): Promise<AssuanReply> {
    for (let text = ''; ; ) {
      const { value: line } = await this.lines.next();
      if (line === undefined) throw new Error('gpg-agent hung up');
      text += line;
      const outcome = /^(OK|ERR|INQUIRE)\s/.exec(line)?.[1] as AssuanReply['outcome'] | undefined;
      if (outcome) return { text, outcome };
    }
  }

  async ask(command: string): Promise<AssuanReply> {
    await this.send(`${command}\n`);
    return this.reply();
  }

  /** Whether the agent refuses this connection all that manages keys, as it does on its extra socket. */
  async isRestricted(): Promise<boolean> {
    return (await this.ask('GETINFO restricted')).outcome === 'OK';
  }
}
