// The daemon's end of an authenticated link: its attachments, and the frames that belong to them.

import { ChannelTable } from '../../protocol/channels/table';
import { asFailure, Failure, hasTrait, SILENT } from '../../protocol/failure';
import { decodeInput } from '../../protocol/input';
import { ATTACHMENTS_MAX, DAEMON_SILENCE_MS, LINK_WINDOW_LOCAL_ATTACH } from '../../protocol/limits';
import { answerChaff } from '../../protocol/link/chaff';
import { malformed } from '../../protocol/link/frame';
import type { Link } from '../../protocol/link/link';
import { type Attach, type Hello, SUSPEND } from '../../protocol/messages';
import { stripControls } from '../../protocol/text';
import type { Grant } from '../access/grant';
import { AgentChannels } from '../agent/channels';
import type { Services } from '../services';
import { attach } from '../session/clients/attach';
import { type AttachmentLink, PeerAttachment } from '../session/clients/attachment';
import { SnapshotSlots } from '../session/output/snapshot-transfer';
import { WorkspaceFeed } from '../workspace/feed';

const PING_MS = DAEMON_SILENCE_MS / 4;

export class Peer implements AttachmentLink {
  readonly channels: ChannelTable;
  readonly agentChannels: AgentChannels;
  readonly snapshotSlots = new SnapshotSlots();
  readonly label: string;
  readonly remote: boolean;
  readonly largeFrames: boolean;
  /** Its client's id, which is the same on all of that client's links. */
  readonly client: string | undefined;
  readonly dial: number;
  /** If it is read-only without this, that is because of its key. */
  private readonly askedReadOnly: boolean;
  /** It has asked for a session, so a daemon whose last session has ended need not wait for it to. */
  askedForSession = false;
  toldOfCrash = false;
  typedAt = 0;
  /** It begins with the first attachment that shows windows. */
  workspaceFeed: WorkspaceFeed | undefined;
  /** Resolves when the client has returned the output keys that a restore may need. */
  private keysReturned: Promise<void> | undefined;
  private onKeysReturned = () => {};
  private readonly attachments = new Map<number, PeerAttachment>();

  constructor(
    readonly link: Link,
    hello: Hello,
    public transport: string,
    readonly grant: Grant,
    private readonly services: Services,
  ) {
    this.client = hello.client;
    this.dial = hello.dial ?? 0;
    this.askedReadOnly = hello.readOnly;
    this.label = stripControls(hello.label ?? 'unknown').slice(0, 128);
    this.remote = transport !== 'unix';
    this.largeFrames = hello.largeFrames && !this.remote;
    this.channels = new ChannelTable(link, 'daemon', (name) => this.refusal(`open a channel "${name}"`).message);
    this.agentChannels = new AgentChannels(link, this.channels);
    const find = (id: number) => this.attachments.get(id);
    link.handle({
      attach: (id, request) => this.attach(id, request),
      early_attach: (id, request) => this.attach(id, request),
      detach: (id, how) => find(id)?.leave(how[0] === SUSPEND[0] ? 'lost' : 'left'),
      input: (id, payload) => find(id)?.input(decodeInput(payload)),
      view: (id, view) => find(id)?.setView(view),
      output_ack: (id, { bytes }) => find(id)?.feed?.acknowledge(bytes),
      cursor_report: (id, report) => find(id)?.feed?.align(report),
      terminal: (id, report) => find(id)?.setTerminal(report),
      agent_offer: (id) => find(id)?.setOffer(true),
      agent_withdraw: (id) => find(id)?.setOffer(false),
      output_keys: (_, { keys }) => {
        if (!this.readOnly) services.saves.takeKeys(keys);
        this.onKeysReturned();
      },
    });
    link.onClose((failure) => {
      for (const attachment of [...this.attachments.values()])
        attachment.leave(hasTrait(failure, 'resumable') ? 'lost' : 'left');
    });
    answerChaff(link);
    if (this.remote) this.dropWhenSilent();
  }

  get readOnly(): boolean {
    return this.grant.readOnly;
  }

  /** Why this peer gets no such request or service. */
  refusal(action: string): Failure {
    if (!this.readOnly) return new Failure('unsupported', `this link cannot ${action}`);
    return this.askedReadOnly
      ? new Failure('read_only', 'this link is read-only', 'attach without --read-only')
      : new Failure('read_only', 'this key is read-only', 'ask its owner for one that allows more');
  }

  /** Holds back attaches until the client has answered the daemon's hello with `output_keys`. */
  awaitKeys(): void {
    this.keysReturned = new Promise((resolve) => {
      this.onKeysReturned = resolve;
    });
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
    if (!this.remote && request.view.kind === 'stream') this.link.window.widenTo(LINK_WINDOW_LOCAL_ATTACH);
    const { workspaces, sessions } = this.services;
    const nameOf = (session: string) => sessions.get(session)?.name ?? '';
    if (request.showsWindows) this.workspaceFeed ??= new WorkspaceFeed(this.link, this.grant, workspaces, nameOf);
    const answer = () => attach(attachment, this.services);
    (this.keysReturned?.then(answer) ?? answer()).catch((error) => {
      if (!(error instanceof Failure)) this.services.log.fault('an attach', error);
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
