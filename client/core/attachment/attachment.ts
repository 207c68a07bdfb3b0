// The client's end of an attachment. It outlives links: each new one resumes its output, its input and its offer.

import type { EchoReport } from '../../../protocol/echo';
import { type Failure, hasTrait } from '../../../protocol/failure';
import { FAR_BEHIND_BYTES, INPUT_GAP_MS, INPUT_QUEUE_MAX, OUTPUT_WINDOW } from '../../../protocol/limits';
import type { Link } from '../../../protocol/link/link';
import { type Attach, claimsSize, type Draft, type Message, type Place } from '../../../protocol/messages';
import { decodeOutput } from '../../../protocol/output';
import type { TerminalReport } from '../../../protocol/screen';
import type { SessionEnd, SessionInfo } from '../../../protocol/session';
import { plural, stripControls } from '../../../protocol/text';
import type { ClipboardWrite } from '../../../terminal/clipboard';
import type { AgentLogEntry } from '../agent/entry';
import type { Opening } from '../route/handshake';
import type { InputPacer } from './input-pacer';
import { InputQueue } from './input-queue';
import { Viewer, type ViewerEvents, type WantedView } from './viewer';

/** Which session to attach to, or to start. */
export type SessionWanted = Pick<
  Attach,
  'id' | 'name' | 'orRestored' | 'orWorkspace' | 'create' | 'launch' | 'placement'
>;

export interface AttachOptions extends Partial<SessionWanted & Pick<Attach, 'readOnly' | 'standing' | 'showsWindows'>> {
  view: WantedView;
  /** The socket of the agent to offer. */
  agent?: string;
  /** From `whereAmI`: the sessions that this client runs inside, and its terminal. */
  place?: Place;
  /** The terminal has been asked about itself, and `report` will follow. */
  probing?: boolean;
  /** The terminal's scrollback has another session's lines. */
  switched?: boolean;
  /** The terminal already shows the session up to this output offset. */
  drawnTo?: number;
  /** The user did not ask for it, so the attach is not activity. */
  passive?: boolean;
}

/** The session ended, with a status where it is known; or the attachment failed. `kept`: it can be restored. */
export type Ending = (Pick<Draft<'exit'>, 'status' | 'expected'> | { failure: Failure }) & { kept?: SessionEnd };

export interface AttachmentEvents extends ViewerEvents {
  /** The daemon has accepted the attachment: at first, and again after each redial. */
  attached?(session: SessionInfo, resumed: boolean): void;
  clipboard?(write: ClipboardWrite): void;
  bell?(): void;
  notification?(text: string): void;
  renamed?(session: SessionInfo): void;
  /** These two come only with the option `showsWindows`. */
  switch?(to: Message<'switch'>): void;
  do?(action: string): void;
  /** A person has typed these bytes, which end at this input offset. */
  typed?(bytes: Uint8Array, end: number): void;
  echo?(report: EchoReport): void;
  /** `needsOffer`: it is about an agent request that an offer from this client would have answered. */
  notice?(text: string, needsOffer: boolean): void;
  /** A notice that typing was dropped. Without this handler, it goes to `notice`. */
  dropped?(text: string): void;
  signed?(entry: AgentLogEntry): void;
  backlog?(backlog: Message<'relay_backlog'>): void;
  /** The daemon has confirmed input, and `type` has room. */
  drained?(): void;
  /** The last event. It does not follow `detach`. */
  ended(ending: Ending): void;
}

/** What an attachment needs of its client. */
export interface AttachmentContext {
  /** Names the attachment across redials. */
  token: string;
  inflate(bytes: Uint8Array): Uint8Array;
  /** Closes its open agent channels. */
  withdraw(): void;
  forget(): void;
}

export class Attachment {
  /** As the daemon last described it. Undefined until it has accepted. */
  session: SessionInfo | undefined;
  readOnly: boolean;
  agent: string | undefined;
  readonly viewer: Viewer;
  readonly input = new InputQueue();
  private link: Link | undefined;
  private pacer: InputPacer | undefined;
  private accepted = false;
  /** Since when input has had no link, by the wall clock: when the lost link was last heard, or else the first key. */
  private cutOffAt: number | undefined;
  private terminal: TerminalReport | undefined;
  private consumed = 0;
  private acknowledged = 0;

