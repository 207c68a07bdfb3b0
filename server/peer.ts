// The daemon's end of an authenticated link: its attachments, and the frames that belong to them.
import { asFailure, Failure, hasTrait, SILENT } from '../protocol/failure';
import { malformed } from '../protocol/frame';
import { decodeInput } from '../protocol/input';
import { ATTACHMENTS_MAX, DAEMON_SILENCE_MS } from '../protocol/limits';
import type { Link } from '../protocol/link';
import { type Attach, agentOpenMax, type Hello, SUSPEND } from '../protocol/messages';
import { stripControls } from '../protocol/text';
import type { Grant } from './access/grant';
import { AgentChannels } from './agent/channels';
import type { Log } from './log';
import { attach } from './session/attach';
import { type AttachmentLink, PeerAttachment } from './session/attachment';
import type { Sessions } from './session/sessions';
import { SnapshotSlots } from './session/snapshot-transfer';

const PING_MS = DAEMON_SILENCE_MS / 4;

export class Peer implements AttachmentLink {
  readonly agentChannels: AgentChannels;
  readonly snapshotSlots = new SnapshotSlots();
  readonly label: string;
  readonly remote: boolean;
  /** Its client's id, which is the same on all of that client's links. */
  readonly client: string | undefined;
  readonly dial: number;
  readonly agentOpenMax: number;
  /** If it is read-only without this, that is because of its key. */
  readonly askedReadOnly: boolean;
  /** It has asked for a session, so a daemon whose last session has ended need not wait for it to. */
  askedForSession = false;
  toldOfCrash = false;
  private readonly attachments = new Map<number, PeerAttachment>();

  constructor(
    readonly link: Link,
    hello: Hello,
    public transport: string,
    readonly grant: Grant,
    private readonly sessions: Sessions,
    private readonly log: Log,
  ) {
    this.client = hello.client;
    this.dial = hello.dial ?? 0;
    this.askedReadOnly = hello.readOnly;
    this.agentOpenMax = agentOpenMax(hello);
    this.label = stripControls(hello.label ?? 'unknown').slice(0, 128);
    this.remote = transport !== 'unix';
    this.agentChannels = new AgentChannels(link);
    const find = (id: number) => this.attachments.get(id);
    link.handle({
      attach: (id, request) => this.attach(id, request),
      detach: (id, how) => find(id)?.leave(how[0] === SUSPEND[0] ? 'suspended' : 'left'),
      input: (id, payload) => find(id)?.input(decodeInput(payload)),
      view: (id, view) => find(id)?.setView(view),
      output_ack: (id, { bytes }) => find(id)?.feed?.acknowledge(bytes),
      terminal: (id, report) => find(id)?.setTerminal(report),
      agent_offer: (id) => find(id)?.setOffer(true),
      agent_withdraw: (id) => find(id)?.setOffer(false),
    });
    link.onClose((failure) => {
      for (const attachment of [...this.attachments.values()])
        attachment.leave(hasTrait(failure, 'resumable') ? 'lost' : 'left');
    });
    if (this.remote) this.dropWhenSilent();
  }

  get readOnly(): boolean {
    return this.grant.readOnly;
  }

  forget(id: number): void {
    this.attachments.delete(id);
  }

  private attach(id: number, request: Attach): void {
    if (this.attachments.has(id)) throw malformed(`a second attach with the id ${id}`);
    const attachment = new PeerAttachment(id, request, this);
    if (this.attachments.size >= ATTACHMENTS_MAX) {
      attachment.refuse(new Failure('busy', `this client has ${ATTACHMENTS_MAX} sessions open`, 'dismiss some'));
      return;
    }
    this.attachments.set(id, attachment);
    this.askedForSession = true;
    attach(attachment, this.sessions, this.grant).catch((error) => {
      if (!(error instanceof Failure)) this.log.fault('an attach', error);
      attachment.refuse(asFailure(error));
    });
  }

  /** A client pings every few seconds. The ping from here is for the round trip that a listing shows. */
  private dropWhenSilent(): void {
    const { link } = this;
    const check = () => {
      const leftMs = link.heardAt + DAEMON_SILENCE_MS - link.now();
      if (leftMs <= 0) return link.destroy(SILENT);
      timer = setTimeout(check, Math.min(leftMs, PING_MS)).unref();
      link.ping();
    };
    let timer = setTimeout(check, PING_MS).unref();
    link.onClose(() => clearTimeout(timer));
  }
}
