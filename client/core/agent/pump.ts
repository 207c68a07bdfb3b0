// Answers a link's agent channels, for the attachments that the user offered an agent to and no others.

import { slices } from '../../../protocol/bytes';
import { codeOf, messageOf } from '../../../protocol/failure';
import { AGENT_CHANNELS_MAX, AGENT_DATA_MAX } from '../../../protocol/limits';
import type { Link } from '../../../protocol/link';
import { agentOpenMax, HALF_CLOSE } from '../../../protocol/messages';
import { formatTarget, type Target } from '../../../protocol/target';
import { Condition } from '../../../protocol/wait';
import type { Consent } from '../attachments';
import type { Connection } from '../handshake';
import { AgentChannel, type AskAgent } from './channel';
import { agentLogFile, appendEntry } from './log';
import { SIGN_REQUEST, SIGN_RESPONSE } from './messages';

/** The requests and channels of one attachment. */
interface Offer {
  channels: Map<number, AgentChannel>;
  /** Requests that are with the agent. */
  busy: number;
  freed: Condition;
}

export class AgentPump {
  private readonly offers = new Map<number, Offer>();
  private readonly channels = new Map<number, AgentChannel>();
  private readonly link: Link;
  private readonly openMax: number;
  private logFailed = false;

  constructor(
    { link, daemon }: Connection,
    private readonly target: Target,
    private readonly consent: Consent,
  ) {
    this.link = link;
    this.openMax = agentOpenMax(daemon);
    link.handle({
      agent_open: (id, { attachment }) => this.open(id, attachment),
      agent_data: (id, bytes) => {
        const channel = this.channels.get(id);
        if (bytes.length > AGENT_DATA_MAX) channel?.close();
        else channel?.receive(bytes);
      },
      agent_close: (id, how) => {
        const channel = this.channels.get(id);
        if (how[0] === HALF_CLOSE[0]) channel?.finish();
        else channel?.close();
      },
    });
    link.onClose(() => {
      for (const attachment of this.offers.keys()) this.withdraw(attachment);
    });
  }

  /** Consent has ended, so connections that are already open end too. */
  withdraw(attachment: number): void {
    for (const channel of this.offers.get(attachment)?.channels.values() ?? []) channel.close();
    this.offers.delete(attachment);
  }

  private open(id: number, attachment: number): void {
    // The daemon is not trusted to have checked: whoever controls the far host could ask for anything.
    const path = this.consent.agentFor(attachment);
    const offer = this.offers.get(attachment) ?? { channels: new Map(), busy: 0, freed: new Condition() };
    const clash = this.channels.get(id);
    if (clash) {
      clash.close();
    } else if (path === undefined || offer.channels.size >= this.openMax) {
      this.link.sendRaw('agent_close', id);
    } else {
      const channel = this.createChannel(id, attachment, path, offer);
      this.offers.set(attachment, offer);
      for (const channels of [this.channels, offer.channels]) channels.set(id, channel);
    }
  }

  private createChannel(id: number, attachment: number, path: string, offer: Offer): AgentChannel {
    const { target } = this;
    const bind = target.kind === 'local' ? undefined : async () => (await import('./binds')).bindFor(target);
    return new AgentChannel(path, bind, {
      run: async (request, ask) => {
        while (offer.busy >= AGENT_CHANNELS_MAX) await offer.freed.next();
        offer.busy++;
        try {
          return await (request[4] === SIGN_REQUEST ? this.sign(attachment, request, ask) : ask());
        } finally {
          offer.busy--;
          offer.freed.notify();
        }
      },
      answer: (bytes) => {
        for (const piece of slices(bytes, AGENT_DATA_MAX)) this.link.sendRaw('agent_data', id, piece);
      },
      unreachable: (error) => {
        const cause = codeOf(error) ?? messageOf(error);
        this.consent.notify(attachment, `your ssh agent does not answer (${cause}); start it and attach again with -A`);
      },
      closed: () => {
        for (const channels of [this.channels, offer.channels]) channels.delete(id);
        this.link.sendRaw('agent_close', id);
      },
    });
  }

  /** The entry is written before the signature is passed on, and is put together while the agent signs. */
  private async sign(attachment: number, request: Uint8Array, ask: AskAgent): ReturnType<AskAgent> {
    const about = { at: Date.now(), host: formatTarget(this.target), session: this.consent.sessionName(attachment) };
    const describing = import('./describe-request').then((module) => module.describeRequest(request, this.target));
    const [answer, fields] = await Promise.all([ask(), describing.catch(() => ({ key: null, kind: 'other' }))]);
    const entry = { ...about, signed: answer?.[4] === SIGN_RESPONSE, ...fields };
    try {
      appendEntry(entry);
    } catch (error) {
      const text = `signatures are not being recorded (${messageOf(error)}); check ${agentLogFile()} and its disk`;
      if (!this.logFailed) this.consent.notify(attachment, text);
      this.logFailed = true;
    }
    this.consent.signed?.(attachment, entry);
    return answer;
  }
}
