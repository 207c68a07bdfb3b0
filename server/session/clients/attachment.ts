// The daemon's end of an attachment: what one client has said about its view of one session, and the frames to it.
// What that means for the session is decided by its owner; see clients.ts.

import { ptySet } from '../../../machine/processes/processes';
import type { Channel } from '../../../protocol/channels/channel';
import type { ChannelTable } from '../../../protocol/channels/table';
import type { Failure } from '../../../protocol/failure';
import { sameSize } from '../../../protocol/fields';
import { type Input, newInput } from '../../../protocol/input';
import { CLIPBOARD_MAX, INPUT_WINDOW } from '../../../protocol/limits';
import type { Link } from '../../../protocol/link/link';
import { problemOf } from '../../../protocol/link/problem';
import {
  type Attach,
  fillsScreen,
  type Message,
  type Place,
  type StandingKind,
  type View,
} from '../../../protocol/messages';
import type { TerminalReport } from '../../../protocol/screen';
import type { ClientInfo, SessionEnd, SessionInfo } from '../../../protocol/session';
import { Scrollback } from '../../../terminal/scrollback';
import type { Grant } from '../../access/grant';
import type { AgentChannels } from '../../agent/channels';
import type { ProgramConnection } from '../../agent/connection';
import { REFUSAL_NOTICES, type RefusalReason } from '../../agent/signer';
import { type Ending, isExpectedBy } from '../ending-rules';
import type { EmulatorAccess } from '../output/emulator-access';
import type { Feed } from '../output/feed';
import type { SnapshotSlots } from '../output/snapshot-transfer';
import { EchoDetector } from './echo-detector';
import { EchoReporter, type EchoSource } from './echo-reporter';
import { placeOf } from './nesting';
import type { Departure, ResumeState } from './resume';

/** Input is confirmed when a quarter of its window has come, or after this long, so that an echo travels alone. */
export const ACK_DELAY_MS = 250;

/** The least time between two notices about refused agent requests. */
const REFUSAL_NOTICE_MS = 20_000;

/** What an attachment needs of the link that carries it. */
export interface AttachmentLink {
  readonly link: Link;
  readonly grant: Grant;
  readonly channels: ChannelTable;
  readonly agentChannels: AgentChannels;
  readonly snapshotSlots: SnapshotSlots;
  readonly client: string | undefined;
  readonly label: string;
  readonly transport: string;
  readonly remote: boolean;
  readonly largeFrames: boolean;
  readonly readOnly: boolean;
  /** A client says only once that its daemon died, however many sessions it holds. */
  toldOfCrash: boolean;
  /** When a person last typed at this client, in any session. */
  typedAt: number;
  readonly workspaceFeed: { flush(session?: string): void } | undefined;
  forget(id: number): void;
}

export interface AttachmentOwner {
  input(attachment: PeerAttachment, bytes: Uint8Array, typed: boolean): void;
  viewChanged(attachment: PeerAttachment, change: { gainedFocus: boolean }): void;
  readonly access: EmulatorAccess;
  /** Its offer or its terminal has changed. */
  update(): void;
  remove(attachment: PeerAttachment, departure: Departure): void;
  /** The program has so much unread input that no more should be confirmed. */
  readonly inputBlocked: boolean;
}

/** It exists from the `attach` frame on, so that an offer or a view that follows at once is not lost. */
export class PeerAttachment {
  readonly readOnly: boolean;
  readonly place: Place;
  /** A fresh one, until the session gives it the one that it has kept for this token. */
  resume: ResumeState;
  view: View;
  offers: boolean;
  /** A person has typed since the view became of this kind. */
  typedInView = false;
  /** When a person last typed here. */
  typedAt = -Infinity;
  terminal: TerminalReport | undefined;
  feed: Feed | undefined;
  /** For a client that hides the timing of keystrokes. */
  echoDetector: EchoDetector | undefined;
  departure: Departure | undefined;
  private owner: AttachmentOwner | undefined;
  /** A view of another size, which waits until the session can be resized cheaply. A later one replaces it. */
  private nextView: View | undefined;
  private echoes: EchoReporter | undefined;
  private needsView = false;
  private finished = false;
  private confirmed = 0;
  private ackTimer: NodeJS.Timeout | undefined;

