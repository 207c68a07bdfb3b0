// Reads the terminal's input: applies the decoder's timeouts, and hands the replies to mux's own queries to the probe.
import { toText } from '../../protocol/bytes';
import { FOCUS_IN } from '../../terminal/codes';
import { InputDecoder, type Unfinished } from '../../terminal/input/decoder';
import { type InputEvent, isTyped } from '../../terminal/input/sequence';
import { STALE_MS, type TerminalProbe } from './terminal-probe';

/** How long the rest of each unfinished input may take. Even a paste times out, or the prefix would stay unusable. */
const TIMEOUT_MS: Record<Unfinished, number> = {
  escape: 25,
  key: 25,
  opener: 25,
  sequence: 500,
  reply: 3000,
  paste: 5000,
};

export class Keyboard {
  private readonly decoder = new InputDecoder();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly probe: TerminalProbe,
    private readonly onInput: (events: InputEvent[]) => void,
  ) {}

  get isReplying(): boolean {
    return this.decoder.unfinished === 'reply';
  }

  start(): void {
    process.stdin.on('data', (chunk: Buffer) => this.read(chunk));
    this.probe.start();
  }

  setPaused(paused: boolean): void {
    if (paused === process.stdin.isPaused()) return;
    if (paused) process.stdin.pause();
    else process.stdin.resume();
    this.awaitRest(this.timeoutMs({ alone: false, behindReply: false }));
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
    const { due } = this.probe;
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
    for (const event of events) {
      if (event.kind === 'reply') this.probe.take(toText(event.bytes));
      else if (event.kind === 'focus' && toText(event.bytes) === FOCUS_IN) this.probe.refreshUnlessAnnounced(0);
      else if (isTyped(event)) this.probe.refreshUnlessAnnounced(STALE_MS);
    }
    this.onInput(events.filter(({ kind }) => kind !== 'reply'));
  }
}
