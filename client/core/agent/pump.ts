// Answers a link's agent channels, for the attachments that the user offered an agent to and no others.

import type { Channel } from '../../../protocol/channels/channel';
import { SSH_AGENT } from '../../../protocol/channels/services';
import type { ChannelTable } from '../../../protocol/channels/table';
import { codeOf, messageOf } from '../../../protocol/failure';
import { AGENT_BUSY_MAX, AGENT_OPEN_MAX } from '../../../protocol/limits';
import { formatTarget, type Target } from '../../../protocol/target';
import { Condition } from '../../../protocol/wait';
import { AgentChannel, type AskAgent } from './channel';
import type { Consent } from './consent';
import { describeEntry } from './entry';
import { recordEntry } from './log';
import { CHANGES, REMOVE_ALL, REMOVE_ALL_V1, SIGN_REQUEST, SIGN_RESPONSE, SUCCESS } from './messages';

/** The requests and channels of one attachment. */
interface Offer {
  channels: Set<Channel>;
  /** How many requests await the agent's answer. */
  busy: number;
  freed: Condition;
}

export class AgentPump {
  private readonly offers = new Map<number, Offer>();
  private logFailed = false;

  constructor(
    table: ChannelTable,
    private readonly target: Target,
    private readonly consent: Consent,
  ) {
    table.serve(SSH_AGENT, (channel, { attachment }) => this.accept(channel, attachment));
  }

  /** Closes the attachment's open channels, because the user's consent has ended. */
  withdraw(attachment: number): void {
    for (const channel of this.offers.get(attachment)?.channels ?? []) channel.close('the offer has ended');
    this.offers.delete(attachment);
  }

  private accept(channel: Channel, attachment: number): void {
    // Consent and limits are checked here too, because whoever controls the daemon's host could ask for anything.
    const path = this.consent.agentFor(attachment);
    if (path === undefined) throw new Error('no agent is offered to that session');
    const offer = this.offers.get(attachment) ?? { channels: new Set(), busy: 0, freed: new Condition() };
    if (offer.channels.size >= AGENT_OPEN_MAX) throw new Error(`that session has ${AGENT_OPEN_MAX} agent connections`);
    this.offers.set(attachment, offer);
    offer.channels.add(channel);

    const { target } = this;
    const bind = target.kind === 'local' ? undefined : async () => (await import('./binds')).bindFor(target);
    let lastType: number | undefined;
    new AgentChannel(channel, path, bind, {
      run: async (request, ask) => {
        const type = request[4] ?? 0;
        const repeats = type === REMOVE_ALL_V1 && lastType === REMOVE_ALL;
        const logged = type === SIGN_REQUEST || (type in CHANGES && !repeats);
        lastType = type;
        while (offer.busy >= AGENT_BUSY_MAX) await offer.freed.next();
        offer.busy++;
        try {
          return await (logged ? this.askAndLog(attachment, request, ask) : ask());
        } finally {
          offer.busy--;
          offer.freed.notify();
        }
      },
      unreachable: (error) => {
        const cause = codeOf(error) ?? messageOf(error);
        this.consent.notify(attachment, `your ssh agent does not answer (${cause}); start it and attach again with -A`);
      },
      closed: () => offer.channels.delete(channel),
    });
  }

  /** Prepares the log entry while the agent works, and writes it before the answer is passed on. */
  private async askAndLog(attachment: number, request: Uint8Array, ask: AskAgent): ReturnType<AskAgent> {
    const about = { at: Date.now(), host: formatTarget(this.target), session: this.consent.sessionName(attachment) };
    const signs = request[4] === SIGN_REQUEST;
    const describing = import('./describe-request').then(async (module) =>
      signs ? module.describeSignRequest(request, this.target) : module.describeChange(request),
    );
    const [answer, fields] = await Promise.all([ask(), describing.catch(() => ({ key: null, kind: 'other' }))]);
    const entry = {
      ...about,
      signed: answer?.[4] === SIGN_RESPONSE,
      ...fields,
      changed: signs ? undefined : answer?.[4] === SUCCESS,
    };
    const problem = recordEntry(entry);
    if (problem && !this.logFailed) this.consent.notify(attachment, problem);
    this.logFailed ||= problem !== undefined;
    if (signs) this.consent.signed?.(attachment, entry);
    else this.consent.notify(attachment, `a program on ${entry.host} ${describeEntry(entry)}`);
    return answer;
  }
}
