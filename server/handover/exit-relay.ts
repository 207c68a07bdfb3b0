// Relays exit statuses after an upgrade. Only a parent can learn a status, so the old daemon's process stays, and
// reports each of its shells' exits to whichever daemon has the socket by then. Where it can, it soon gives that job up
// and frees its memory (zombie-holder.ts). Then, or if it dies, the daemon notices the exits by polling.

import { isRunning, type ProcessIdentity } from '../../machine/processes/processes';
import { Caller } from '../../protocol/link/caller';
import { EXITED } from '../../protocol/requests';
import { Condition } from '../../protocol/wait';
import type { Services } from '../services';
import { retryOnDaemon } from './link';
import { becomeHolder } from './zombie-holder';

/** A relayed status arrives sooner than a polled one, so short jobs get this long to end first. */
export const RELAYS_FOR_MS = 60_000;

export class ExitStatusRelay {
  /** The programs that this process started and that still run, by the ids of their sessions. */
  private readonly children: Map<string, ProcessIdentity>;
  /** Counts the statuses that are being sent, and the connections that this process is still forwarding. */
  private pending = 0;
  private readonly progress = new Condition();

  constructor(socket: string, { sessions, endings }: Services) {
    const children = sessions.all().filter(({ facts }) => facts.parent.pid === process.pid);
    this.children = new Map(children.map(({ id, facts }) => [id, facts.leader]));
    setInterval(() => {
      // A child that has just gone has a status on its way to the relay.
      if (this.pending === 0 && [...this.children.values()].every(isRunning)) becomeHolder();
    }, RELAYS_FOR_MS).unref();
    endings.retire((id, status) => {
      this.children.delete(id);
      this.stayFor(retryOnDaemon(socket, (link) => new Caller(link).call(EXITED, { id, status })));
    });
  }

  /** Resolves when this process is needed no more. */
  finished(): Promise<void> {
    return this.progress.until(() => this.children.size === 0 && this.pending === 0);
  }

  /** Keeps `finished` from resolving until this task is over. */
  stayFor(task: Promise<unknown>): void {
    this.pending++;
    void task.finally(() => {
      this.pending--;
      this.progress.notify();
    });
  }
}
