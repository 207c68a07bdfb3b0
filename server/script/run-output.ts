// Collects what a command typed by `run` prints, and detects its end.

import { NO_BYTES, toText } from '../../protocol/bytes';
import type { SavedRunOutput } from '../session/saved-run';
import type { Mark } from '../shell/marks';
import type { SessionObserver } from './observe';
import { Transcript, withoutEcho, withoutFiller, withoutPrompt, withoutTrace } from './transcript';

const TRIMS = { filler: withoutFiller, trace: withoutTrace, prompt: withoutPrompt };

export class RunOutput implements SessionObserver {
  /** `begun`: a mark has shown where the output begins, so the transcript has no echo in it. */
  readonly state: Omit<SavedRunOutput, 'printed' | 'cutBytes'>;
  private transcript = new Transcript();

  /** `onMark` is called when a mark has moved the start of the transcript, or ended it. */
  constructor(
    { printed = NO_BYTES, cutBytes = 0, from = 0, ...state }: RunOutput['state'] & Partial<SavedRunOutput>,
    private readonly onMark: () => void,
  ) {
    this.state = { ...state, from };
    this.transcript.push(printed);
    this.transcript.cutBytes += cutBytes;
  }

  output(chunk: Uint8Array): void {
    if (!this.state.ending) this.transcript.push(chunk);
  }

  mark({ kind, status, offset }: Mark): void {
    if (this.state.ending) return;
    if (kind === 'start' || kind === 'in') {
      this.transcript = new Transcript();
      this.state.begun = true;
      this.state.from = offset;
    } else if (this.state.begun) {
      // Ctrl-C skips the rest of the line, and then the prompt's mark is the first to come.
      this.state.ending = { exitCode: status, mechanism: 'marks', trailer: kind === 'prompt' ? 'filler' : 'trace' };
      this.state.to = offset;
    }
    this.onMark();
  }

  exit(status: number | null): void {
    this.state.ending ??= { exitCode: status, mechanism: 'exit' };
  }

  /** What the command itself printed, and how much was cut from the start of that. */
  printed(): { text: string; cutBytes: number } {
    const { line, prompt, editing } = this.state.typed;
    const whole = toText(this.transcript.bytes());
    const { cutBytes } = this.transcript;
    const text = this.state.begun || cutBytes > 0 ? whole : withoutEcho(whole, line, editing);
    const trailer = this.state.ending?.trailer;
    return { text: trailer ? TRIMS[trailer](text, prompt) : text, cutBytes };
  }

  /** The state to journal. It leaves out the transcript, whose bytes are in the session's log. */
  position(): SavedRunOutput {
    return { ...this.state, printed: NO_BYTES, cutBytes: 0 };
  }

  save(): SavedRunOutput {
    return { ...this.state, printed: this.transcript.bytes(), cutBytes: this.transcript.cutBytes };
  }
}
