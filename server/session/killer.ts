// Ends sessions on request, and knows which kills are still under way.

import { once } from 'node:events';
import type { Lifecycle } from '../lifecycle';
import type { KillOrder } from './ending-rules';
import type { Endings } from './endings';
import type { Session } from './session';
import { terminate } from './terminate';

export class Killer {
  private readonly kills = new Set<Promise<unknown>>();

  constructor(
    private readonly endings: Endings,
    private readonly lifecycle: Lifecycle,
  ) {}

  get pending(): number {
    return this.kills.size;
  }

  /** Resolves once its processes are gone and its status is known. Nothing is kept of it. */
  kill(session: Session, order: KillOrder): Promise<void> {
    this.endings.expectKill(session, order);
    return this.terminate(session, { whole: !order.hangUp });
  }

  /** For a daemon that is stopping. Background jobs fare as when a terminal is closed. */
  async hangUp(sessions: Session[]): Promise<void> {
    await Promise.allSettled(sessions.map((session) => this.terminate(session, { whole: false })));
  }

  async finished(): Promise<void> {
    while (this.kills.size > 0) await Promise.allSettled(this.kills);
  }

  private async terminate(session: Session, how: { whole: boolean }): Promise<void> {
    const ended = session.ended || once(session.events, 'exit');
    // The pid of a program that has exited may be another process's by now.
    const signalled = this.endings.release(session) ? Promise.resolve() : terminate(session.facts.leader, how);
    const killing = signalled.then(async () => await ended);
    this.kills.add(killing);
    await killing.finally(() => {
      this.kills.delete(killing);
      this.lifecycle.review();
    });
  }
}
