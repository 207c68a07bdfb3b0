// Shows an installation's progress on stderr: one line that is redrawn on a terminal, and a few lines elsewhere.
import { stripControls } from '../../../protocol/text';

/** Where stderr is not a terminal, a line is printed each time that progress grows by this many percent. */
const LOG_STEP = 25;

export class InstallProgress {
  private redrawing = false;
  private percentShown = -1;

  say(line: string): void {
    this.finish();
    this.percentShown = -1;
    process.stderr.write(`${stripControls(line)}\n`);
  }

  show(verb: 'Copying' | 'Fetching', bytes: number, total: number): void {
    const step = process.stderr.isTTY ? 1 : LOG_STEP;
    const percent = Math.floor((100 * bytes) / total / step) * step;
    if (percent === this.percentShown) return;
    this.percentShown = percent;
    const line = `${verb} ${(total / 1e6).toFixed(1)} MB: ${percent}%`;
    this.redrawing = process.stderr.isTTY;
    process.stderr.write(this.redrawing ? `\r${line}` : `${line}\n`);
  }

  /** Leaves the cursor at the start of a line. */
  finish(): void {
    if (this.redrawing) process.stderr.write('\n');
    this.redrawing = false;
  }
}
