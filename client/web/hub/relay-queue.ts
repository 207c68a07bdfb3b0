// One attachment's output at the hub, waiting for room on its page's link. The daemon's own window bounds it, since
// only the page acknowledges output.

import { PendingAlerts } from '../../../protocol/link/alerts';
import { malformed } from '../../../protocol/link/frame';
import type { Link } from '../../../protocol/link/link';
import type { Source } from '../../../protocol/link/send-scheduler';
import type { Message } from '../../../protocol/messages';
import { OUTPUT_HEAD_SIZE } from '../../../protocol/output';
import { mergeScreenUpdates, type ScreenUpdate } from '../../../protocol/screen';
import { Condition } from '../../../protocol/wait';
import { BEHIND_BYTES } from '../limits';

type OutputFrame =
  | { name: 'output' | 'snapshot_data'; payload: Uint8Array }
  | { name: 'snapshot'; message: Message<'snapshot'> }
  | { name: 'screen'; message: ScreenUpdate };

/** The bytes of it that an `output_ack` counts. */
function sizeOf(entry: OutputFrame): number {
  return 'payload' in entry ? entry.payload.length - (entry.name === 'output' ? OUTPUT_HEAD_SIZE : 0) : 0;
}

export class RelayQueue implements Source {
  readonly lane = 'output';
  private entries: OutputFrame[] = [];
  private size = 0;
  private sent = 0;
  /** Bytes that the page has acknowledged, and bytes that it will never get. The daemon is told their sum. */
  private acknowledged = 0;
  private dropped = 0;
  private readonly alerts = new PendingAlerts();
  private readonly emptied = new Condition();

  constructor(
    private readonly page: Link,
    private readonly id: number,
    /** The serial of the view that the output belongs to. */
    private serial: number,
    private readonly sendAck: (bytes: number) => void,
  ) {}

  pushBytes(name: 'output' | 'snapshot_data', payload: Uint8Array): void {
    this.push({ name, payload });
  }

  pushSnapshot(message: Message<'snapshot'>): void {
    this.dropEarlierViews(message.serial);
    this.push({ name: 'snapshot', message });
  }

  /** Screens that wait are merged, so a slow page gets only the latest. */
  pushScreen(message: ScreenUpdate): void {
    this.dropEarlierViews(message.serial);
    const last = this.entries.at(-1);
    if (last?.name !== 'screen') this.push({ name: 'screen', message });
    else last.message = mergeScreenUpdates(last.message, message);
  }

  copy(sequence: Uint8Array): void {
    this.alerts.clipboard = sequence;
    this.page.wake(this);
  }

  ring(): void {
    this.alerts.bell = true;
    this.page.wake(this);
  }

  /** The page may have sent the keystroke before it heard that it is behind. */
  typed(): void {
    if (this.size > BEHIND_BYTES) this.page.send('relay_backlog', this.id, { behind: true, typed: true });
  }

  /** A page that claims more than it was sent could make the daemon fill this queue. */
  acknowledge(bytes: number): void {
    if (bytes > this.sent) throw malformed('an acknowledgement of output that it was not sent');
    this.acknowledged = bytes;
    this.sendAck(bytes + this.dropped);
  }

  /** Resolves when everything has been sent, or cleared. */
  drained(): Promise<void> {
    const drained = this.emptied.next();
    this.page.wake(this);
    return drained;
  }

  clear(): void {
    this.entries = [];
    this.emptied.notify();
  }

  pull(): boolean {
    const { page, id } = this;
    this.alerts.flush(page, id);
    const entry = this.entries.shift();
    if (!entry) {
      this.clear();
      return false;
    }
    if ('payload' in entry) page.sendRaw(entry.name, id, entry.payload);
    else page.send(entry.name, id, entry.message);
    this.sent += sizeOf(entry);
    this.resize(this.size - sizeOf(entry));
    return true;
  }

  private push(entry: OutputFrame): void {
    this.entries.push(entry);
    this.resize(this.size + sizeOf(entry));
    this.page.wake(this);
  }

  /** The page has asked for a new view and would ignore what came before its first frame. This is how a key skips a flood. */
  private dropEarlierViews(serial: number): void {
    if (serial === this.serial) return;
    this.serial = serial;
    this.entries = [];
    this.dropped += this.size;
    if (this.size > 0) this.acknowledge(this.acknowledged);
    this.resize(0);
  }

  private resize(size: number): void {
    const behind = size > BEHIND_BYTES;
    if (behind !== this.size > BEHIND_BYTES) this.page.send('relay_backlog', this.id, { behind });
    this.size = size;
  }
}
