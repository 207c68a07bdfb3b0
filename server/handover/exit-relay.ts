// Exit statuses after an upgrade. Only a parent can learn them, so the old daemon stays to relay those of its shells,
// as a client of whichever daemon has the socket by then. If it dies, the new daemon notices their end by polling.
import { Caller } from '../../protocol/caller';
import { EXITED } from '../../protocol/requests';
import { Condition } from '../../protocol/wait';
import type { Sessions } from '../session/sessions';
import { withDaemon } from './link';

export class ExitStatusRelay {
  /** The ids of the sessions that this process started and that still run. */
  private readonly children: Set<string>;
  /** Statuses on their way, and connections that pass through here. */
  private pending = 0;
  private readonly progress = new Condition();

  constructor(socket: string, sessions: Sessions) {
    const children = sessions.all().filter(({ facts }) => facts.parent.pid === process.pid);
    this.children = new Set(children.map(({ id }) => id));
    sessions.retire((id, status) => {
      this.children.delete(id);
      this.stayFor(withDaemon(socket, (link) => new Caller(link).call(EXITED, { id, status })));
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
