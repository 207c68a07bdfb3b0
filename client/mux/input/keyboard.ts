// Reads the terminal's input, applies the decoder's timeouts, and passes replies to mux's own queries to the probe.
import { toText } from '../../../protocol/bytes';
import { FOCUS_IN } from '../../../terminal/codes';
import { InputDecoder, type Unfinished } from '../../../terminal/input/decoder';
import { type InputEvent, isTyped } from '../../../terminal/input/sequence';
import { readDirectly } from '../../../transport/direct-io';
import { STALE_MS, type TerminalProbe } from '../screen/terminal-probe';

/**
 * How long to wait for the rest of each kind of unfinished input. A paste times out too, or a lost end marker would
 * disable the prefix.
 */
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
    readDirectly(process.stdin, (chunk) => this.read(chunk));
    this.probe.start();
  }

  setPaused(paused: boolean): void {
    if (paused === process.stdin.isPaused()) return;
    if (paused) process.stdin.pause();
    else process.stdin.resume();
    this.awaitRest();
  }

  private read(chunk: Uint8Array): void {
    const events = this.decoder.feed(chunk);
    this.deliver(events);
    this.awaitRest({ alone: chunk.length === 1, behindReply: events.at(-1)?.kind === 'reply' });
  }

  /**
   * Flushes an unfinished sequence if its rest does not come in time. While the probe expects replies, bytes that
   * probably begin a reply wait longer. At other times, a lone Escape is delivered at once.
   */
  private awaitRest({ alone = false, behindReply = false } = {}): void {
    const { unfinished } = this.decoder;
    const { due } = this.probe;
    clearTimeout(this.timer);
    if (!unfinished || process.stdin.isPaused()) return;
    const flush = () => this.deliver(this.decoder.flush());
    const mayBeReply = due && (unfinished === 'opener' || (unfinished === 'escape' && behindReply));
    if (unfinished === 'escape' && alone && !due) flush();
    else this.timer = setTimeout(flush, TIMEOUT_MS[mayBeReply ? 'sequence' : unfinished]);
  }

  private deliver(all: InputEvent[]): void {
    const input: InputEvent[] = [];
    for (const event of all) {
      if (event.kind !== 'paste' && this.probe.takeCursorReport(event.bytes)) continue;
      if (event.kind !== 'reply') input.push(event);
      if (event.kind === 'reply') this.probe.take(toText(event.bytes));
      else if (event.kind === 'focus' && toText(event.bytes) === FOCUS_IN) this.probe.refreshUnlessAnnounced(0);
      else if (isTyped(event)) this.probe.refreshUnlessAnnounced(STALE_MS);
    }
    this.onInput(input);
  }
}
