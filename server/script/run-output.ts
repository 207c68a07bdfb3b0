// Collects what a command typed by `run` prints, and detects its end.
import * as v from 'valibot';
import { toText } from '../../protocol/bytes';
import { bytes, count } from '../../protocol/fields';
import { MECHANISMS } from '../../protocol/script';
import { exitStatus } from '../../protocol/session';
import type { Mark } from '../shell/marks';
import type { SessionObserver } from './observe';
import { Transcript, withoutEcho, withoutFiller, withoutPrompt, withoutTrace } from './transcript';

const Typed = v.object({
  line: v.string(),
  /** Marks were typed around it. */
  marked: v.boolean(),
  /** Without marks, the prompt that it was typed at. */
  prompt: v.string(),
  /** A line editor was reading. */
  editing: v.boolean(),
});
type Typed = v.InferOutput<typeof Typed>;

const Ending = v.object({
  exitCode: exitStatus,
  mechanism: v.picklist(MECHANISMS),
  /** What the shell may have printed after the command's own output. */
  trailer: v.optional(v.picklist(['filler', 'trace', 'prompt'])),
});
type Ending = v.InferOutput<typeof Ending>;

export const SavedRunOutput = v.object({
  typed: Typed,
  printed: bytes,
  cutBytes: count,
  begun: v.boolean(),
  ending: v.optional(Ending),
});
export type SavedRunOutput = v.InferOutput<typeof SavedRunOutput>;

const TRIMS = { filler: withoutFiller, trace: withoutTrace, prompt: withoutPrompt };

export class RunOutput implements SessionObserver {
  ending: Ending | undefined;
  private transcript = new Transcript();
  /** A mark has shown where the output begins, so the transcript has no echo in it. */
  private begun = false;

  constructor(readonly typed: Typed) {}

  static restore({ typed, printed, cutBytes, begun, ending }: SavedRunOutput): RunOutput {
    const progress = new RunOutput(typed);
    progress.transcript.push(printed);
    progress.transcript.cutBytes += cutBytes;
    progress.begun = begun;
    progress.ending = ending;
    return progress;
  }

  output(chunk: Uint8Array): void {
    if (!this.ending) this.transcript.push(chunk);
  }

  mark({ kind, status }: Mark): void {
    if (this.ending) return;
    if (kind === 'start' || kind === 'in') {
      this.transcript = new Transcript();
      this.begun = true;
    } else if (this.begun) {
      // Ctrl-C skips the rest of the line, and then the prompt's mark is the first to come.
      this.ending = { exitCode: status, mechanism: 'marks', trailer: kind === 'prompt' ? 'filler' : 'trace' };
    }
  }

  exit(status: number | null): void {
    this.ending ??= { exitCode: status, mechanism: 'exit' };
  }

  /** What the command itself printed, and how much was cut from the start of that. */
  printed(): { text: string; cutBytes: number } {
    const { line, prompt, editing } = this.typed;
    const whole = toText(this.transcript.bytes());
    const { cutBytes } = this.transcript;
    const text = this.begun || cutBytes > 0 ? whole : withoutEcho(whole, line, editing);
    const trailer = this.ending?.trailer;
    return { text: trailer ? TRIMS[trailer](text, prompt) : text, cutBytes };
  }

  save(): SavedRunOutput {
    const { typed, transcript, begun, ending } = this;
    return { typed, printed: transcript.bytes(), cutBytes: transcript.cutBytes, begun, ending };
  }
}
