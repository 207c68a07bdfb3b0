// The client's end of an attachment. It outlives links: each new one resumes its output, its input and its offer.
import { randomWord } from '../../machine/random';
import { concat } from '../../protocol/bytes';
import type { Failure } from '../../protocol/failure';
import { type Size, sameSize } from '../../protocol/fields';
import { decodeOffset, malformed, OFFSET_SIZE } from '../../protocol/frame';
import { encodeInputHead, InputQueue } from '../../protocol/input';
import { INPUT_GAP_MS, INPUT_QUEUE_MAX, OUTPUT_WINDOW, SIZE_MAX, SNAPSHOT_MAX } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import type { Attach, Message, Place, View, ViewKind } from '../../protocol/messages';
import { applyScreenUpdate, type Screen, type ScreenUpdate, type TerminalReport } from '../../protocol/screen';
import type { SessionInfo } from '../../protocol/session';
import { plural, stripControls } from '../../protocol/text';

export interface WantedView extends Size {
  kind: ViewKind;
}

export interface AttachOptions extends Partial<Pick<Attach, 'id' | 'name' | 'create' | 'launch' | 'readOnly'>> {
  view: WantedView;
  /** The socket of the agent to offer. */
  agent?: string;
  /** From `whereAmI`: the sessions that this client runs inside, and its terminal. */
  place?: Place;
  /** The terminal has been asked about itself, and `report` will follow. */
  probing?: boolean;
  /** What an earlier attachment's `offset` was, for a terminal that still shows exactly that. */
  resumeAt?: number;
}

/** The session ended, with a status where it is known; or the attachment failed. */
export type Ending = { status: number | null } | { failure: Failure };

export interface AttachmentEvents {
  /** The daemon has accepted the attachment: at first, and again after each redial. */
  attached?(session: SessionInfo, resumed: boolean): void;
  /** Draws the session on a terminal that is in its default modes, with a blank screen and the cursor at home. */
  snapshot?(bytes: Uint8Array): void;
  /** The program's own bytes, which go on from the last snapshot. They may end inside a sequence. */
  output?(bytes: Uint8Array): void;
  /** The view is painted, whether that was asked for or the sizes differ. A snapshot comes before any more output. */
  screen?(screen: Screen): void;
  clipboard?(sequence: Uint8Array): void;
  bell?(): void;
  notice?(text: string): void;
  /** `type` has room again. */
  drained?(): void;
  /** The last event. It does not follow `detach`. */
  ended(ending: Ending): void;
}

/** What an attachment needs of its client. */
export interface Owner {
  withdraw(id: number): void;
  forget(id: number): void;
}

export class Attachment {
  /** As the daemon last described it. Undefined until it has accepted. */
  session: SessionInfo | undefined;
  readOnly: boolean;
  agent: string | undefined;
  /** The output offset that the terminal has been shown. */
  offset: number | undefined;
  private readonly token = randomWord(16);
  private readonly input = new InputQueue();
  private wanted: WantedView;
  private serial = 0;
  /** The terminal shows exactly the output up to `offset`. */
  private intact: boolean;
  private link: Link | undefined;
  private accepted = false;
  private heardAt = 0;
  private terminal: TerminalReport | undefined;
  private screen: Screen | undefined;
  private snapshot: (Message<'snapshot'> & { parts: Uint8Array[]; missing: number }) | undefined;
  private consumed = 0;
  private acknowledged = 0;
  private paused = false;

  constructor(
    readonly id: number,
    private readonly options: AttachOptions,
    readonly events: AttachmentEvents,
    private readonly owner: Owner,
  ) {
    this.wanted = options.view;
    this.readOnly = options.readOnly ?? false;
    this.agent = this.readOnly ? undefined : options.agent;
    this.offset = options.resumeAt;
    this.intact = options.resumeAt !== undefined;
  }

  get view(): WantedView {
    return this.wanted;
  }

  /** Sends input, now or after the redial. `typed` is false for a report. Returns false when the caller should wait. */
  type(bytes: Uint8Array, typed = true): boolean {
    if (this.readOnly) return true;
    this.input.push(bytes, typed);
    this.sendInput();
    return this.input.size < INPUT_QUEUE_MAX;
  }

  /** `active`: the user resized the terminal or turned to this session, which counts as activity. */
  setView(view: WantedView, { active = false } = {}): void {
    const resizedStream = view.kind === 'stream' && this.wanted.kind === 'stream';
    if (view.kind === this.wanted.kind && sameSize(view, this.wanted) && !active) return;
    this.wanted = view;
    if (!resizedStream) this.restartView(false);
    this.link?.send('view', this.id, this.viewMessage(active));
  }

  /** Something else was drawn on the terminal, so the session must be drawn anew. `blank`: its scrollback is gone too. */
  redraw({ blank = false } = {}): void {
    if (blank) this.offset = undefined;
    this.restartView(false);
    this.link?.send('view', this.id, this.viewMessage(false));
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
    if (!agent) this.owner.withdraw(this.id);
  }

  /** While paused, at most OUTPUT_WINDOW more bytes, or one snapshot, arrive. The session is not slowed. */
  setPaused(paused: boolean): void {
    this.paused = paused;
    this.consume(0);
  }

