// Exit statuses after an upgrade. Only a parent can learn them, so the old daemon stays to relay those of its shells,
// as a client of whichever daemon has the socket by then. If it dies, the new daemon notices their end by polling.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { VERSION } from '../../machine/installation';
import { seemsRunning } from '../../machine/processes';
import { readRecord } from '../../machine/registry';
import { Caller } from '../../protocol/caller';
import { asFailure, type FailureCode, hasTrait } from '../../protocol/failure';
import { Link } from '../../protocol/link';
import { EXITED, STOP } from '../../protocol/requests';
import { Condition } from '../../protocol/wait';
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
  private readonly progress = new Condition();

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
  finished(): Promise<void> {
    return this.progress.until(() => this.children.size === 0 && this.pending === 0);
  }

  /**
   * Resolves when the latest successor has ended. One that stopped has removed its files, and one that died has not.
   */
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
      this.progress.notify();
    });
  }
}

const POLL_MS = 1000;

/** How many polls a parent that still runs gets to relay a status. */
const RELAY_POLLS = 10;

/** Ends inherited sessions whose exit nobody relays. Their status is unknown, which is never the same as 0. */
export function watchOrphans(sessions: Sessions): void {
  const missed = new Map(sessions.all().map(({ id }) => [id, 0]));
  const timer = setInterval(() => {
    const inherited = sessions.all().filter(({ id }) => missed.has(id));
    if (inherited.length === 0) clearInterval(timer);
    for (const { id, facts } of inherited.filter((session) => !seemsRunning(session.facts.leader))) {
      const polls = (missed.get(id) ?? 0) + 1;
      missed.set(id, polls);
      if (polls > RELAY_POLLS || !seemsRunning(facts.parent)) sessions.exited(id, null);
    }
  }, POLL_MS).unref();
}
