// A client's attachments, and the frames of each link that belong to them.

import type { Failure } from '../../../protocol/failure';
import { failureOf } from '../../../protocol/link/problem';
import { findClipboardWrite } from '../../../terminal/clipboard';
import type { Consent } from '../agent/consent';
import { CLOSED, type EarlyLinkUser } from '../client';
import type { Opening } from '../route/handshake';
import { Attachment, type AttachmentEvents, type AttachOptions } from './attachment';
import { InputPacer } from './input-pacer';

/** What differs between Node and a browser. */
export interface AttachmentsOptions {
  /** Random. Each attachment's token begins with it. */
  clientId: string;
  /** A network may carry the link, so the timing of secret keystrokes is hidden. */
  paces: boolean;
  inflate(bytes: Uint8Array): Uint8Array;
  reword?(failure: Failure): Failure;
  /** Starts to answer a new link's agent channels. A browser has no agent. */
  pumpAgent?(connection: Opening, consent: Consent): { withdraw(attachment: number): void };
}

export class Attachments implements EarlyLinkUser {
  private readonly byId = new Map<number, Attachment>();
  private nextId = 1;
  private connection: { opening: Opening; pacer: InputPacer } | undefined;
  private pump: { withdraw(attachment: number): void } | undefined;
  private failure: Failure | undefined;

  constructor(private readonly options: AttachmentsOptions) {}

  get closed(): boolean {
    return this.failure !== undefined;
  }

  /** A link that has gone silent still takes input, so only the daemon's confirmation shows that it has arrived. */
  get hasUnconfirmedTyping(): boolean {
    return [...this.byId.values()].some(({ input }) => input.hasTyping);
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
        this.connection?.pacer.forget(id);
        this.pump?.withdraw(id);
      },
    });
    this.byId.set(id, attachment);
    this.begin(attachment);
    return attachment;
  }

  connect(connection: Opening): void {
    const find = (id: number) => this.byId.get(id);
    const pacer = new InputPacer(connection.link, this.options.paces);
    this.connection = { opening: connection, pacer };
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
      cursor: (id, cursor) => void find(id)?.onCursor(cursor),
      echo: (id, report) => find(id)?.events.echo?.(report),
      echoing: (id, report) => find(id) && pacer.onEchoing(id, report),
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
    const { connection, failure } = this;
    // No event comes before `add` has returned.
    if (failure) queueMicrotask(() => this.byId.has(attachment.id) && attachment.end({ failure }));
    else if (connection) attachment.connect(connection.opening, connection.pacer);
  }

  private reword(failure: Failure): Failure {
    return this.options.reword?.(failure) ?? failure;
  }
}
