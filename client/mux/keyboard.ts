// Reads the terminal's input: applies the decoder's timeouts, and collects the replies to mux's own queries.
import { toText } from '../../protocol/bytes';
import type { TerminalReport } from '../../protocol/screen';
import { Condition, within } from '../../protocol/wait';
import { InputDecoder, type Unfinished } from '../../terminal/input/decoder';
import { isComplete, probeQueries, withReply } from '../../terminal/input/probe';
import type { InputEvent } from '../../terminal/input/sequence';

/** How long the rest of each unfinished input may take. Even a paste times out, or the prefix would stay unusable. */
const TIMEOUT_MS: Record<Unfinished, number> = {
  escape: 25,
  key: 25,
  opener: 25,
  sequence: 500,
  reply: 3000,
  paste: 5000,
};

/** A terminal that has not replied by then is not waited for. It is a round trip between continents. */
const FIRST_REPLY_MS = 300;

/** One that has begun to answer gets this long to finish. */
const LAST_REPLY_MS = 1000;

export interface KeyboardEvents {
  input(events: InputEvent[]): void;
  /** What the terminal has said of itself. A terminal that answers late causes a second one. */
  report(report: TerminalReport): void;
}

export class Keyboard {
  private readonly decoder = new InputDecoder();
  private report: TerminalReport = {};
  private timer: NodeJS.Timeout | undefined;
  private probed: Promise<void> = Promise.resolve();
  private readonly completed = new Condition();

  constructor(private readonly events: KeyboardEvents) {}

  start(write: (queries: string) => void): void {
    process.stdin.on('data', (chunk: Buffer) => this.read(chunk));
    write(probeQueries(process.env.TERM ?? ''));
    this.probed = this.awaitReplies();
  }

  /** Resolves when no reply is due that would land in the user's own shell. */
  probeFinished(): Promise<void> {
    return this.probed;
  }

  setPaused(paused: boolean): void {
    if (paused === process.stdin.isPaused()) return;
    if (paused) process.stdin.pause();
    else process.stdin.resume();
    this.awaitRest(this.timeoutMs({ alone: false, behindReply: false }));
  }

  private get answering(): boolean {
    return Object.keys(this.report).length > 0 || this.decoder.unfinished === 'reply';
  }

  private async awaitReplies(): Promise<void> {
    const complete = this.completed.next();
    await within(FIRST_REPLY_MS, complete);
    if (this.answering) await within(LAST_REPLY_MS, complete);
    if (!isComplete(this.report)) this.events.report(this.report);
  }

  private read(chunk: Uint8Array): void {
    const events = this.decoder.feed(chunk);
    this.deliver(events);
    this.awaitRest(this.timeoutMs({ alone: chunk.length === 1, behindReply: events.at(-1)?.kind === 'reply' }));
  }

  /**
   * How long to wait for the rest of what the last read ended in. While replies are due, what is likelier to begin one
   * than to be a key waits longer. After that, an Escape in a read of its own does not wait at all.
   */
  private timeoutMs({ alone, behindReply }: { alone: boolean; behindReply: boolean }): number | undefined {
    const { unfinished } = this.decoder;
    const due = !isComplete(this.report);
    if (!unfinished) return undefined;
    if (due && (unfinished === 'opener' || (unfinished === 'escape' && behindReply))) return TIMEOUT_MS.sequence;
    return unfinished === 'escape' && alone && !due ? 0 : TIMEOUT_MS[unfinished];
  }

  private awaitRest(ms: number | undefined): void {
    clearTimeout(this.timer);
    if (ms === undefined || process.stdin.isPaused()) return;
    const flush = () => this.deliver(this.decoder.flush());
    if (ms === 0) flush();
    else this.timer = setTimeout(flush, ms);
  }

  private deliver(events: InputEvent[]): void {
    for (const { kind, bytes } of events) if (kind === 'reply') this.takeReply(bytes);
    this.events.input(events.filter(({ kind }) => kind !== 'reply'));
  }

  private takeReply(bytes: Uint8Array): void {
    if (isComplete(this.report)) return;
    this.report = withReply(this.report, toText(bytes));
    if (!isComplete(this.report)) return;
    this.completed.notify();
    this.events.report(this.report);
  }
}