  constructor(
    readonly id: number,
    private readonly options: AttachOptions,
    readonly events: AttachmentEvents,
    private readonly context: AttachmentContext,
  ) {
    this.viewer = new Viewer(options.view, events, context.inflate);
    this.viewer.switched = options.switched ?? false;
    if (options.drawnTo !== undefined) this.viewer.resumeFrom(options.drawnTo);
    this.readOnly = options.readOnly ?? false;
    this.agent = this.readOnly ? undefined : options.agent;
  }

  /** The daemon may ask for a signature just before it says which session this is. */
  get name(): string {
    return this.session?.name ?? this.options.name ?? '';
  }

  get view(): WantedView {
    return this.viewer.wanted;
  }

  /** Sends input, now or after the redial. `typed` is false for a report. Returns false when the caller should wait. */
  type(bytes: Uint8Array, typed = true): boolean {
    if (this.readOnly) return true;
    if (typed && !this.link) this.cutOffAt ??= Date.now();
    this.input.push(bytes, typed);
    this.sendInput();
    if (typed) this.events.typed?.(bytes, this.input.end);
    return this.input.size < INPUT_QUEUE_MAX;
  }

  /** `active`: the user resized the terminal or switched to this session, which counts as activity. */
  setView(view: WantedView, { active = false } = {}): void {
    const resizedStream = view.kind === 'stream' && this.view.kind === 'stream';
    const fields = ['kind', 'focused', 'sizing', 'echoes', 'program', 'cols', 'rows'] as const;
    const same = fields.every((field) => view[field] === this.view[field]);
    if (same && !active) return;
    this.viewer.wanted = view;
    if (!resizedStream) this.viewer.restart({ overwritten: true });
    this.link?.send('view', this.id, this.viewer.message(active));
    this.consume(0);
  }

  /** Something else was drawn on the terminal, so the session must be drawn anew. */
  redraw(): void {
    this.viewer.restart({ overwritten: true });
    this.link?.send('view', this.id, this.viewer.message(false));
    this.consume(0);
  }

  report(terminal: TerminalReport): void {
    this.terminal = terminal;
    this.link?.send('terminal', this.id, terminal);
  }

  /** Offers this agent from now on, or with undefined none. */
  offer(agent: string | undefined): void {
    if (this.readOnly || agent === this.agent) return;
    this.agent = agent;
    this.link?.sendRaw(agent ? 'agent_offer' : 'agent_withdraw', this.id);
    if (!agent) this.context.withdraw();
  }

  /** While paused, at most OUTPUT_WINDOW more bytes, or one snapshot, arrive. The session is not slowed. */
  setPaused(paused: boolean, pieceBytes?: number): void {
    this.viewer.setPaused(paused, pieceBytes);
    this.consume(0);
  }

  /** Someone has typed. If much output waits for the terminal, a snapshot takes its place. */
  skipIfFarBehind(): void {
    if (this.viewer.waiting > FAR_BEHIND_BYTES) this.redraw();
  }

  detach(): void {
    this.link?.sendRaw('detach', this.id);
    this.link = undefined;
    this.context.forget();
  }

  // The rest is for the client that owns this attachment.

  /** The one place that attaches, so a redial cannot forget the offer. */
  connect({ link, daemon }: Opening, pacer: InputPacer): void {
    const { id, name, orRestored, orWorkspace, create = 'never', launch, placement } = this.options;
    const wanted = { id, name, orRestored, orWorkspace, create, launch, placement };
    const { place, probing, passive, standing, showsWindows } = this.options;
    this.link = link;
    this.pacer = pacer;
    this.accepted = false;
    this.consumed = this.acknowledged = 0;
    this.viewer.restart({ overwritten: false });
    link.batch(() => {
      link.send(daemon ? 'attach' : 'early_attach', this.id, {
        ...(this.session ? { id: this.session.id, create: 'never' } : wanted),
        ...place,
        token: this.context.token,
        view: this.viewer.message(!this.session && !passive && claimsSize(this.view)),
        readOnly: this.readOnly,
        offers: this.agent !== undefined,
        standing,
        showsWindows,
        paces: pacer.enabled,
        input: this.input.confirmed,
        probing: probing && !this.terminal,
      });
      if (this.terminal) link.send('terminal', this.id, this.terminal);
    });
  }

