// A client's attachments, and the frames of each link that belong to them.

import { failureOf } from '../../protocol/codec';
import type { Failure } from '../../protocol/failure';
import type { Target } from '../../protocol/target';
import { findClipboardWrite } from '../../terminal/clipboard';
import type { SignatureEntry } from './agent/entry';
import { Attachment, type AttachmentEvents, type AttachOptions } from './attachment';
import { CLOSED, type LinkUser } from './client';
import { type Ability, missingFeature } from './compatibility';
import type { Connection } from './handshake';

/** Which agent the user has offered to which attachment. */
export interface Consent {
  /** The agent's socket, if this client offers one to that attachment. */
  agentFor(attachment: number): string | undefined;
  sessionName(attachment: number): string;
  notify(attachment: number, text: string): void;
  /** The agent has answered a sign request, with a signature or not. */
  signed?(attachment: number, entry: SignatureEntry): void;
}

/** What differs between Node and a browser. */
export interface AttachmentsOptions {
  /** Random. Each attachment's token begins with it. */
  clientId: string;
  /** Names the daemon in messages. */
  target: Target;
  inflate(bytes: Uint8Array): Uint8Array;
  reword?(failure: Failure): Failure;
  /** Starts to answer a new link's agent channels. A browser has no agent. */
  pumpAgent?(connection: Connection, consent: Consent): { withdraw(attachment: number): void };
}

export class Attachments implements LinkUser {
  private readonly byId = new Map<number, Attachment>();
  private nextId = 1;
  private connection: Connection | undefined;
  private pump: { withdraw(attachment: number): void } | undefined;
  private failure: Failure | undefined;

  constructor(private readonly options: AttachmentsOptions) {}

  /** Bytes of input that no link has been given. */
  get unsent(): number {
    return [...this.byId.values()].reduce((total, { input }) => total + input.unsent, 0);
  }

  /** May be called before there is a link. If the client fails, the attachment ends with that failure. */
  add(options: AttachOptions, events: AttachmentEvents): Attachment {
    const id = this.nextId++;
    const attachment = new Attachment(id, options, events, {
      token: `${this.options.clientId}-${id}`,
      inflate: this.options.inflate,
      withdraw: () => this.pump?.withdraw(id),
      forget: () => {
        this.byId.delete(id);
        this.pump?.withdraw(id);
      },
    });
    this.byId.set(id, attachment);
    this.begin(attachment);
    return attachment;
  }

  connect(connection: Connection): void {
    const find = (id: number) => this.byId.get(id);
    this.connection = connection;
    this.pump = this.options.pumpAgent?.(connection, {
      sessionName: (id) => find(id)?.name ?? '',
      signed: (id, entry) => find(id)?.events.signed?.(entry),
      agentFor: (id) => find(id)?.agent,
      notify: (id, text) => find(id)?.notify(text),
    });
    connection.link.handle({
      attached: (id, message) => find(id)?.onAttached(message),
      refused: (id, { kept, ...problem }) => find(id)?.end({ failure: this.reword(failureOf(problem)), kept }),
      exit: (id, ending) => find(id)?.end(ending),
      input_ack: (id, { offset }) => find(id)?.onInputAck(offset),
      output: (id, payload) => find(id)?.onOutput(payload),
      snapshot: (id, header) => find(id)?.viewer.onSnapshot(header),
      snapshot_data: (id, bytes) => find(id)?.onSnapshotData(bytes),
      screen: (id, update) => find(id)?.viewer.onScreen(update),
      clipboard: (id, { sequence }) => {
        const write = findClipboardWrite(sequence);
        if (write) find(id)?.events.clipboard?.(write);
      },
      bell: (id) => find(id)?.events.bell?.(),
      notification: (id, { text }) => find(id)?.events.notification?.(text),
      renamed: (id, { name }) => find(id)?.onRenamed(name),
      switch: (id, to) => find(id)?.events.switch?.(to),
      split: (id, { tree }) => find(id)?.onSplit(tree),
      program: (id, { name }) => find(id)?.events.program?.(name),
      echo: (id, report) => find(id)?.events.echo?.(report),
      do: (id, { action }) => find(id)?.events.do?.(action),
      notice: (id, { text, needsOffer }) => find(id)?.notify(text, needsOffer),
      relay_backlog: (id, backlog) => find(id)?.events.backlog?.(backlog),
    });
    for (const attachment of this.byId.values()) this.begin(attachment);
  }

  disconnect(heardAt: number): void {
    this.connection = this.pump = undefined;
    for (const attachment of this.byId.values()) attachment.disconnect(heardAt);
  }

  close(failure: Failure | undefined): void {
    this.failure = failure ?? CLOSED;
    for (const attachment of [...this.byId.values()]) {
      if (failure) attachment.end({ failure });
      else attachment.detach();
    }
  }

  private begin(attachment: Attachment): void {
    const { connection } = this;
    const missing = (feature: Ability) => connection && missingFeature(feature, connection.daemon, this.options.target);
    const fatal =
      this.failure ?? missing('attach') ?? (attachment.view.kind === 'tile' ? missing('screen') : undefined);
    const noAgent = attachment.agent && !attachment.session ? missing('agent') : undefined;
    if (connection && !fatal) attachment.connect(connection.link);
    // No event comes before `add` has returned.
    queueMicrotask(() => {
      if (!this.byId.has(attachment.id)) return;
      if (fatal) attachment.end({ failure: fatal === this.failure ? fatal : this.reword(fatal) });
      else if (noAgent) attachment.notify(this.reword(noAgent).message);
    });
  }

  private reword(failure: Failure): Failure {
    return this.options.reword?.(failure) ?? failure;
  }
}