  detach(): void {
    this.link?.sendRaw('detach', this.id);
    this.link = undefined;
    this.owner.forget(this.id);
  }

  // The rest is for the client that owns this attachment.

  /** The one place that attaches, so a redial cannot forget the offer. */
  connect(link: Link): void {
    const { id, name, create = 'never', launch, place, probing } = this.options;
    this.link = link;
    this.accepted = false;
    this.consumed = this.acknowledged = 0;
    this.restartView(this.intact);
    link.batch(() => {
      link.send('attach', this.id, {
        ...(this.session ? { id: this.session.id, create: 'never' } : { id, name, create, launch }),
        ...place,
        token: this.token,
        view: this.viewMessage(!this.session && this.wanted.kind !== 'tile' && this.wanted.kind !== 'none'),
        readOnly: this.readOnly,
        input: this.input.confirmed,
        probing: probing && !this.terminal,
      });
      if (this.agent) link.sendRaw('agent_offer', this.id);
      if (this.terminal) link.send('terminal', this.id, this.terminal);
    });
  }

  /** `heardAt` is when the lost link last showed life, by the wall clock. */
  disconnect(heardAt: number): void {
    if (this.accepted) this.heardAt = heardAt;
    this.link = undefined;
    this.accepted = false;
  }

  onAttached({ session, input, readOnly }: Message<'attached'>, now: number): void {
    const resumed = this.session !== undefined;
    this.session = session;
    this.accepted = true;
    this.readOnly ||= readOnly;
    if (this.readOnly) this.agent = undefined;
    this.input.resume(input);
    const dropped = this.readOnly || (resumed && now - this.heardAt > INPUT_GAP_MS) ? this.input.drop() : 0;
    this.events.attached?.(session, resumed);
    if (dropped > 0 && resumed) {
      this.notify(`dropped ${plural(dropped, 'byte')} typed while the link was down; type them again if you want them`);
    }
    this.onInputAck(input);
  }

  onInputAck(offset: number): void {
    this.input.confirm(offset);
    this.sendInput();
    if (this.input.size < INPUT_QUEUE_MAX) this.events.drained?.();
  }

  onOutput(payload: Uint8Array): void {
    const bytes = payload.subarray(OFFSET_SIZE);
    // Anything else was sent for a view that has since been left.
    if (this.intact && decodeOffset(payload) === this.offset) {
      this.offset += bytes.length;
      this.events.output?.(bytes);
    }
    this.consume(bytes.length);
  }

  onSnapshot(header: Message<'snapshot'>): void {
    if (header.length > SNAPSHOT_MAX) throw malformed(`a snapshot of ${header.length} bytes`);
    this.snapshot = header.serial === this.serial ? { ...header, parts: [], missing: header.length } : undefined;
    this.onSnapshotData(new Uint8Array(0));
  }

  /** A snapshot is drawn only when it is whole, so a link lost halfway leaves no half of a history behind. */
  onSnapshotData(bytes: Uint8Array): void {
    const { snapshot } = this;
    if (snapshot) {
      if (bytes.length > 0) snapshot.parts.push(bytes);
      snapshot.missing -= bytes.length;
    }
    if (snapshot && snapshot.missing <= 0) {
      this.snapshot = this.screen = undefined;
      this.offset = snapshot.offset;
      this.intact = true;
      const whole = concat(snapshot.parts);
      this.events.snapshot?.(snapshot.deflated ? inflate(whole) : whole);
    }
    this.consume(bytes.length);
  }

  onScreen(update: ScreenUpdate): void {
    if (update.serial !== this.serial) return;
    this.intact = false;
    this.screen = applyScreenUpdate(this.screen, update);
    this.events.screen?.({ ...this.screen, lines: this.screen.lines.slice(0, this.wanted.rows) });
  }

  notify(text: string): void {
    this.events.notice?.(stripControls(text));
  }

  end(ending: Ending): void {
    this.link = undefined;
    this.owner.forget(this.id);
    this.events.ended(ending);
  }

  private restartView(intact: boolean): void {
    this.serial++;
    this.intact = intact;
    this.snapshot = this.screen = undefined;
  }

  private viewMessage(active: boolean): View {
    const { kind, cols, rows } = this.wanted;
    const size = { cols: Math.min(Math.max(cols, 1), SIZE_MAX), rows: Math.min(Math.max(rows, 1), SIZE_MAX) };
    return { kind, ...size, serial: this.serial, since: this.offset, intact: this.intact, active };
  }

  private sendInput(): void {
    if (!this.accepted) return;
    for (let piece = this.input.take(); piece; piece = this.input.take()) {
      this.link?.sendRaw('input', this.id, encodeInputHead(piece), piece.bytes);
    }
  }

  private consume(bytes: number): void {
    this.consumed += bytes;
    if (this.paused || this.consumed - this.acknowledged < OUTPUT_WINDOW / 4) return;
    this.acknowledged = this.consumed;
    this.link?.send('output_ack', this.id, { bytes: this.consumed });
  }
}

/** zlib is loaded here, and not at the top, because a local client never needs it. */
function inflate(bytes: Uint8Array): Uint8Array {
  const zlib: typeof import('node:zlib') = require('node:zlib');
  return zlib.inflateRawSync(bytes, { maxOutputLength: SNAPSHOT_MAX });
}