  private refusalNoticeAt: number | undefined;

  constructor(
    readonly id: number,
    readonly request: Attach,
    readonly peer: AttachmentLink,
  ) {
    const { token, input, view, readOnly } = request;
    this.readOnly = readOnly || peer.readOnly;
    this.offers = request.offers && !this.readOnly;
    this.place = placeOf(request, peer.remote, ptySet());
    this.resume = { token, input, rank: 0, remote: peer.remote || request.relayed, scrollback: new Scrollback() };
    this.view = view;
  }

  get rank(): number {
    return this.resume.rank;
  }

  get silent(): boolean {
    return this.peer.agentChannels.silent;
  }

  get label(): string {
    return this.peer.label;
  }

  get standing(): StandingKind | undefined {
    return this.request.standing;
  }

  get clientTypedAt(): number {
    return this.peer.typedAt;
  }

  /** A person who may type here has the session in focus. */
  get looking(): boolean {
    return !this.readOnly && !this.standing && (this.view.focused ?? fillsScreen(this.view));
  }

  info(): ClientInfo {
    const { label, offers, readOnly } = this;
    const unattended = this.standing === 'unattended';
    const { transport, link } = this.peer;
    const rttMs = link.window.rttMs === undefined ? null : Math.round(link.window.rttMs * 10) / 10;
    return { label, transport, rttMs, offers, readOnly, ...(unattended && { unattended }) };
  }

  /** A client that has yet to learn of the session's split would have it resized and drawn in full for nothing. */
  awaitSplitView(): void {
    const { view, request } = this;
    this.needsView = request.showsWindows && fillsScreen(view) && view.since === undefined;
    if (this.needsView) this.view = { ...view, kind: 'none' };
  }

  /** Tells the client that it is attached, and starts its output. */
  accept(owner: AttachmentOwner, session: EchoSource & { id: string; info(): SessionInfo }, feed: Feed): void {
    const { readOnly, needsView } = this;
    this.owner = owner;
    this.feed = feed;
    this.confirmed = this.resume.input;
    this.peer.workspaceFeed?.flush(session.id);
    this.peer.link.send('attached', this.id, {
      session: session.info(),
      input: this.confirmed,
      readOnly,
      needsView,
      inputCut: this.resume.inputCut,
    });
    feed.refresh(this.view);
    if (!readOnly) this.echoes = new EchoReporter(session, (report) => feed.reportEcho(report));
    if (!readOnly && this.request.paces) {
      const send = (report: Message<'echoing'>) => this.peer.link.send('echoing', this.id, report);
      this.echoDetector = new EchoDetector(() => session.reader() === 'editor', send);
    }
    this.checkPrompt();
  }

  /** A client that predicts is told when the shell is at a new prompt. */
  checkPrompt(): void {
    if (this.view.echoes) this.echoes?.checkPrompt(this.resume.input);
  }

  input(input: Input): void {
    if (!this.owner || this.readOnly) return;
    const bytes = newInput(input, this.resume.input, this.confirmed);
    if (bytes.length === 0) return;
    // The program should read a key at the size of the terminal that sent it.
    if (this.nextView && input.typed && this.owner.access.ready(this.tryNextView)) this.applyNextView();
    if (input.typed && this.view.echoes) this.echoes?.typed(this.resume.input + bytes.length);
    if (input.typed) this.echoDetector?.typed(bytes, this.resume.input + bytes.length);
    this.owner.input(this, bytes, input.typed);
    this.resume.input += bytes.length;
    if (input.typed) {
      this.typedAt = this.peer.typedAt = this.peer.link.now();
      this.feed?.typed();
    }
    this.confirmInput();
  }

