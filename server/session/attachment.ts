// The daemon's end of an attachment: one client's view of one session, over one link.
import { ptySet } from '../../machine/processes';
import { problemOf } from '../../protocol/codec';
import { Failure } from '../../protocol/failure';
import { malformed } from '../../protocol/frame';
import { type Input, unseen } from '../../protocol/input';
import { INPUT_WINDOW } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import { type Attach, fillsScreen, type Place, type View } from '../../protocol/messages';
import type { TerminalReport } from '../../protocol/screen';
import type { ClientInfo } from '../../protocol/session';
import type { AgentChannels } from '../agent/channels';
import { Feed } from './feed';
import { placeOf } from './nesting';
import type { ResumeState } from './resume';
import type { Session } from './session';

/** Input is confirmed when a quarter of its window has come, or after this long. An echo then has the link to itself. */
const ACK_DELAY_MS = 250;

/** The least time between two explanations of a refused agent request. */
const EXPLAIN_MS = 20_000;

export const REPLACED = new Failure('replaced', 'the client has dialled again since');

/** What an attachment needs of the link that carries it. */
export interface Carrier {
  readonly link: Link;
  readonly agentChannels: AgentChannels;
  readonly label: string;
  readonly transport: string;
  readonly remote: boolean;
  readonly readOnly: boolean;
  forget(attachment: Attachment): void;
}

interface Seated {
  session: Session;
  seat: ResumeState;
  feed?: Feed;
}

/** It exists from the attach frame on, so that an offer or a view that follows at once has somewhere to go. */
export class Attachment {
  readonly readOnly: boolean;
  readonly place: Place;
  view: View;
  offers = false;
  typedInView = false;
  terminal: TerminalReport | undefined;
  private seated: Seated | undefined;
  private closed = false;
  private mayReturn = false;
  private confirmed = 0;
  private ackTimer: NodeJS.Timeout | undefined;
  private explainedAt: number | undefined;
  private typedAt = 0;

  constructor(
    readonly id: number,
    readonly request: Attach,
    readonly carrier: Carrier,
  ) {
    this.readOnly = request.readOnly || carrier.readOnly;
    this.place = placeOf(request, carrier.remote, ptySet());
    this.view = request.view;
  }

  get rank(): number {
    return this.seated?.seat.rank ?? 0;
  }

  get feed(): Feed | undefined {
    return this.seated?.feed;
  }

  info(): ClientInfo {
    const { label, transport, link } = this.carrier;
    const rttMs = link.window.rttMs === undefined ? null : Math.round(link.window.rttMs * 10) / 10;
    return { label, transport, rttMs, offers: this.offers, readOnly: this.readOnly };
  }

  join(session: Session): void {
    const { link, remote } = this.carrier;
    const { token, view } = this.request;
    const resumed = session.seats.has(token);
    if (this.closed) {
      // The link was lost while the session was being made. Without a seat, the redial would make another.
      if (this.mayReturn && !resumed) session.seats.vacate(this.takeSeat(session), Date.now());
      return;
    }
    const twin = [...session.attachments].find(({ request }) => request.token === token);
    if (twin && twin.request.view.serial > view.serial) throw REPLACED;
    twin?.leave({ mayReturn: true });
    const seated: Seated = { session, seat: this.takeSeat(session) };
    this.seated = seated;
    this.confirmed = seated.seat.input;
    this.noteGrowth(seated);
    session.add(this);
    link.batch(() => {
      link.send('attached', this.id, { session: session.info(), input: this.confirmed, readOnly: this.readOnly });
      seated.feed = new Feed(link, this.id, remote, session, seated.seat, this.view, () => this.finish());
      seated.feed.refresh();
      if (session.warning && !resumed) this.notify(session.warning);
    });
  }

  input(input: Input): void {
    if (!this.seated || this.readOnly) return;
    const { session, seat, feed } = this.seated;
    const bytes = unseen(input, seat.input);
    if (bytes.length === 0) return;
    if (seat.input - this.confirmed > 2 * INPUT_WINDOW) throw malformed('more input than its window allows');
    // The size goes first, so that the program reads the key at the size of the terminal that sent it.
    if (input.typed) this.markTyped(this.seated);
    session.write(bytes);
    seat.input += bytes.length;
    if (input.typed) feed?.typed();
    this.confirmInput();
  }

