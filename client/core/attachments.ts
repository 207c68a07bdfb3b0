// A client's attachments, and the frames of each link that belong to them.
import { failureOf } from '../../protocol/codec';
import type { Failure } from '../../protocol/failure';
import type { Link } from '../../protocol/link';
import { AgentPump } from './agent/pump';
import { Attachment, type AttachmentEvents, type AttachOptions } from './attachment';
import type { Ability } from './compatibility';

/** The only thing that a daemon may have a client write to its terminal outside the session's own output. */
const CLIPBOARD_WRITE = /^\x1b\]52;[\w]*;[\w+/=\s]*(?:\x07|\x1b\\)$/;

/** Why the daemon cannot do that, or undefined where it can. */
type Lack = (feature: Ability) => Failure | undefined;

export class Attachments {
  private readonly byId = new Map<number, Attachment>();
  private nextId = 1;
  private link: Link | undefined;
  private pump: AgentPump | undefined;
  private lack: Lack = () => undefined;

  /** `forwarded`: the daemon is reached by something other than its unix socket. */
  constructor(
    private readonly forwarded: boolean,
    private readonly wallClock: () => number = Date.now,
  ) {}

  add(options: AttachOptions, events: AttachmentEvents): Attachment {
    const attachment = new Attachment(this.nextId++, options, events, {
      withdraw: (id) => this.pump?.withdraw(id),
      forget: (id) => {
        this.byId.delete(id);
        this.pump?.withdraw(id);
      },
    });
    this.byId.set(attachment.id, attachment);
    if (this.link) this.begin(attachment, this.link);
    return attachment;
  }

  connect(link: Link, lack: Lack = () => undefined): void {
    const find = (id: number) => this.byId.get(id);
    this.link = link;
    this.lack = lack;
    this.pump = new AgentPump(link, this.forwarded, {
      agentFor: (id) => find(id)?.agent,
      notify: (id, text) => find(id)?.notify(text),
    });
    link.handle({
      attached: (id, message) => find(id)?.onAttached(message, this.wallClock()),
      refused: (id, problem) => find(id)?.end({ failure: failureOf(problem) }),
      exit: (id, { status }) => find(id)?.end({ status }),
      input_ack: (id, { offset }) => find(id)?.onInputAck(offset),
      output: (id, payload) => find(id)?.onOutput(payload),
      snapshot: (id, header) => find(id)?.viewer.onSnapshot(header),
      snapshot_data: (id, bytes) => find(id)?.onSnapshotData(bytes),
      screen: (id, update) => find(id)?.viewer.onScreen(update),
      clipboard: (id, { sequence }) => {
        if (CLIPBOARD_WRITE.test(Buffer.from(sequence).toString('latin1'))) find(id)?.events.clipboard?.(sequence);
      },
      bell: (id) => find(id)?.events.bell?.(),
      notice: (id, { text }) => find(id)?.notify(text),
    });
    for (const attachment of this.byId.values()) this.begin(attachment, link);
  }

  /** `heardAt` is when the link last showed life, by the wall clock. */
  disconnect(heardAt: number): void {
    this.link = this.pump = undefined;
    for (const attachment of this.byId.values()) attachment.disconnect(heardAt);
  }

  /** The client is over, and so is each attachment. */
  fail(failure: Failure): void {
    for (const attachment of [...this.byId.values()]) attachment.end({ failure });
  }

  detachAll(): void {
    for (const attachment of [...this.byId.values()]) attachment.detach();
  }

  private begin(attachment: Attachment, link: Link): void {
    const fatal = this.lack('attach') ?? (attachment.view.kind === 'tile' ? this.lack('screen') : undefined);
    const noAgent = attachment.agent && !attachment.session ? this.lack('agent') : undefined;
    if (!fatal) attachment.connect(link);
    // No event comes before `add` has returned.
    queueMicrotask(() => {
      if (!this.byId.has(attachment.id)) return;
      if (fatal) attachment.end({ failure: fatal });
      else if (noAgent) attachment.notify(noAgent.message);
    });
  }
}
