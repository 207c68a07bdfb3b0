// One session's attention: raised by facts, and cleared when a person's client has the session in focus.
//
// What is raised while a client has it in focus is not kept, but only once that client has answered a ping. It may be
// on a laptop that has just gone to sleep.
import * as v from 'valibot';
import { ATTENTION_TEXT_MAX, type Attention, AttentionList, mainAttention } from '../../protocol/attention';
import { duration, stripControls } from '../../protocol/text';
import { anyAwake } from '../link-read';
import type { PeerAttachment } from './attachment';

/** A command that took less is over before anyone has turned away to wait for it. */
export const LONG_COMMAND_MS = 10_000;

export const SavedAttention = v.object({ attention: v.optional(AttentionList) });

export interface AttentionContext {
  /** The attachments that have the session in focus. */
  lookers(): PeerAttachment[];
  /** Called for each that is raised, whether or not it is then kept. */
  raised(attention: Attention): void;
  changed(): void;
}

function withLatest(list: Attention[], latest: Attention): Attention[] {
  const isRepeat = list.some(({ kind, text }) => kind === latest.kind && text === latest.text);
  return isRepeat ? list : [...list.filter(({ kind }) => kind !== latest.kind), latest];
}

export class SessionAttention {
  /** Raised in front of clients that have yet to show that they are awake. */
  private unconfirmed: Attention[] = [];

  constructor(
    public list: Attention[],
    private readonly context: AttentionContext,
  ) {}

  get main(): Attention | null {
    return mainAttention(this.list);
  }

  save(): v.InferOutput<typeof SavedAttention> {
    return { attention: this.list };
  }

  rang(): void {
    this.raise('bell', 'rang the bell');
  }

  refused(): void {
    this.raise('refused', 'asked for your ssh keys, and was refused');
  }

  /** `status` is null where it is not known. */
  finished(status: number | null, tookMs: number): void {
    if (tookMs >= LONG_COMMAND_MS) this.raise('finished', status ? `failed, exit ${status}` : 'finished');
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
    const missed = this.list.map(({ text, at }) => `${text} (${duration(Date.now() - at)} ago)`);
    for (const looker of lookers) looker.notify(`meanwhile: ${missed.join('; ')}`);
    this.set([]);
  }

  private raise(kind: Attention['kind'], text: string): void {
    const attention = { kind, text, at: Date.now() };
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
    this.list = list;
    this.context.changed();
  }
}
