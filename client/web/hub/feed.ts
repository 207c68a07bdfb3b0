// A session's output on its way to a page's terminal: at the page's pace, and each byte once across lost links.
import { type Input, InputQueue } from '../../../protocol/input';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { type Drawing, Painter } from './painter';

/** With this much held back, the page is behind: the daemon is asked to wait, and a keystroke skips ahead. */
export const BEHIND_BYTES = 128 * 1024;

/** `offset` is where in the session's output these bytes begin. */
type Output = Extract<Drawing, { kind: 'output' }> & { offset: number };

export type Item = Output | Exclude<Drawing, { kind: 'output' }>;

function sizeOf(items: Item[]): number {
  return items.reduce((sum, item) => sum + (item.kind === 'screen' ? 0 : item.bytes.length), 0);
}

export class Feed {
  /** What the page's window has no room for yet. */
  private readonly held: Item[] = [];
  private heldBytes = 0;
  /** The queue that carries input exactly once does the same for these bytes. */
  private readonly queue = new InputQueue();
  readonly painter = new Painter();

  get behind(): boolean {
    return this.heldBytes > BEHIND_BYTES;
  }

  push(item: Item): void {
    if (item.kind === 'screen' && this.held.at(-1)?.kind === 'screen') this.held.pop();
    this.held.push(item);
    this.heldBytes += sizeOf([item]);
  }

  /** The next piece to send, if the page has room for one. */
  take(): Input | undefined {
    while (this.queue.size < INPUT_WINDOW) {
      const item = this.held.shift();
      if (!item) break;
      this.heldBytes -= sizeOf([item]);
      this.queue.push(this.painter.draw(item), false);
    }
    return this.queue.take();
  }

  confirm(offset: number): void {
    this.queue.confirm(offset);
  }

  /** On a new link: the page has everything before `offset`. */
  resume(offset: number): void {
    this.queue.resume(offset);
  }

  /** Where the page is behind, drops the output held back, and returns the session's offset at which it began. */
  skip(): number | undefined {
    const from = this.held.findLastIndex(({ kind }) => kind !== 'output') + 1;
    const size = sizeOf(this.held.slice(from));
    if (size <= BEHIND_BYTES) return undefined;
    this.heldBytes -= size;
    return (this.held.splice(from)[0] as Output).offset;
  }
}
