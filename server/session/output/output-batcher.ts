// Tells a session's attachments of new output, at once for an echo and in larger pieces for a flood.

/** More than this within one interval is a flood, which is cheaper to send in fewer, larger writes. */
const FLOOD_BYTES = 2048;
const INTERVAL_MS = 2;

/** A flood is sent when this much has gathered, or at the end of the interval. */
const BATCH_BYTES = 56 * 1024;

export class OutputBatcher {
  private intervalStart = 0;
  private inInterval = 0;
  private pending = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly notify: () => void) {}

  add(bytes: number, now: number): void {
    if (now - this.intervalStart > INTERVAL_MS && !this.timer) {
      this.intervalStart = now;
      this.inInterval = 0;
    }
    const flooding = this.inInterval > FLOOD_BYTES;
    this.inInterval += bytes;
    this.pending += bytes;
    if (!flooding || this.pending >= BATCH_BYTES) this.flush();
    else this.timer ??= setTimeout(() => this.endInterval(), INTERVAL_MS);
  }

  private endInterval(): void {
    this.timer = undefined;
    this.flush();
  }

  private flush(): void {
    this.pending = 0;
    this.notify();
  }
}
