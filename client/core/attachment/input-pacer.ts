// Sends a link's input, and runs the clock of protocol/link/chaff.ts while keystrokes may be a password.
//
// They may be after each Enter, until the daemon says that the session echoes.

import { encodeInputHead, type Input } from '../../../protocol/input';
import { ChaffClock } from '../../../protocol/link/chaff';
import type { Link } from '../../../protocol/link/link';
import type { Message } from '../../../protocol/messages';
import { typedText } from '../../../terminal/input/typed-text';

interface Typing {
  echoing: boolean;
  /** The input offset after the last Enter. A report from before it is out of date. */
  enteredAt: number;
}

export class InputPacer {
  private readonly clock: ChaffClock;
  private readonly byAttachment = new Map<number, Typing>();
  /** The attachment that was last typed at. */
  private current: number | undefined;

  /** `enabled` is false for a link that no network carries. */
  constructor(
    private readonly link: Link,
    readonly enabled: boolean,
  ) {
    this.clock = new ChaffClock(link);
  }

  send(id: number, input: Input): void {
    this.link.sendRaw('input', id, encodeInputHead(input), input.bytes);
    if (!this.enabled || !input.typed) return;
    const typing = this.typingAt(id);
    const { character, entered } = typedText(input.bytes);
    if (entered) Object.assign(typing, { echoing: false, enteredAt: input.offset + input.bytes.length });
    this.current = id;
    if (typing.echoing) this.clock.stop();
    else if (character || (this.clock.running && !entered)) this.clock.extend();
  }

  onEchoing(id: number, { on, input }: Message<'echoing'>): void {
    const typing = this.typingAt(id);
    if (input < typing.enteredAt) return;
    typing.echoing = on;
    if (on && id === this.current) this.clock.stop();
  }

  forget(id: number): void {
    this.byAttachment.delete(id);
  }

  private typingAt(id: number): Typing {
    const typing = this.byAttachment.get(id) ?? { echoing: false, enteredAt: 0 };
    this.byAttachment.set(id, typing);
    return typing;
  }
}