  /** Holding the confirmation back while the program is not reading is what slows a large paste down. */
  confirmInput({ late } = { late: false }): void {
    if (!this.seated || this.closed) return;
    const { session, seat } = this.seated;
    const unconfirmed = seat.input - this.confirmed;
    if (unconfirmed === 0 || session.inputQueued > INPUT_WINDOW) return;
    if (late || unconfirmed >= INPUT_WINDOW / 4) {
      this.confirmed = seat.input;
      this.carrier.link.send('input_ack', this.id, { offset: seat.input });
    } else {
      this.ackTimer ??= setTimeout(() => {
        this.ackTimer = undefined;
        this.confirmInput({ late: true });
      }, ACK_DELAY_MS);
    }
  }

  setView(view: View): void {
    if (view.kind !== this.view.kind) this.typedInView = false;
    this.view = view;
    const { seated } = this;
    if (!seated) return;
    if (view.active && !this.readOnly) seated.session.seats.promote(seated.seat);
    this.noteGrowth(seated);
    // The feed learns of its new size before the session does, and neither is acted on until both have.
    seated.feed?.setView(view);
    seated.session.follow();
    seated.feed?.refresh();
  }

  setOffer(offers: boolean): void {
    this.offers = offers && !this.readOnly;
    if (!this.offers) this.carrier.agentChannels.withdraw(this.id);
    this.seated?.session.offersChanged();
  }

  setTerminal(terminal: TerminalReport): void {
    this.terminal = terminal;
    this.seated?.session.follow();
  }

  /** An upgrade is about to send its client away. */
  expectBack(): void {
    if (this.seated) this.seated.seat.expected = { offers: this.offers };
  }

  notify(text: string): void {
    this.carrier.link.send('notice', this.id, { text });
  }

  /** Tells why the agent refused. A job in the background that keeps asking does not keep interrupting. */
  explain(text: string): void {
    const now = this.carrier.link.now();
    const { explainedAt } = this;
    if (explainedAt !== undefined && (now - explainedAt < EXPLAIN_MS || this.typedAt < explainedAt)) return;
    if (this.readOnly || this.view.kind === 'none') return;
    this.explainedAt = now;
    this.notify(text);
  }

  /** Sends the exit status of a session that has ended. */
  finish(status = this.seated?.session.status ?? null): void {
    this.carrier.link.send('exit', this.id, { status });
    this.leave({ mayReturn: false });
  }

  refuse(failure: Failure): void {
    if (!this.closed) this.carrier.link.send('refused', this.id, problemOf(failure));
    this.leave({ mayReturn: false });
  }

  leave({ mayReturn }: { mayReturn: boolean }): void {
    if (this.closed) return;
    this.closed = true;
    this.mayReturn = mayReturn;
    this.offers = false;
    clearTimeout(this.ackTimer);
    this.carrier.forget(this);
    this.carrier.agentChannels.withdraw(this.id);
    if (!this.seated) return;
    const { session, seat, feed } = this.seated;
    feed?.close();
    if (mayReturn) session.seats.vacate(seat, Date.now());
    else session.seats.remove(seat);
    session.remove(this);
  }

  /** A first attach is activity, and a redial is not. */
  private takeSeat({ seats }: Session): ResumeState {
    const { token, input, view } = this.request;
    const active = view.active && !this.readOnly && !seats.has(token);
    const seat = seats.take(token, input, this.carrier.remote);
    if (active) seats.promote(seat);
    return seat;
  }

  /** For a terminal that stays in step, the feed forgets this again. */
  private noteGrowth({ session, seat }: Seated): void {
    const { rows, since } = this.view;
    if (!fillsScreen(this.view) || since === undefined || seat.rows === undefined || rows <= seat.rows) return;
    seat.pulledTo = session.model.pullBack({ ...seat, since }, rows - seat.rows);
    seat.rows = rows;
  }

  private markTyped({ session, seat }: Seated): void {
    const first = !this.typedInView;
    this.typedInView = true;
    this.typedAt = this.carrier.link.now();
    session.usedAt = Date.now();
    if (session.seats.promote(seat) || first) session.follow();
  }
}
