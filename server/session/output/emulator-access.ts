// Makes callers wait until a session's emulator has nearly caught up, so that none blocks the event loop on it.
import type { Backlog } from '../../../terminal/emulator/backlog';

/** The pause after a resize, as a multiple of how long it took. A window drag then takes a quarter of the time. */
const RESIZE_REST = 3;

type Callback = () => void;

export class EmulatorAccess {
  private readonly readers = new Set<Callback>();
  private readonly resizers = new Set<Callback>();
  private resizeAt = 0;
  private timer: NodeJS.Timeout | undefined;

  /** `onChange` is called when `wanted` has changed. */
  constructor(
    private readonly backlog: Pick<Backlog, 'slow'>,
    private readonly onChange: () => void,
  ) {}

  /** A caller is waiting. The emulator should work, and the pty should not be read, or a flood keeps it behind. */
  get wanted(): boolean {
    return this.readers.size > 0;
  }

  /** Whether the emulator can catch up in a moment. If not, `retry` is called when it can. */
  ready(retry: Callback): boolean {
    if (!this.backlog.slow) return true;
    this.readers.add(retry);
    this.onChange();
    return false;
  }

  async whenReady(): Promise<void> {
    await new Promise<void>((resolve) => this.ready(resolve) && resolve());
  }

  /** As `ready`, but also false just after a resize. The sizes in between are then never applied. */
  readyToResize(retry: Callback): boolean {
    const wait = this.resizeAt - performance.now();
    if (wait <= 0) return this.ready(retry);
    this.resizers.add(retry);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      callAll(this.resizers);
    }, wait);
    return false;
  }

  timeResize(resize: () => void): void {
    const began = performance.now();
    resize();
    this.resizeAt = began + (performance.now() - began) * (1 + RESIZE_REST);
  }

  /** Call it when the backlog has shrunk. */
  advanced(): void {
    if (!this.wanted || this.backlog.slow) return;
    callAll(this.readers);
    this.onChange();
  }
}

function callAll(callbacks: Set<Callback>): void {
  const all = [...callbacks];
  callbacks.clear();
  for (const callback of all) callback();
}
