// The one owner of a session's clients: their attachments, their resume state and their ranks. It answers who drives,
// whose size the session takes, and who signs. Every change goes through `update`, so no caller has steps to remember.

import * as v from 'valibot';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import { count, type Size, sameSize } from '../../../protocol/fields';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { fillsScreen } from '../../../protocol/messages';
import type { SessionInfo, SessionPlace } from '../../../protocol/session';
import { PASTE_END, PASTE_START, pastingAfter } from '../../../terminal/input/paste';
import { chooseSigner, type RefusalReason, type SignerChoice } from '../../agent/signer';
import type { Lifecycle } from '../../lifecycle';
import type { Ending } from '../ending-rules';
import type { EmulatorAccess } from '../output/emulator-access';
import { Feed, type FeedSource } from '../output/feed';
import type { AttachmentOwner, PeerAttachment } from './attachment';
import { chooseDriver, chooseSizer, latest } from './driver';
import type { EchoSource } from './echo-reporter';
import { type Departure, type ResumeState, ResumeStates, SavedResumeState } from './resume';
import { SignerNotices } from './signer-notices';

/** How long a new session's agent requests wait for an offer that is on its way. Several round trips of a bad link. */
export const OFFER_WAIT_MS = 5000;

export const REPLACED = new Failure('replaced', 'the client has dialled again since');

const CRASH_NOTICE = 'the daemon died, and a new one took over; every shell ran on';
const INPUT_CUT_NOTICE =
  'the daemon died in the middle of a paste, so the rest of that was dropped; check what arrived';

/** What the clients need of their session. */
export interface ClientTarget extends FeedSource, EchoSource {
  readonly ending: Ending | undefined;
  readonly frozen: boolean;
  readonly events: {
    emit(name: 'input', token: string, offset: number, length: number): unknown;
    emit(name: 'change' | 'focus'): unknown;
  };
  readonly pty: { queued: number };
  readonly warning: string | undefined;
  readonly attention: { seenBy(lookers: PeerAttachment[]): void };
  readonly id: string;
  readonly place: SessionPlace;
  info(): SessionInfo;
  reportFocus(focused: boolean): void;
  write(bytes: Uint8Array): void;
  /** The answer to `driver`, `size` or `pickSigner` may have changed. */
  clientsChanged(): void;
}

/** `seats` is the stored name of the resume states, and `openPaste` is the token of one. */
export const SavedClients = v.object({
  seats: v.array(SavedResumeState),
  usedAt: count,
  openPaste: v.optional(v.string()),
});
type SavedClients = v.InferOutput<typeof SavedClients>;

export class SessionClients implements AttachmentOwner {
  /** When a person last attached, typed or left, by the wall clock. */
  usedAt: number;
  private readonly members = new Set<PeerAttachment>();
  private readonly resumes: ResumeStates;
  /** Whose bracketed paste is open in the program. */
  private openPaste: ResumeState | undefined;
  /** The size that a script has asked for. It holds until a client sizes the session. */
  private scriptSize: Size | undefined;
  /** Whether anyone had it in focus, as its program was last told. */
  private focused = false;
  private readonly signerNotices = new SignerNotices();
  /** Runs while a client is about to offer its agent. */
  private offerTimer: NodeJS.Timeout | undefined;
  /** The tokens of those who were here when a daemon died, and have yet to be told. */
  private readonly untold: Set<string>;

  constructor(
    private readonly session: ClientTarget,
    { seats, usedAt, openPaste }: SavedClients,
    { afterCrash = false } = {},
  ) {
    this.untold = new Set(afterCrash ? seats.map(({ token }) => token) : []);
    this.resumes = new ResumeStates(seats);
    this.usedAt = usedAt;
    this.openPaste = openPaste === undefined ? undefined : this.resumes.get(openPaste);
  }

  /** Those who are attached are saved as due to return. */
  save(): SavedClients {
    const due = new Map(Array.from(this.members, ({ resume, offers }) => [resume.token, { offers }]));
    const seats = this.resumes.save().map((seat) => ({ ...seat, expected: due.get(seat.token) ?? seat.expected }));
    return { seats, usedAt: this.usedAt, openPaste: this.openPaste?.token };
  }

  /** Those who may type here, and are showing it. */
  get watchers(): PeerAttachment[] {
    return [...this.members].filter(({ view, readOnly, silent }) => view.kind !== 'none' && !readOnly && !silent);
  }

  /** Those who have it in focus. */
  get lookers(): PeerAttachment[] {
    return [...this.members].filter(({ looking }) => looking);
  }

  get attachments(): ReadonlySet<PeerAttachment> {
    return this.members;
  }

  get driver(): PeerAttachment | undefined {
    return chooseDriver(this.members);
  }

  /** The driver's. With nobody looking, that of a client which holds the session out of sight. */
  get terminal(): PeerAttachment['terminal'] {
    return (this.driver ?? latest(this.members, ({ readOnly, terminal }) => !readOnly && !!terminal))?.terminal;
  }

