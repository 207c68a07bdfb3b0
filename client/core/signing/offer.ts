// Offers gpg and git credentials to one daemon on each link, and refuses every channel that the offer does not cover.
import type { HostDefaults } from '../../../machine/settings';
import type { Channel } from '../../../protocol/channels/channel';
import { GIT_CREDENTIAL, GPG_AGENT, GPG_KEYS, OFFER_SIGNING } from '../../../protocol/channels/signing';
import { messageOf } from '../../../protocol/failure';
import { stripControls, withoutRepeats } from '../../../protocol/text';
import { type AgentLogEntry, describeEntry } from '../agent/entry';
import { recordEntry } from '../agent/log';
import type { EarlyLinkUser } from '../client';
import type { Opening } from '../route/handshake';
import type * as Answers from './answers';

export type SigningChoices = Pick<HostDefaults, 'gpg' | 'credentials'>;

export function offersSigning({ gpg, credentials = [] }: SigningChoices): boolean {
  return gpg === true || credentials.length > 0;
}

export interface SigningOptions extends SigningChoices {
  /** The target, as the user typed it. */
  host: string;
  /** The client is `mux -N`. It gives no notice of a use, since those would fill a pipe that nobody reads. */
  unattended?: boolean;
  notice(text: string): void;
  /** Whether the user can see the session with this name. A use in any other gets a notice. */
  inSight?(session: string): boolean;
}

export class OfferedSigning implements EarlyLinkUser {
  /** When the user attached or last typed, by the wall clock. */
  activeAt = Date.now();
  private wanted = false;
  private connection: Opening | undefined;
  /** Aborting it ends the offer on the current link. */
  private current: AbortController | undefined;
  private readonly channels = new Set<Channel>();
  private readonly complain: (text: string) => void;

  constructor(private readonly options: SigningOptions) {
    this.complain = withoutRepeats((text) => options.notice(stripControls(`${options.host}: ${text}`)));
  }

  /** Nothing is offered before this is called. */
  want(wanted: boolean): void {
    if (wanted === this.wanted) return;
    this.wanted = wanted;
    this.activeAt = Date.now();
    this.update();
  }

  connect(connection: Opening): void {
    const { gpg, credentials = [] } = this.options;
    const { channels } = connection;
    this.connection = connection;
    channels.serve(GPG_KEYS, (channel) => this.answer(channel, gpg, ({ answerGpgKeys }) => answerGpgKeys(channel)));
    channels.serve(GPG_AGENT, (channel, { session }) =>
      this.answer(channel, gpg, ({ answerGpg }) =>
        answerGpg(channel, (use) => this.record(session, use), this.complain),
      ),
    );
    channels.serve(GIT_CREDENTIAL, (channel, { session, ...query }) =>
      this.answer(channel, credentials.includes(query.forge), ({ answerCredential }) =>
        answerCredential(channel, query, (use) => this.record(session, use)),
      ),
    );
    this.update();
  }

  disconnect(): void {
    this.connection = undefined;
    this.update();
  }

  private update(): void {
    const { connection, options } = this;
    this.current?.abort();
    this.current = undefined;
    for (const channel of this.channels) channel.close('the offer has ended');
    if (!connection || !this.wanted || !offersSigning(options) || connection.daemon?.readOnly) return;
    this.current = new AbortController();
    const { gpg, credentials: forges = [], unattended } = options;
    const terms = { gpg, forges, unattended, idleMs: Math.max(0, Date.now() - this.activeAt) };
    const onEvent = ({ problem }: { problem: string }) => this.complain(problem);
    const { signal } = this.current;
    connection.caller.call(OFFER_SIGNING, terms, { signal, onEvent }).catch((error) => {
      if (!signal.aborted && !connection.link.closed) this.complain(messageOf(error));
    });
  }

  /** Consent is checked here, because whoever controls the daemon's host could ask for anything. */
  private answer(
    channel: Channel,
    offered: boolean | undefined,
    run: (answers: typeof Answers) => Promise<void>,
  ): void {
    if (!offered || !this.current) throw new Error('that is not offered to this host');
    this.channels.add(channel);
    import('./answers')
      .then(run)
      .catch((error) => {
        if (!channel.closed) this.complain(`gpg: ${messageOf(error)}`);
        channel.close(messageOf(error));
      })
      .finally(() => this.channels.delete(channel));
  }

  private record(session: string, use: Answers.Use): void {
    const { host, notice, inSight, unattended } = this.options;
    const entry: AgentLogEntry = { at: Date.now(), host, session, ...use };
    const problem = recordEntry(entry);
    if (problem) this.complain(problem);
    if (use.granted && !unattended && (use.operation === 'decrypt' || !inSight?.(session))) {
      notice(stripControls(`${host}${session && `#${session}`}: ${describeEntry(entry)}`));
    }
  }
}