  /** Holding the confirmation back while the program is not reading is what slows a large paste down. */
  confirmInput({ overdue } = { overdue: false }): void {
    const offset = this.resume.input;
    if (!this.owner || this.owner.inputBlocked || offset === this.confirmed) return;
    if (overdue || offset - this.confirmed >= INPUT_WINDOW / 4) {
      this.confirmed = offset;
      this.peer.link.send('input_ack', this.id, { offset });
    } else {
      this.ackTimer ??= setTimeout(() => {
        this.ackTimer = undefined;
        this.confirmInput({ overdue: true });
      }, ACK_DELAY_MS);
    }
  }

  setView(view: View): void {
    this.nextView = { ...view, active: view.active || !!this.nextView?.active };
    this.tryNextView();
  }

  private readonly tryNextView = (): void => {
    const { nextView, owner } = this;
    if (nextView && (!owner || sameSize(nextView, this.view) || owner.access.readyToResize(this.tryNextView)))
      this.applyNextView();
  };

  private applyNextView(): void {
    const { nextView: view = this.view, looking } = this;
    if (view.kind !== this.view.kind) this.typedInView = false;
    this.view = view;
    this.nextView = undefined;
    this.owner?.viewChanged(this, { gainedFocus: this.looking && !looking });
    this.checkPrompt();
  }

  setOffer(offers: boolean): void {
    this.offers = offers && !this.readOnly;
    if (!this.offers) this.peer.agentChannels.withdraw(this.id);
    this.owner?.update();
  }

  setTerminal(terminal: TerminalReport): void {
    this.terminal = terminal;
    this.owner?.update();
  }

  openAgentChannel(connection: ProgramConnection): Channel {
    return this.peer.agentChannels.open(this.id, connection);
  }

  watchForSilence(): void {
    this.peer.agentChannels.watchForSilence();
  }

  /** Passes on a program's clipboard write. */
  copy(sequence: Uint8Array): void {
    if (sequence.length <= CLIPBOARD_MAX) this.feed?.copy(sequence);
    else this.notify('a clipboard write of about 24 MB or more was dropped; copy less');
  }

  notify(text: string, needsOffer = false): void {
    this.peer.link.send('notice', this.id, { text, needsOffer });
  }

  /** Not again until the user has typed, so that a background job which keeps asking does not keep interrupting. */
  notifyOfRefusal(reason: RefusalReason): void {
    const now = this.peer.link.now();
    const last = this.refusalNoticeAt;
    if (last !== undefined && (now - last < REFUSAL_NOTICE_MS || this.typedAt < last)) return;
    if (this.readOnly || this.view.kind === 'none') return;
    this.refusalNoticeAt = now;
    this.notify(REFUSAL_NOTICES[reason], reason !== 'tableFull');
  }

  /**
   * Sends the session's end. A network may lose that without a sign, so a far client stays attached until it answers with
   * `detach`. If its link is lost first, the ended session waits for its redial; see endings.ts.
   */
  finish({ status, kept, cause = 'other', at = 0 }: Pick<Ending, 'status'> & Partial<Ending>): void {
    const expected =
      this.readOnly || isExpectedBy(cause, { client: this.peer.client, sinceTypedMs: at - this.typedAt });
    // The client chooses where to turn next from its copy of the workspace.
    if (!this.finished) this.peer.workspaceFeed?.flush();
    if (!this.finished) this.peer.link.send('exit', this.id, { status, kept, expected });
    this.finished = true;
    this.feed?.close();
    if (!this.owner || !this.resume.remote) this.leave('left');
  }

  refuse(failure: Failure, kept?: SessionEnd): void {
    if (!this.departure) this.peer.link.send('refused', this.id, { ...problemOf(failure), kept });
    this.leave('left');
  }

  leave(departure: Departure): void {
    if (this.departure) return;
    const { owner } = this;
    this.departure = departure;
    this.owner = undefined;
    this.offers = false;
    clearTimeout(this.ackTimer);
    this.echoes?.stop();
    this.echoDetector?.stop();
    this.feed?.close();
    this.peer.forget(this.id);
    this.peer.agentChannels.withdraw(this.id);
    owner?.remove(this, departure);
  }
}
