// The client's end of one gpg connection: passes a host's commands to gpg-agent, and reports each use of a key.
//
// One command goes to the agent at a time, so that a host cannot hide a use by sending many commands at once.
import { type AssuanClient, assuanLines } from '../../../machine/gpg';
import type { Channel } from '../../../protocol/channels/channel';
import { Condition } from '../../../protocol/wait';

export interface GpgUse {
  operation: 'sign' | 'decrypt';
  keygrip: string | undefined;
  granted: boolean;
  /** The agent's error, if it could not show pinentry. */
  pinentryError: string | undefined;
}

export class GpgRelay {
  private readonly chunks: Uint8Array[] = [];
  private readonly changed = new Condition();
  private finished = false;
  private agent: AssuanClient | undefined;
  private readonly lines = assuanLines(this.received());

  constructor(private readonly channel: Channel) {
    const finish = () => {
      this.finished = true;
      this.changed.notify();
    };
    channel.handle({
      data: (bytes) => {
        this.chunks.push(bytes);
        this.changed.notify();
      },
      drain: this.changed.notify,
      eof: finish,
      closed: () => {
        this.agent?.socket.destroy();
        finish();
      },
    });
  }

  /** Resolves when the host has no more commands. The answer to a use of a key waits for `record`. */
  async run(agent: AssuanClient, greeting: string, record: (use: GpgUse) => Promise<void>): Promise<void> {
    this.agent = agent;
    let keygrip: string | undefined;
    try {
      await this.answer(greeting);
      for (let command = await this.nextLine(); command; command = await this.nextLine()) {
        const verb = /^\s*PK(SIGN|DECRYPT)/i.exec(command)?.[1]?.toLowerCase() as GpgUse['operation'] | undefined;
        const reply = await this.exchange(agent, command).catch(() => undefined);
        const granted = reply?.outcome === 'OK';
        const pinentryError = /^ERR \d+ (?!.*cancel|Timeout)(.*pinentry.*)/im.exec(reply?.text ?? '')?.[1];
        if (verb) await record({ operation: verb, keygrip, granted, pinentryError });
        if (granted && /^(SIGKEY|SETKEY)\s+(?!--another)/i.test(command)) keygrip = /[\da-f]{40}/i.exec(command)?.[0];
        if (!reply) return;
        await this.answer(reply.text);
      }
    } finally {
      agent.socket.destroy();
    }
  }

  /** Sends a command, and the data that the agent asks for on the way. Resolves with the last reply. */
  private async exchange(agent: AssuanClient, command: string) {
    for (let line: string | undefined = command; line; line = await this.nextLine()) {
      await agent.send(line);
      if (line !== command && /^D /i.test(line)) continue;
      const reply = await agent.reply();
      if (reply.outcome !== 'INQUIRE') return reply;
      await this.answer(reply.text);
    }
    return undefined;
  }

  /** Skips comments and empty lines, which the agent does not answer. */
  private async nextLine(): Promise<string | undefined> {
    for (;;) {
      const { value: line } = await this.lines.next();
      if (this.channel.closed) return undefined;
      if (line === undefined || !/^(#|\r?\n)/.test(line)) return line;
    }
  }

  private async answer(text: string): Promise<void> {
    this.channel.write(Buffer.from(text, 'latin1'));
    await this.changed.until(() => this.channel.queued === 0);
  }

  private async *received(): AsyncGenerator<Uint8Array> {
    for (;;) {
      await this.changed.until(() => this.chunks.length > 0 || this.finished);
      const chunk = this.chunks.shift();
      if (!chunk) return;
      this.channel.consume(chunk.length);
      yield chunk;
    }
  }
}
