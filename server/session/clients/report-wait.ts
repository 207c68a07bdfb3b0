// Holds back a program's query while a new client is still probing its terminal. Otherwise an editor that starts with
// its session would be told the default colours.
import { asksAboutTerminal } from '../../../terminal/scan/scanner';

/** A terminal answers within a round trip. One that never does delays a query this long, once. */
export const REPORT_WAIT_MS = 300;

export class ReportWait {
  private timer: NodeJS.Timeout | undefined;
  private chunk: Uint8Array | undefined;

  /** `release` gets the output that was held. */
  constructor(private readonly release: (chunk: Uint8Array) => void) {}

  /** While output is held, the pty must not be read. */
  get holding(): boolean {
    return this.chunk !== undefined;
  }

  begin(): void {
    this.timer ??= setTimeout(() => this.end(), REPORT_WAIT_MS);
  }

  /** Returns whether it has kept this output for later. */
  hold(chunk: Uint8Array): boolean {
    if (!this.timer || !asksAboutTerminal(chunk)) return false;
    this.chunk = chunk.slice();
    return true;
  }

  end(): void {
    const { chunk } = this;
    clearTimeout(this.timer);
    this.timer = this.chunk = undefined;
    if (chunk) this.release(chunk);
  }
}
