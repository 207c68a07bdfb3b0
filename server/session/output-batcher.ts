// Tells a session's attachments of new output, at once for an echo and in larger pieces for a flood.

/** More than this within one beat is a flood, where fewer, larger writes cost every process on the way less. */
const FLOOD_BYTES = 2048;
const BEAT_MS = 2;

/** A flood is sent when this much has gathered, or at the end of the beat. */
const GATHER_BYTES = 56 * 1024;

export class OutputBatcher {
  private beatAt = 0;
  private inBeat = 0;
  private gathered = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly announce: () => void) {}

  add(bytes: number, now: number): void {
    if (now - this.beatAt > BEAT_MS && !this.timer) {
      this.beatAt = now;
      this.inBeat = 0;
    }
    const flooding = this.inBeat > FLOOD_BYTES;
    this.inBeat += bytes;
    this.gathered += bytes;
    if (!flooding || this.gathered >= GATHER_BYTES) this.flush();
    else this.timer ??= setTimeout(() => this.endBeat(), BEAT_MS);
  }

  private endBeat(): void {
    this.timer = undefined;
    this.flush();
  }

  private flush(): void {
    this.gathered = 0;
    this.announce();
  }
}