  /** Undefined where the session should keep its size. */
  get size(): Size | undefined {
    const sizer = chooseSizer(this.members);
    if (!sizer) return this.scriptSize;
    if (this.resumes.expectedAbove(sizer.rank).length > 0) return undefined;
    return { cols: sizer.view.cols, rows: sizer.view.rows };
  }

  get hasSizer(): boolean {
    return chooseSizer(this.members) !== undefined;
  }

  /** Resizes the session, unless a client sizes it. */
  requestSize(size: Size): void {
    this.scriptSize = size;
    this.update();
  }

  pickSigner(): SignerChoice<PeerAttachment> {
    const signer = chooseSigner(this.members);
    const returning = this.resumes.expectedAbove(signer?.rank).some(({ expected }) => expected?.offers);
    return {
      signer,
      anyOfferer: [...this.members].some(({ offers }) => offers),
      wait: returning || (!signer && this.offerTimer !== undefined),
    };
  }

  /** A client will offer its agent in a moment. Until then, agent requests wait instead of being refused. */
  expectOffer(): void {
    this.offerTimer ??= setTimeout(() => {
      this.offerTimer = undefined;
      this.update();
    }, OFFER_WAIT_MS).unref();
  }

  /** When a client that is likely to be back last lost its link, by the wall clock. 0 where there is none. */
  get absentSince(): number {
    return this.resumes.absentSince;
  }

  get access(): EmulatorAccess {
    return this.session.access;
  }

  get inputBlocked(): boolean {
    return this.session.pty.queued > INPUT_WINDOW;
  }

  /** Whether an attachment with this token has been here, and may resume. */
  knows(token: string): boolean {
    return this.resumes.has(token);
  }

  add(attachment: PeerAttachment): void {
    const { session } = this;
    if (session.place.split) attachment.awaitSplitView();
    const { id, request, view, readOnly, departure, peer } = attachment;
    const resumed = this.knows(request.token);
    if (departure === 'left' || (departure && resumed)) return;
    const earlier = [...this.members].find((other) => other.request.token === request.token);
    if (earlier && earlier.request.view.serial > request.view.serial) throw REPLACED;
    earlier?.leave('lost');
    const resume = this.resumes.take(attachment.resume);
    attachment.resume = resume;
    // A first attach is activity, and a redial is not.
    if (request.view.active && !readOnly && !resumed) this.resumes.promote(resume);
    if (departure) {
      // Its link was lost while the session was being created. Its token is kept, or the redial would create another.
      this.resumes.release(resume, departure);
      return;
    }
    this.members.add(attachment);
    if (view.active && !readOnly) this.usedAt = Date.now();
    this.resizeScrollback(attachment);
    if (!resumed) this.announce(attachment);
    this.update();
    if (!resumed) this.signerNotices.refresh();
    if (!resumed) this.noteFocus(attachment);
    peer.link.batch(() => {
      const onFinished = () => this.finish(attachment);
      attachment.accept(this, session, new Feed(id, peer, session, resume.scrollback, view, onFinished, !readOnly));
      if (session.warning && !resumed) attachment.notify(session.warning);
      if (attachment.looking) session.attention.seenBy([attachment]);
      if (resume.inputCut && resume.rank > 0) attachment.notify(INPUT_CUT_NOTICE);
      resume.inputCut = undefined;
      if (!this.untold.delete(request.token) || peer.toldOfCrash) return;
      peer.toldOfCrash = true;
      attachment.notify(CRASH_NOTICE);
    });
  }

  viewChanged(attachment: PeerAttachment, { gainedFocus }: { gainedFocus: boolean }): void {
    if (attachment.view.active && !attachment.readOnly) this.resumes.promote(attachment.resume);
    this.resizeScrollback(attachment);
    this.update();
    if (attachment.looking) this.session.attention.seenBy([attachment]);
    if (gainedFocus) this.noteFocus(attachment);
  }

  input(attachment: PeerAttachment, bytes: Uint8Array, typed: boolean): void {
    if (typed) {
      const first = !attachment.typedInView;
      attachment.typedInView = true;
      this.usedAt = Date.now();
      this.session.attention.seenBy([]);
      this.noteFocus(attachment);
      // The size goes first, so that the program reads the key at the size of the terminal that sent it.
      if (this.resumes.promote(attachment.resume) || first) this.update();
    }
    const { resume } = attachment;
    // Otherwise a client that vanished in mid-paste would have the program take all later keys for pasted text.
    if (this.openPaste !== resume) {
      this.closePaste();
      if (resume.pasting) this.session.write(PASTE_START);
    }
    this.session.events.emit('input', resume.token, resume.input + bytes.length, bytes.length);
    this.session.write(bytes);
    const pasting = pastingAfter(bytes, !!resume.pasting);
    this.openPaste = pasting ? resume : undefined;
    if (pasting === !!resume.pasting) return;
    resume.pasting = pasting;
    this.session.events.emit('change');
  }

