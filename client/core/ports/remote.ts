// One `-R`: a listener on the daemon's machine, asked for again on each link.

import type { Endpoint } from '../../../protocol/endpoint';
import { hasCode, messageOf } from '../../../protocol/failure';
import type { Forward } from '../../../protocol/forwarding';
import { type EventOf, FORWARD } from '../../../protocol/requests';
import type { Connection } from '../route/handshake';
import type { Reporter } from './reporter';

/** After a redial, the previous link's listener may still hold the port. These retries allow it five seconds to close. */
const RETAKE_TRIES = 20;
export const RETAKE_PAUSE_MS = 250;

export class RemoteForward {
  /** The id of the `forward` request, while the daemon listens for it. */
  request: number | undefined;
  /** Where the daemon last listened. For port 0, this has the port that the daemon chose. */
  private held: Endpoint | undefined;
  private asking = new AbortController();

  constructor(
    private readonly forward: Forward,
    private readonly reporter: Reporter,
  ) {}

  connect(connection: Connection): void {
    this.close();
    this.asking = new AbortController();
    void this.ask(connection, this.asking.signal, this.held ? RETAKE_TRIES : 0);
  }

  close(): void {
    this.request = undefined;
    this.asking.abort();
  }

  private get anyPort(): boolean {
    return 'port' in this.forward.listen && this.forward.listen.port === 0;
  }

  private async ask(connection: Connection, signal: AbortSignal, retries: number): Promise<void> {
    const { link, caller } = connection;
    const at = this.held ?? this.forward.listen;
    try {
      const onEvent = ({ port, shared }: EventOf<typeof FORWARD>, id: number) =>
        shared ? this.reporter.shared() : this.listening(id, at, port);
      await caller.call(FORWARD, { at }, { signal, onEvent });
    } catch (error) {
      if (signal.aborted || link.closed) return;
      const taken = hasCode(error, 'port_taken');
      if (taken && retries > 0) {
        setTimeout(() => this.ask(connection, signal, retries - 1), RETAKE_PAUSE_MS).unref();
      } else if (taken && this.anyPort && this.held) {
        this.held = undefined;
        await this.ask(connection, signal, 0);
      } else {
        this.reporter.listenFailed(messageOf(error));
      }
    }
  }

  private listening(id: number, at: Endpoint, port: number | undefined): void {
    this.request = id;
    this.held = 'port' in at && this.anyPort && port && port <= 65535 ? { ...at, port } : at;
    this.reporter.listening(this.held, this.anyPort);
  }
}
