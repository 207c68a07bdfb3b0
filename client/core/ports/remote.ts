// One `-R`: a listener on the daemon's machine, asked for again on each link.
import type { Caller } from '../../../protocol/caller';
import { hasCode, messageOf } from '../../../protocol/failure';
import type { Forward } from '../../../protocol/forwarding';
import type { Link } from '../../../protocol/link';
import type { Endpoint } from '../../../protocol/messages';
import { FORWARD } from '../../../protocol/requests';
import type { PortRoute } from '../../../transport/ports/table';
import type { Reporter } from './reporter';

/** After a redial, the listener of the link before may take a moment to close. These allow it five seconds. */
const RETAKE_TRIES = 20;
export const RETAKE_PAUSE_MS = 250;

/** The request for the listener on one link. */
interface Attempt {
  link: Link;
  caller: Caller;
  signal: AbortSignal;
}

export class RemoteForward {
  /** The request under which the daemon listens now. */
  private id: number | undefined;
  /** Where the daemon last listened. For port 0, that has the port it chose. */
  private held: Endpoint | undefined;
  private asking = new AbortController();

  constructor(
    private readonly forward: Forward,
    private readonly reporter: Reporter,
  ) {}

  /** Undefined unless the daemon listens for this forward under that request. */
  routeFor(id: number | undefined): PortRoute | undefined {
    if (id === undefined || id !== this.id) return undefined;
    return { to: this.forward.to, onFailure: (reason) => this.reporter.connectionFailed(reason) };
  }

  connect({ link, caller }: Omit<Attempt, 'signal'>): void {
    this.close();
    this.asking = new AbortController();
    void this.ask({ link, caller, signal: this.asking.signal }, this.held ? RETAKE_TRIES : 0);
  }

  close(): void {
    this.id = undefined;
    this.asking.abort();
  }

  private get anyPort(): boolean {
    return 'port' in this.forward.listen && this.forward.listen.port === 0;
  }

  private async ask(attempt: Attempt, retries: number): Promise<void> {
    const { link, caller, signal } = attempt;
    const at = this.held ?? this.forward.listen;
    try {
      await caller.call(FORWARD, { at }, { signal, onEvent: ({ port }, id) => this.listening(id, at, port) });
    } catch (error) {
      if (signal.aborted || link.closed) return;
      const taken = hasCode(error, 'port_taken');
      if (taken && retries > 0) {
        setTimeout(() => this.ask(attempt, retries - 1), RETAKE_PAUSE_MS).unref();
      } else if (taken && this.anyPort && this.held) {
        this.held = undefined;
        await this.ask(attempt, 0);
      } else {
        this.reporter.listenFailed(messageOf(error));
      }
    }
  }

  private listening(id: number, at: Endpoint, port: number | undefined): void {
    this.id = id;
    this.held = 'port' in at && this.anyPort && port && port <= 65535 ? { ...at, port } : at;
    this.reporter.listening(this.held, this.anyPort);
  }
}
