// Makes the echo reports of one attachment: one for each key, when that has had time to echo, and one for a new prompt.
import { ECHO_MS, type EchoReport, type Reader, weakerReader } from '../../../protocol/echo';

/** Keys that wait for their report. Further ones share the last. Key repeat brings 5 in that time. */
export const AWAITED_MAX = 64;

/** A busy shell may print its prompt some time before it waits for a key. Checks are ECHO_MS apart. */
export const PROMPT_RECHECKS_MAX = 20;

export interface EchoSource {
  reader(options?: { mayBePrompt: boolean }): Reader;
  readonly atNewPrompt: boolean;
}

/** `reader` is what was there when the key came. */
type Awaited = EchoReport & { dueAt: number };

export class EchoReporter {
  private readonly awaited: Awaited[] = [];
  private timer: NodeJS.Timeout | undefined;
  private rechecks = 0;

  constructor(
    private readonly session: EchoSource,
    private readonly send: (report: EchoReport) => void,
  ) {}

  /** Typed input up to this offset is about to be written. */
  typed(input: number): void {
    this.rechecks = 0;
    this.await(input, this.session.reader());
  }

  /** The session has printed something, or its client has begun to predict. All input up to this offset is written. */
  checkPrompt(input: number): void {
    this.rechecks = 0;
    this.awaitPrompt(input);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.awaited.length = 0;
  }

  private awaitPrompt(input: number): void {
    if (this.session.atNewPrompt && this.awaited.length === 0) this.await(input, 'prompt');
  }

  private await(input: number, reader: Reader): void {
    const merged = this.awaited.length === AWAITED_MAX ? this.awaited.pop() : undefined;
    const dueAt = performance.now() + ECHO_MS;
    this.awaited.push({ input, reader: weakerReader(reader, merged?.reader ?? reader), dueAt });
    this.timer ??= setTimeout(this.report, ECHO_MS);
  }

  private readonly report = (): void => {
    const [first, next] = this.awaited;
    if (!first) return;
    const now = this.session.reader({ mayBePrompt: !next });
    this.awaited.shift();
    this.timer = next && setTimeout(this.report, next.dueAt - performance.now());
    this.send({ input: first.input, reader: now === 'prompt' ? now : weakerReader(first.reader, now) });
    if (now !== 'prompt' && this.rechecks++ < PROMPT_RECHECKS_MAX) this.awaitPrompt(first.input);
  };
}