  /** If its client comes back, the paste is opened again for the rest. */
  closePaste(): void {
    if (this.openPaste) this.session.write(PASTE_END);
    this.openPaste = undefined;
  }

  remove(attachment: PeerAttachment, departure: Departure): void {
    this.members.delete(attachment);
    if (departure === 'left' && this.openPaste === attachment.resume) ignoringErrors(() => this.closePaste());
    this.resumes.release(attachment.resume, departure);
    if (attachment.view.kind === 'stream' && !attachment.readOnly) this.usedAt = Date.now();
    this.session.markUsed();
    this.update();
    if (departure === 'left' && !attachment.readOnly) this.signerNotices.refresh();
  }

  /** Clients return from an upgrade in any order. While they are due, one that is back does not overtake the rest. */
  applyLifecycle({ rules, reconnecting }: Lifecycle): void {
    if (rules.frozen) for (const { resume, offers } of this.members) resume.expected = { offers };
    if (!reconnecting.clients) this.resumes.stopExpecting();
    this.update();
  }

  /** Applies any change of size, terminal or signer to the session, and then the session's size to each feed. */
  update(): void {
    if (this.scriptSize && this.hasSizer) this.scriptSize = undefined;
    this.session.clientsChanged();
    for (const { feed, view } of [...this.members]) feed?.refresh(view);
    this.updateFocus();
    const { signer, wait } = this.pickSigner();
    const settled = !wait && !this.session.ended && !this.session.frozen;
    this.signerNotices.update(
      settled ? signer : undefined,
      settled ? this.people().filter(({ offers }) => offers) : [],
    );
  }

  /**
   * How much history must stay off the screen when the session takes this size, as a position; see scrollback.ts. A row
   * would appear twice if it came back while a terminal kept it in its scrollback.
   */
  scrollbackPosition(size: Size): number {
    let position = -1;
    for (const { view, feed, resume } of this.members) {
      const { offset = view.since, intact = true, switched = view.switched } = feed ?? {};
      const { scrollback } = resume;
      const showsRows = (view.intact && intact) || scrollback.wasComplete;
      const follows = showsRows && fillsScreen(view) && sameSize(view, size);
      // A terminal that is not aligned afterwards, such as the page's, relies on the emulator to move the same rows.
      if (follows && view.normalScreen !== 'resized') return -1;
      // Behind a program's alternate screen, only the terminal can be scrolled, so the model pulls nothing back.
      if (follows) position = Math.max(position, this.session.model.state.alternate ? Infinity : scrollback.seam);
      else if (!switched) position = Math.max(position, scrollback.position(offset));
    }
    return position;
  }

  *feeds(): Generator<Feed> {
    for (const { feed } of this.members) if (feed) yield feed;
  }

  /** The program has read some of its input. */
  confirmInput(): void {
    for (const attachment of this.members) attachment.confirmInput();
  }

  /** Those who offer an agent are told only of a refusal that `-A` would not have prevented. */
  notifyOfRefusal(reason: RefusalReason): void {
    for (const attachment of this.members) {
      if (reason === 'tableFull' || !attachment.offers) attachment.notifyOfRefusal(reason);
    }
  }

  /** Sends the exit status now, and waits neither for the rest of the output to be read nor for an answer. */
  finishAll(): void {
    for (const attachment of [...this.members]) {
      this.finish(attachment);
      attachment.leave('left');
    }
  }

  /** A tile of a split goes when its session ends, so its client need not wait for the last screen. */
  finishSplitTiles(): void {
    if (!this.session.place.split) return;
    for (const attachment of [...this.members]) if (attachment.view.sizing === 'always') this.finish(attachment);
  }

  private noteFocus({ looking, request }: PeerAttachment): void {
    if (looking && request.showsWindows) this.session.events.emit('focus');
  }

  private finish(attachment: PeerAttachment): void {
    attachment.finish(this.session.ending ?? { status: null });
  }

  /** A terminal reports only its own window's focus, and knows nothing of tiles, switches and detaches. */
  private updateFocus(): void {
    const focused = this.lookers.length > 0;
    if (focused === this.focused || this.session.frozen || this.openPaste) return;
    this.focused = focused;
    this.session.reportFocus(focused);
  }

  private people(): PeerAttachment[] {
    return [...this.members].filter(({ standing }) => !standing);
  }

  /** Whoever can type in a session can use the keys that are offered to it, so those who offer are told who joins. */
  private announce(joiner: PeerAttachment): void {
    if (joiner.readOnly || joiner.standing) return;
    for (const other of this.people())
      if (other.offers && other.peer !== joiner.peer) other.notify(`${joiner.label} has joined`);
  }

  /** This comes before the session is resized, while its history still matches the terminal's scrollback. */
  private resizeScrollback({ view, resume }: PeerAttachment): void {
    if (fillsScreen(view)) resume.scrollback.resized(view, () => this.session.model.history());
  }
}