  /** `heardAt` is when anything last arrived on the lost link, by the wall clock. */
  disconnect(heardAt: number): void {
    if (this.accepted) this.cutOffAt = heardAt;
    else if (this.input.size > 0) this.cutOffAt ??= heardAt;
    this.link = undefined;
    this.accepted = false;
  }

  onAttached({ session, input, readOnly, needsView, inputCut }: Message<'attached'>): void {
    const { view } = this;
    const resumed = this.session !== undefined;
    this.session = session;
    this.accepted = true;
    this.readOnly ||= readOnly;
    if (this.readOnly) this.agent = undefined;
    this.input.resume(input);
    const stale = this.cutOffAt !== undefined && Date.now() - this.cutOffAt > INPUT_GAP_MS;
    // The daemon says itself that it has cut the input.
    if (inputCut) this.input.drop({ evenIfNone: true });
    const dropped = this.readOnly || stale ? this.input.drop() : 0;
    this.events.attached?.(session, resumed);
    if (needsView && view === this.view) this.redraw();
    if (dropped > 0 && !this.readOnly) {
      const text = `dropped ${plural(dropped, 'byte')} typed while the link was down; type them again if you want them`;
      if (this.events.dropped) this.events.dropped(text);
      else this.notify(text);
    }
    this.onInputAck(input);
  }

  onRenamed(name: string): void {
    if (!this.session) return;
    this.session = { ...this.session, name };
    this.events.renamed?.(this.session);
  }

  onInputAck(offset: number): void {
    this.input.confirm(offset);
    this.sendInput();
    if (this.input.size < INPUT_QUEUE_MAX) this.events.drained?.();
  }

  onOutput(payload: Uint8Array): void {
    const output = decodeOutput(payload);
    this.viewer.onOutput(output);
    this.consume(output.bytes.length);
  }

  /** The daemon sends no snapshot or screen until it has the answer. */
  async onCursor(cursor: Message<'cursor'>): Promise<void> {
    const { link } = this;
    const row = await this.viewer.onCursor(cursor);
    if (link === this.link && !cursor.alternate)
      link?.send('cursor_report', this.id, { cols: cursor.cols, rows: cursor.rows, row });
  }

  onSnapshotData(bytes: Uint8Array): void {
    this.viewer.onSnapshotData(bytes);
    this.consume(bytes.length);
  }

  notify(text: string, needsOffer = false): void {
    this.events.notice?.(stripControls(text), needsOffer);
  }

  end(ending: Ending): void {
    this.detach();
    if ('status' in ending) this.viewer.onExit();
    this.events.ended(ending);
  }

  private sendInput(): void {
    if (!this.accepted) return;
    for (let piece = this.input.take(); piece; piece = this.input.take()) {
      if (this.link) this.pacer?.send(this.id, piece);
    }
  }

  private consume(bytes: number): void {
    this.consumed += bytes;
    const drawn = this.consumed - this.viewer.waiting;
    if (this.viewer.paused || drawn - this.acknowledged < OUTPUT_WINDOW / 4) return;
    this.acknowledged = drawn;
    this.link?.send('output_ack', this.id, { bytes: drawn });
  }
}

/** What happened to a session, as it follows the session's name. */
export function describeExit(status: number | null): string {
  if (status === null) return 'ended, and its exit status is unknown';
  return status === 0 ? 'ended' : `ended with status ${status}`;
}

/** As `describeExit`, for a session that is kept on disk. */
export function describeEnd({ reason, exitCode }: SessionEnd): string {
  return reason === 'lost' ? 'was lost in a reboot or a stop of its daemon' : describeExit(exitCode);
}

/** The session is known to be no more, as opposed to out of reach. */
export function isGone(ending: Ending): boolean {
  return 'status' in ending || hasTrait(ending.failure, 'sessionGone');
}
