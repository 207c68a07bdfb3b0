// The one owner of a session's clients: their attachments, their resume state and their ranks. It answers who drives,
// whose size the session takes, and who signs. Every change goes through `update`, so no caller has steps to remember.
import * as v from 'valibot';
import { Failure, ignoringErrors } from '../../protocol/failure';
import { count, type Size } from '../../protocol/fields';
import { INPUT_WINDOW } from '../../protocol/limits';
import { fillsScreen } from '../../protocol/messages';
import type { SessionEnd, SessionInfo } from '../../protocol/session';
import type { SplitTree } from '../../protocol/split-tree';
import { PASTE_END, PASTE_START, pastingAfter } from '../../terminal/input/paste';
import { chooseSigner, type RefusalReason, type SignerChoice } from '../agent/signer';
import type { Lifecycle } from '../lifecycle';
import type { AttachmentOwner, PeerAttachment } from './attachment';
import { chooseDriver, chooseSizer, latest } from './driver';
import type { EchoSource } from './echo-reporter';
import type { EmulatorAccess } from './emulator-access';
import { Feed, type FeedSource } from './feed';
import { type Departure, type ResumeState, ResumeStates, SavedResumeState } from './resume';
import { SignerNotices } from './signer-notices';

/** How long a new session's agent requests wait for an offer that is on its way. Several round trips of a bad link. */
export const OFFER_WAIT_MS = 5000;

export const REPLACED = new Failure('replaced', 'the client has dialled again since');

const CRASH_NOTICE =
  'the daemon died, and a new one took over; every shell ran on, but its last seconds of output may be missing';

/** What the clients need of their session. */
export interface ClientTarget extends FeedSource, EchoSource {
  readonly status: number | null;
  readonly kept: SessionEnd | undefined;
  readonly frozen: boolean;
  readonly events: { emit(name: 'input', token: string, offset: number): unknown };
  readonly pty: { queued: number };
  readonly warning: string | undefined;
  readonly attention: { seenBy(lookers: PeerAttachment[]): void };
  readonly shownSplit: SplitTree | undefined;
  info(): SessionInfo;
  reportFocus(focused: boolean): void;
  write(bytes: Uint8Array): void;
  /** The answer to `driver`, `size` or `pickSigner` may have changed. */
  clientsChanged(): void;
}

/** `seats` is the stored name of the resume states. */
export const SavedClients = v.object({ seats: v.array(SavedResumeState), usedAt: count });
type SavedClients = v.InferOutput<typeof SavedClients>;

export class SessionClients implements AttachmentOwner {
  /** When a person last attached, typed or left, by the wall clock. */
  usedAt: number;
  private readonly members = new Set<PeerAttachment>();
  private readonly resumes: ResumeStates;
  /** Whose bracketed paste is open in the program, and all who are in the middle of sending one. */
  private openPaste: ResumeState | undefined;
  private readonly pasting = new WeakSet<ResumeState>();
  /** Whether anyone had it in focus, as its program was last told. */
  private focused = false;
  private readonly signerNotices = new SignerNotices();
  /** Runs while an unattended client is about to offer its agent. */
  private offerTimer: NodeJS.Timeout | undefined;
  /** The tokens of those who were here when a daemon died, and have yet to be told. */
  private readonly untold: Set<string>;

  constructor(
    private readonly session: ClientTarget,
    { seats, usedAt }: SavedClients,
    { afterCrash = false } = {},
  ) {
    this.untold = new Set(afterCrash ? seats.map(({ token }) => token) : []);
    this.resumes = new ResumeStates(seats);
    this.usedAt = usedAt;
  }

  /** Those who are attached are saved as due to return. */
  save(): SavedClients {
    const due = new Map(Array.from(this.members, ({ resume, offers }) => [resume.token, { offers }]));
    const seats = this.resumes.save().map((seat) => ({ ...seat, expected: due.get(seat.token) ?? seat.expected }));
    return { seats, usedAt: this.usedAt };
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
    if (!sizer || this.resumes.expectedAbove(sizer.rank).length > 0) return undefined;
    return { cols: sizer.view.cols, rows: sizer.view.rows };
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
    attachment.awaitViewFor(session.shownSplit);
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
    peer.link.batch(() => {
      const onFinished = () => attachment.finish(session);
      attachment.accept(this, session, new Feed(id, peer, session, resume.scrollback, view, onFinished));
      if (session.warning && !resumed) attachment.notify(session.warning);
      if (attachment.looking) session.attention.seenBy([attachment]);
      if (!this.untold.delete(request.token) || peer.toldOfCrash) return;
      peer.toldOfCrash = true;
      attachment.notify(CRASH_NOTICE);
    });
  }

  viewChanged(attachment: PeerAttachment): void {
    if (attachment.view.active && !attachment.readOnly) this.resumes.promote(attachment.resume);
    this.resizeScrollback(attachment);
    this.update();
    if (attachment.looking) this.session.attention.seenBy([attachment]);
  }

  input(attachment: PeerAttachment, bytes: Uint8Array, typed: boolean): void {
    if (typed) {
      const first = !attachment.typedInView;
      attachment.typedInView = true;
      this.usedAt = Date.now();
      this.session.attention.seenBy([]);
      // The size goes first, so that the program reads the key at the size of the terminal that sent it.
      if (this.resumes.promote(attachment.resume) || first) this.update();
    }
    const { resume } = attachment;
    // Otherwise a client that vanished in mid-paste would have the program take all later keys for pasted text.
    if (this.openPaste !== resume) {
      this.closePaste();
      if (this.pasting.has(resume)) this.session.write(PASTE_START);
    }
    this.session.events.emit('input', resume.token, resume.input + bytes.length);
    this.session.write(bytes);
    const pasting = pastingAfter(bytes, this.pasting.has(resume));
    this.pasting[pasting ? 'add' : 'delete'](resume);
    this.openPaste = pasting ? resume : undefined;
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

  /** Sends the exit status now, without waiting for the rest of the output to be read. */
  finishAll(): void {
    for (const attachment of [...this.members]) attachment.finish(this.session);
  }

  /** A tile of a split goes when its session ends, so its client hears of the end before it hears of the new split. */
  finishSplitTiles(): void {
    for (const attachment of [...this.members])
      if (attachment.view.sizing === 'always') attachment.finish(this.session);
  }

  /** A terminal reports only its own window's focus, and knows nothing of tiles, switches and detaches. */
  private updateFocus(): void {
    const focused = this.lookers.length > 0;
    if (focused === this.focused || this.session.frozen || this.openPaste) return;
    this.focused = focused;
    this.session.reportFocus(focused);
  }

  private people(): PeerAttachment[] {
    return [...this.members].filter(({ unattended }) => !unattended);
  }

  /** Whoever can type in a session can use the keys that are offered to it, so those who offer are told who joins. */
  private announce(joiner: PeerAttachment): void {
    if (joiner.readOnly || joiner.unattended) return;
    for (const other of this.people())
      if (other.offers && other.peer !== joiner.peer) other.notify(`${joiner.label} has joined`);
  }

  /** This comes before the session is resized, while its history still matches the terminal's scrollback. */
  private resizeScrollback({ view, resume }: PeerAttachment): void {
    if (fillsScreen(view) && view.since !== undefined)
      resume.scrollback.resized(view.rows, view.since, () => this.session.model.history());
  }
}
