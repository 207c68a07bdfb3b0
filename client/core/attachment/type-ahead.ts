// What is typed for a session before there is an attachment to send it on.
import { INPUT_GAP_MS, INPUT_QUEUE_MAX } from '../../../protocol/limits';

export class TypeAhead {
  dropped = false;
  private readonly pieces: Uint8Array[] = [];
  private size = 0;

  /** `since` is when the first key was pressed. */
  constructor(private readonly since: number) {}

  add(bytes: Uint8Array): void {
    this.size += bytes.length;
    if (this.size <= INPUT_QUEUE_MAX) this.pieces.push(bytes);
  }

  /** All of it, or undefined where it is too old or too much to be delivered. */
  take(now: number): Uint8Array[] | undefined {
    return now - this.since <= INPUT_GAP_MS && this.size <= INPUT_QUEUE_MAX ? this.pieces : undefined;
  }
}
