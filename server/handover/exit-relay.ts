// What a daemon does after it has handed over. It is still its shells' parent, so it stays to relay their exit
// statuses, as a client of whichever daemon has the socket by then.
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { VERSION } from '../../machine/installation';
import { readRecord } from '../../machine/registry';
import { Caller } from '../../protocol/caller';
import { asFailure, type FailureCode, hasTrait } from '../../protocol/failure';
import { Link } from '../../protocol/link';
import { EXITED, STOP } from '../../protocol/requests';
import { dialDaemon } from '../../transport/local';
import { streamPipe } from '../../transport/stream-pipe';
import type { Sessions } from '../session/sessions';

/** Short, since a client is waiting for the status. */
const RETRY_MS = 50;

/** Runs `action` on a link to the daemon, again and again until it succeeds or the daemon has ended. */
async function withDaemon(socket: string, action: (link: Link) => Promise<unknown>): Promise<FailureCode | undefined> {
  for (;;) {
    let link: Link | undefined;
    try {
      const dial = await dialDaemon(socket, { start: false });
      link = new Link(streamPipe(dial, dial));
      link.send('hello', 0, { version: VERSION, features: [], label: 'an earlier daemon' });
      await action(link);
      return undefined;
    } catch (error) {
      if (hasTrait(error, 'noDaemon')) return asFailure(error).code;
      await sleep(RETRY_MS);
    } finally {
      void link?.close();
    }
  }
}

export class ExitStatusRelay {
  /** The ids of the sessions that this process started and that still run. */
  private readonly children: Set<string>;
  /** Statuses on their way, and connections that pass through here. */
  private pending = 0;
  private readonly events = new EventEmitter<{ done: [] }>();

  constructor(
    private readonly socket: string,
    sessions: Sessions,
  ) {
    const children = sessions.all().filter(({ facts }) => facts.parent.pid === process.pid);
    this.children = new Set(children.map(({ id }) => id));
    sessions.retire((id, status) => {
      this.children.delete(id);
      this.stayFor(withDaemon(socket, (link) => new Caller(link).call(EXITED, { id, status })));
    });
  }

  /** Resolves when this process is needed no more. */
  async finished(): Promise<void> {
    while (this.children.size > 0 || this.pending > 0) await once(this.events, 'done');
  }

  /** Resolves when the last daemon in the line has ended. One that stops takes its files with it. */
  async successorEnded(): Promise<'stopped' | 'died'> {
    const code = await withDaemon(this.socket, (link) => new Promise((_, reject) => link.onClose(reject)));
    return code === 'no_daemon' && (existsSync(this.socket) || readRecord(this.socket)) ? 'died' : 'stopped';
  }

  async stopSuccessor(): Promise<void> {
    await withDaemon(this.socket, (link) => new Caller(link).call(STOP, {}));
  }

  /** Keeps `finished` from resolving until this task is over. */
  stayFor(task: Promise<unknown>): void {
    this.pending++;
    void task.finally(() => {
      this.pending--;
      this.events.emit('done');
    });
  }
}
