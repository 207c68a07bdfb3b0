// One session's attention: raised by facts, and cleared when a person's client has the session in focus, or when a
// script answers or acknowledges it. `asking` and `blocked` also go when the program no longer waits.
//
// What is raised while a client has it in focus is not kept, but only once that client has answered a ping. It may be
// on a laptop that has just gone to sleep.
import * as v from 'valibot';
import {
  ATTENTION_TEXT_MAX,
  type Attention,
  AttentionList,
  awaitsAnswer,
  mainAttention,
} from '../../protocol/attention';
import { count } from '../../protocol/fields';
import type { ProgramStatus } from '../../protocol/status';
import { duration, stripControls } from '../../protocol/text';
import type { PeerAttachment } from './clients/attachment';
import { anyAwake } from './clients/link-read';

/** A command that took less is over before anyone has turned away to wait for it. */
export const LONG_COMMAND_MS = 10_000;

/** A program that rings or notifies this soon before it reads its terminal has said what it wants. */
const ANNOUNCED_MS = 2000;

export const SavedAttention = v.object({ attention: v.optional(AttentionList), attentionSince: v.optional(count) });
type SavedAttention = v.InferOutput<typeof SavedAttention>;

/** The text of `finished`, where it comes from a status report. */
const REPORTED = /^(done|error)\b/;

export interface AttentionContext {
  /** The attachments that have the session in focus. */
  lookers(): PeerAttachment[];
  /** Called for each that is raised, whether or not it is then kept. */
  raised(attention: Attention): void;
  changed(): void;
  hasEnded(): boolean;
}

function withLatest(list: Attention[], latest: Attention): Attention[] {
  const isRepeat = list.some(({ kind, text }) => kind === latest.kind && text === latest.text);
  return isRepeat ? list : [...list.filter(({ kind }) => kind !== latest.kind), latest];
}

export class SessionAttention {
  list: Attention[];
  /** When it began to have attention, by the wall clock. Later attention may replace the first, but this time stays. */
  since: number;
  /** Raised in front of clients that have yet to show that they are awake. */
  private unconfirmed: Attention[] = [];

  constructor(
    { attention = [], attentionSince }: SavedAttention,
    private readonly context: AttentionContext,
  ) {
    this.list = attention;
    this.since = attentionSince ?? attention[0]?.at ?? 0;
  }

  get main(): Attention | null {
    return mainAttention(this.list);
  }

  save(): SavedAttention {
    return { attention: this.list, attentionSince: this.since };
  }

  rang(): void {
    this.raise('bell', 'rang the bell');
  }

  refused(keys: 'ssh' | 'gpg' = 'ssh'): void {
    this.raise('refused', `asked for your ${keys} keys, and was refused`);
  }

  /** `status` is null where it is not known. */
  finished(status: number | null, tookMs: number): void {
    if (tookMs < LONG_COMMAND_MS) return;
    // A program that has reported how it ended has said more than this could.
    const hasReported = this.list.some(
      ({ kind, text, at }) => kind === 'finished' && REPORTED.test(text) && at >= Date.now() - tookMs,
    );
    if (status) this.failed(status);
    else if (!hasReported) this.raise('finished', 'finished', status ?? undefined);
  }

  failed(status: number): void {
    this.raise('finished', `failed, exit ${status}`, status);
  }

  /** For the states `blocked`, `done` and `error`. */
  reported({ state, message }: Pick<ProgramStatus, 'state' | 'message'>): void {
    const text = `${state}${message ? `: ${message}` : ''}`.slice(0, ATTENTION_TEXT_MAX);
    this.raise(state === 'blocked' ? 'blocked' : 'finished', text);
  }

  /** The job has been waiting in a read of its terminal for `quietMs`. */
  asking(quietMs: number): void {
    const since = Date.now() - quietMs - ANNOUNCED_MS;
    if (!this.list.some(({ kind, at }) => (kind === 'notify' || kind === 'bell') && at >= since))
      this.raise('asking', 'is waiting for input');
  }

  /** The program no longer waits for that answer. */
  withdraw(kind: 'asking' | 'blocked'): void {
    this.remove((each) => each.kind === kind);
  }

  /** The session's program has ended. */
  end(): void {
    this.remove(awaitsAnswer);
  }

  clear(): void {
    this.remove(() => true);
  }

  /** Returns the text as it is kept. */
  notify(text: string): string {
    const kept = stripControls(text.slice(0, ATTENTION_TEXT_MAX)).trim();
    this.raise('notify', kept);
    return kept;
  }

  /** Clears it, and tells those who have just turned to the session what they missed. */
  seenBy(lookers: PeerAttachment[]): void {
    if (this.list.length === 0) return;
    // A client says by itself how a session has ended.
    const untold = this.list.filter(({ status }) => status === undefined || !this.context.hasEnded());
    const missed = untold.map(({ text, at }) => `${text} (${duration(Date.now() - at)} ago)`);
    for (const looker of missed.length > 0 ? lookers : []) looker.notify(`meanwhile: ${missed.join('; ')}`);
    this.set([]);
  }

  private remove(goes: (attention: Attention) => boolean): void {
    this.unconfirmed = this.unconfirmed.filter((each) => !goes(each));
    if (this.list.some(goes)) this.set(this.list.filter((each) => !goes(each)));
  }

  private raise(kind: Attention['kind'], text: string, status?: number): void {
    const attention = { kind, text, at: Date.now(), status };
    const lookers = this.context.lookers();
    this.context.raised(attention);
    if (lookers.length === 0) this.set(withLatest(this.list, attention));
    else {
      if (this.unconfirmed.length === 0) void this.confirm(lookers);
      this.unconfirmed = withLatest(this.unconfirmed, attention);
    }
  }

  private async confirm(lookers: PeerAttachment[]): Promise<void> {
    const awake = await anyAwake(lookers.map(({ peer }) => peer.link));
    const unseen = this.unconfirmed.splice(0);
    if (!awake) this.set(unseen.reduce(withLatest, this.list));
  }

  private set(list: Attention[]): void {
    if (list === this.list) return;
    if (this.list.length === 0) this.since = list[0]?.at ?? 0;
    this.list = list;
    this.context.changed();
  }
}
