// Finds out whether a session echoes what one client types, and tells that client when the answer changes. Keystrokes that
// are not echoed may be a password, so the client hides their timing; see protocol/link/chaff.ts.

import { toText } from '../../../protocol/bytes';
import type { Message } from '../../../protocol/messages';
import { typedText } from '../../../terminal/input/typed-text';
import { plainText } from '../../../terminal/tokens';

/** A keystroke with no echo after this long is not echoed. */
export const UNECHOED_MS = 50;

/** More output than this is no echo, since it would hold nearly any character. */
const ECHO_BYTES_MAX = 512;

/** What password prompts print in place of a character. */
const MASK = /[*•●]\s*$/;

export class EchoDetector {
  private echoing = false;
  /** The last character that was typed, until output shows it. */
  private awaited = '';
  private input = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    /** Whether a known editor has the terminal. It answers a command key with something other than that key. */
    private readonly inEditor: () => boolean,
    private readonly send: (report: Message<'echoing'>) => void,
  ) {}

  /** These bytes, which end at this input offset, are about to be written to the program. */
  typed(bytes: Uint8Array, input: number): void {
    const { character, entered } = typedText(bytes);
    this.input = input;
    if (entered) {
      this.stop();
      this.echoing = false;
    }
    if (!character || MASK.test(character)) return;
    this.awaited = character;
    if (this.echoing) this.timer ??= setTimeout(() => this.report(false), UNECHOED_MS);
  }

  output(bytes: Uint8Array): void {
    if (!this.awaited) return;
    const text = plainText(toText(bytes.subarray(-ECHO_BYTES_MAX)));
    if (MASK.test(text)) return;
    const shown = bytes.length <= ECHO_BYTES_MAX && text.includes(this.awaited);
    if (!shown && !this.inEditor()) return;
    this.awaited = '';
    this.report(true);
  }

  /** The shell has printed a mark. At an empty prompt it will echo, and a command that it starts may not. */
  marked(atEmptyPrompt: boolean): void {
    this.report(atEmptyPrompt);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.awaited = '';
  }

  private report(on: boolean): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (on !== this.echoing) this.send({ on, input: this.input });
    this.echoing = on;
  }
}
