// Writes to the user's terminal without ever blocking, so that a stalled terminal holds up no signature, port or signal.
import { LARGE_OUTPUT_MAX } from '../../../protocol/limits';
import { writeDirectly } from '../../../transport/direct-io';

/** With this much unwritten, the terminal is behind and output is paused. It is a few milliseconds of drawing. */
const BEHIND_BYTES = 64 * 1024;

/** Ctrl-C shows after the piece that is being written, so a piece is what the terminal draws in this time. */
const PIECE_MS = 16;

export class TerminalOutput {
  behind = false;
  /** How much output to write at once. It follows the speed at which the terminal last caught up. */
  pieceBytes = BEHIND_BYTES;
  private fellBehind = { at: 0, bytes: 0 };
  /** A bell or a clipboard write that waits until the terminal has caught up. Only the latest of each is kept. */
  private readonly alerts = new Map<string, Uint8Array | string>();

  /** `onChange` is called when `behind` has changed. */
  constructor(private readonly onChange: () => void) {}

  readonly write = (output: Uint8Array | string): void => {
    if (output.length === 0) return;
    writeDirectly(process.stdout, output, this.onWritten);
    if (this.behind || process.stdout.writableLength < BEHIND_BYTES) return;
    this.behind = true;
    this.fellBehind = { at: process.uptime(), bytes: process.stdout.writableLength };
    this.onChange();
  };

  alert(kind: 'bell' | 'clipboard', output: Uint8Array | string): void {
    if (this.behind) this.alerts.set(kind, output);
    else this.write(output);
  }

  /** Resolves when the terminal has taken everything, or is gone. */
  flushed(): Promise<unknown> {
    return new Promise((resolve) => process.stdout.write('', resolve));
  }

  private readonly onWritten = (): void => {
    if (!this.behind || process.stdout.writableLength >= BEHIND_BYTES / 2) return;
    this.behind = false;
    const { at, bytes } = this.fellBehind;
    const fitting = Math.round((bytes * PIECE_MS) / ((process.uptime() - at) * 1000));
    this.pieceBytes = Math.max(Math.min(fitting, 2 * this.pieceBytes, LARGE_OUTPUT_MAX), BEHIND_BYTES);
    const alerts = [...this.alerts.values()];
    this.alerts.clear();
    for (const alert of alerts) this.write(alert);
    this.onChange();
  };
}
