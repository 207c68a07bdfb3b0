// Answers a link's agent channels, for the attachments that the user offered an agent to and no others.
import { slices } from '../../../protocol/bytes';
import { codeOf, messageOf } from '../../../protocol/failure';
import { AGENT_CHANNELS_MAX, AGENT_DATA_MAX } from '../../../protocol/limits';
import type { Link } from '../../../protocol/link';
import { HALF_CLOSE } from '../../../protocol/messages';
import type { Consent } from '../attachments';
import { AgentChannel } from './channel';

export class AgentPump {
  private readonly channels = new Map<number, { attachment: number; channel: AgentChannel }>();

  constructor(
    private readonly link: Link,
    private readonly forwarded: boolean,
    private readonly consent: Consent,
  ) {
    link.handle({
      agent_open: (id, { attachment }) => this.open(id, attachment),
      agent_data: (id, bytes) => {
        const channel = this.channels.get(id)?.channel;
        if (bytes.length > AGENT_DATA_MAX) channel?.close();
        else channel?.receive(bytes);
      },
      agent_close: (id, how) => {
        const channel = this.channels.get(id)?.channel;
        if (how[0] === HALF_CLOSE[0]) channel?.finish();
        else channel?.close();
      },
    });
    link.onClose(() => {
      for (const { channel } of [...this.channels.values()]) channel.close();
    });
  }

  /** Consent has ended, so connections that are already open end too. */
  withdraw(attachment: number): void {
    for (const channel of this.channelsOf(attachment)) channel.close();
  }

  private channelsOf(attachment: number): AgentChannel[] {
    return [...this.channels.values()].filter((each) => each.attachment === attachment).map(({ channel }) => channel);
  }

  private open(id: number, attachment: number): void {
    // The daemon is not trusted to have checked: whoever controls the far host could ask for anything.
    const path = this.consent.agentFor(attachment);
    const clash = this.channels.get(id);
    if (clash) {
      clash.channel.close();
    } else if (path === undefined || this.channelsOf(attachment).length >= AGENT_CHANNELS_MAX) {
      this.link.sendRaw('agent_close', id);
    } else {
      this.channels.set(id, { attachment, channel: this.createChannel(id, attachment, path) });
    }
  }

  private createChannel(id: number, attachment: number, path: string): AgentChannel {
    return new AgentChannel(path, this.forwarded, {
      answer: (bytes) => {
        for (const piece of slices(bytes, AGENT_DATA_MAX)) this.link.sendRaw('agent_data', id, piece);
      },
      unreachable: (error) => {
        const cause = codeOf(error) ?? messageOf(error);
        this.consent.notify(attachment, `your ssh agent does not answer (${cause}); start it and attach again with -A`);
      },
      closed: () => {
        this.channels.delete(id);
        this.link.sendRaw('agent_close', id);
      },
    });
  }
}
